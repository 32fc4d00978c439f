pub(crate) mod package;
pub(crate) mod tree;

use std::fmt::Debug;
use std::path::{Path, PathBuf};
use std::process::Command;

use cuda_build::{Error, ErrorKind, Toolkit};
pub(crate) use tree::Tree;

pub(crate) const CHECKOUT: &str = env!("CARGO_MANIFEST_DIR");
pub(crate) const LINUX: &str = "x86_64-unknown-linux-gnu";
pub(crate) const ARM: &str = "aarch64-unknown-linux-gnu";
pub(crate) const WINDOWS: &str = "x86_64-pc-windows-msvc";

/// A real toolkit, by its name in `scripts/toolkits.sh`.
pub(crate) fn installed(name: &str) -> PathBuf {
    let store = Path::new(CHECKOUT).join(".toolkits");
    assert!(
        store.join(format!("{name}.done")).exists(),
        "{name} is not installed; run scripts/test.sh"
    );
    store.join(name)
}

pub(crate) fn driver_dir() -> PathBuf {
    installed("driver-535").join("usr/lib/x86_64-linux-gnu/nvidia/current")
}

pub(crate) fn cuobjdump() -> Command {
    clean_command(installed("cuobjdump").join("nvidia/cu13/bin/cuobjdump"))
}

#[track_caller]
pub(crate) fn assert_has(text: &str, pieces: &[&str]) {
    for piece in pieces {
        assert!(text.contains(piece), "{piece:?} is not in:\n{text}");
    }
}

/// Checks that a call failed with this kind, and that its report has these pieces.
#[track_caller]
pub(crate) fn assert_refused<T: Debug>(result: Result<T, Error>, kind: ErrorKind, pieces: &[&str]) {
    let error = result.unwrap_err();
    assert_eq!(error.kind(), kind, "{error}");
    assert_has(&error.to_string(), pieces);
}

/// Whether the command succeeded, and all that it printed.
pub(crate) fn outcome(command: &mut Command) -> (bool, String) {
    let output = command
        .output()
        .unwrap_or_else(|cause| panic!("{command:?}: {cause}"));
    (
        output.status.success(),
        String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned(),
    )
}

#[track_caller]
pub(crate) fn succeed(command: &mut Command) -> String {
    let (succeeded, text) = outcome(command);
    assert!(succeeded, "{command:?} failed:\n{text}");
    text
}

#[track_caller]
pub(crate) fn fail(command: &mut Command) -> String {
    let (succeeded, text) = outcome(command);
    assert!(!succeeded, "{command:?} succeeded:\n{text}");
    text
}

/// A command that sees none of the CUDA settings of whoever runs the tests.
pub(crate) fn clean_command(program: impl AsRef<Path>) -> Command {
    let mut command = Command::new(program.as_ref());
    for (name, _) in std::env::vars_os() {
        let starts = [
            "CUDA",
            "NVCC",
            "CONDA_PREFIX",
            "VIRTUAL_ENV",
            "LD_LIBRARY_PATH",
            "RUSTFLAGS",
            "OUT_DIR",
        ];
        if starts
            .iter()
            .any(|start| name.to_string_lossy().starts_with(start))
        {
            command.env_remove(name);
        }
    }
    command
}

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
    names.retain(|name| {
        !name.contains("cuda_build_") && !["dl", "rt", "pthread", "m"].contains(&name.as_str())
    });
    names.join(" ")
}

/// Runs `body` in a process of its own with these variables, for tests of what a process does only once.
pub(crate) fn in_own_process(case: &str, variables: &[(&str, &Path)], body: impl FnOnce()) {
    const MARK: &str = "TEST_CASE_OF_THIS_PROCESS";
    match std::env::var(MARK) {
        Ok(running) if running == case => {
            body();
            println!("finished {case}");
        }
        Ok(_) => {}
        Err(_) => {
            let test = std::thread::current().name().unwrap().to_owned();
            let mut command = clean_command(std::env::current_exe().unwrap());
            command
                .args(["--exact", &test, "--nocapture"])
                .env(MARK, case)
                .envs(variables.iter().copied());
            assert_has(&succeed(&mut command), &[&format!("finished {case}")]);
        }
    }
}
