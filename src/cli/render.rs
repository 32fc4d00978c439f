//! The command's text. `anstream` takes the colours out where they are not wanted.

use clap::builder::styling::{AnsiColor, Style};
use serde_json::Value;

use crate::catalog;

const BOLD: Style = Style::new().bold();
const GOOD: Style = AnsiColor::Green.on_default().bold();
const WARNING: Style = AnsiColor::Yellow.on_default().bold();
const BAD: Style = AnsiColor::Red.on_default().bold();
const HELP: Style = AnsiColor::Cyan.on_default().bold();

const LABEL_WIDTH: usize = 15;
const LINE_WIDTH: usize = 100;

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or("unknown")
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn row(label: &str, value: &str) -> String {
    let value = if value.is_empty() { "none" } else { value };
    format!(
        "{BOLD}{label:<LABEL_WIDTH$}{BOLD:#}{}",
        value.replace('\n', &format!("\n{:LABEL_WIDTH$}", ""))
    )
}

/// A list with commas, in lines that fit beside the labels.
fn wrapped(words: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let mut lines: Vec<String> = Vec::new();
    for word in words {
        match lines
            .last_mut()
            .filter(|line| LABEL_WIDTH + line.len() + word.as_ref().len() + 3 <= LINE_WIDTH)
        {
            Some(line) => *line += &format!(", {}", word.as_ref()),
            None => lines.push(word.as_ref().to_owned()),
        }
    }
    lines.join(",\n")
}

pub(super) fn warning(message: &str) -> String {
    format!("{WARNING}warning{WARNING:#}: {message}")
}

pub(super) fn problem(label: &str, problem: &Value) -> String {
    let mut report = format!("{BAD}{label}{BAD:#}: {}", text(&problem["summary"]));
    for (label, key, style) in [("note", "notes", BOLD), ("help", "fixes", HELP)] {
        for line in items(&problem[key]) {
            report += &format!(
                "\n  {style}{label}{style:#}: {}",
                text(line).replace('\n', "\n        ")
            );
        }
    }
    report
}

pub(super) fn list(installations: &Value) -> String {
    let width = |key: &str| {
        items(installations)
            .iter()
            .map(|found| text(&found[key]).chars().count())
            .max()
            .unwrap_or(0)
    };
    let widths = ["version", "root", "layout"].map(|key| (key, width(key)));
    let line = |found: &Value| {
        widths
            .map(|(key, width)| format!("{:width$}  ", text(&found[key])))
            .concat()
            + text(&found["reason"])
    };
    let lines: Vec<String> = items(installations).iter().map(line).collect();
    if lines.is_empty() {
        "none found".to_owned()
    } else {
        lines.join("\n")
    }
}

pub(super) fn catalog() -> String {
    [
        row("header", &wrapped(catalog::header_sets())),
        row("static", &wrapped(catalog::static_libs())),
        row("dynamic", &wrapped(catalog::dynamic_libs())),
        row("bitcode", &wrapped(catalog::bitcode_libs())),
        row("binary", &wrapped(catalog::binaries())),
    ]
    .join("\n")
}

fn toolkit_rows(report: &Value) -> Vec<String> {
    let Some(root) = report["root"].as_str() else {
        return vec![row("toolkit", "")];
    };
    let parts = |kind: &str, with_versions: bool| {
        let version = |part: &Value| {
            part["version"]
                .as_str()
                .filter(|_| with_versions)
                .map(|version| format!(" {version}"))
        };
        let parts = report["parts"][kind].as_object().into_iter().flatten();
        wrapped(parts.map(|(name, part)| format!("{name}{}", version(part).unwrap_or_default())))
    };
    let nvcc = report["nvcc"]["path"]
        .as_str()
        .map(|path| format!("{} at {path}", text(&report["nvcc"]["version"])));
    vec![
        row(
            "toolkit",
            &format!(
                "CUDA {} at {root}\n{}; {}",
                text(&report["version"]),
                text(&report["layout"]),
                text(&report["reason"])
            ),
        ),
        row("headers", &parts("header", false)),
        row("shared", &parts("dynamic", true)),
        row("static", &parts("static", false)),
        row("bitcode", &parts("bitcode", false)),
        row("programs", &parts("binary", false)),
        row("nvcc", &nvcc.unwrap_or_else(|| "none usable".to_owned())),
        row(
            "host compiler",
            report["host_compiler"].as_str().unwrap_or_default(),
        ),
        row(
            "architectures",
            &wrapped(items(&report["archs"]).iter().map(Value::to_string)),
        ),
    ]
}

pub(super) fn doctor(report: &Value) -> String {
    let (nvrtc, driver) = (&report["nvrtc"], &report["driver"]);
    let abilities = ["ptx", "cubin", "lto_ir", "nvvm", "name_expressions"]
        .into_iter()
        .filter(|ability| nvrtc[ability] == true);
    let nvrtc = nvrtc["library_name"].as_str().map(|name| {
        format!(
            "{} in {name}: {}",
            text(&nvrtc["version"]),
            wrapped(abilities)
        )
    });
    let gpus = wrapped(
        items(&report["gpus"])
            .iter()
            .map(|gpu| format!("{} (sm_{})", text(&gpu["name"]), gpu["capability"])),
    );

    let mut lines = vec![row(
        "cuda-build",
        &format!(
            "{} for {}",
            text(&report["cuda_build"]),
            text(&report["target"])
        ),
    )];
    lines.extend(toolkit_rows(report));
    lines.push(row("NVRTC", &nvrtc.unwrap_or_default()));
    lines.push(row(
        "driver",
        &driver["cuda_version"]
            .as_str()
            .map(|version| format!("for CUDA {version} at {}", text(&driver["path"])))
            .unwrap_or_default(),
    ));
    lines.push(row(
        "GPUs",
        &driver["diagnostic"]
            .as_str()
            .map_or(gpus, |why| format!("none ({why})")),
    ));
    lines.push(row("other toolkits", &list(&report["candidates"])));
    lines.extend(
        items(&report["skipped"])
            .iter()
            .map(|skipped| row("", text(skipped))),
    );
    lines.push(String::new());
    lines.extend(
        items(&report["warnings"])
            .iter()
            .map(|message| warning(text(message))),
    );
    lines.extend(
        items(&report["problems"])
            .iter()
            .map(|found| problem("problem", found)),
    );
    lines.extend((report["usable"] == true).then(|| format!("{GOOD}no problems{GOOD:#}")));
    lines.join("\n")
}
