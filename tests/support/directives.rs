//! Reads what a toolkit would tell Cargo.

use cuda_build::Toolkit;

const SYSTEM_LIBRARIES: [&str; 4] = ["dl", "rt", "pthread", "m"];

/// The values of one kind of directive.
pub(crate) fn said(toolkit: &Toolkit, key: &str) -> Vec<String> {
    let start = format!("cargo:{key}=");
    toolkit
        .directives()
        .iter()
        .filter_map(|line| line.strip_prefix(&start))
        .map(str::to_owned)
        .collect()
}

/// The lines that `cargo build -vv` shows.
pub(crate) fn progress(toolkit: &Toolkit) -> String {
    toolkit
        .directives()
        .iter()
        .filter(|line| line.starts_with("cuda-build: "))
        .map(|line| format!("{line}\n"))
        .collect()
}

/// The libraries on the link line, without the system's and our own.
pub(crate) fn linked(toolkit: &Toolkit) -> String {
    let mut names = said(toolkit, "rustc-link-lib");
    names.retain(|name| !name.contains("cuda_build_"));
    names.retain(|name| !SYSTEM_LIBRARIES.contains(&name.as_str()));
    names.join(" ")
}
