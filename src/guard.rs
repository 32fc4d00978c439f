//! Guard rails: plain checks that refuse a proven mismatch and let anything unknown pass.

use std::path::Path;

use semver::{Version, VersionReq};

use crate::catalog::{self, Library, Product};
use crate::discovery::{Installation, remedy};
use crate::environment::Context;
use crate::error::{Error, ErrorKind, Result};
use crate::locate::{Finder, Located};
use crate::{process, text, version};

/// The oldest driver that runs each major. A later major needs at least the last of these.
const OLDEST_DRIVERS: [(u64, u64); 5] = [(9, 384), (10, 410), (11, 450), (12, 525), (13, 580)];

/// Fails with the mismatch, unless the user has asked for a warning instead.
pub(crate) fn refuse(cx: &Context, mismatch: Error) -> Result<()> {
    if cx.choice(
        "CUDA_BUILD_GUARD_RAILS",
        &["warn"],
        &["error", "deny", "on"],
    )? == Some(true)
    {
        cx.cargo.warn(&mismatch.to_string());
        return Ok(());
    }
    Err(mismatch)
}

fn mismatch(summary: String) -> Error {
    Error::new(ErrorKind::Incompatible, summary)
}

pub(crate) fn oldest_driver(major: u64) -> u64 {
    OLDEST_DRIVERS
        .iter()
        .rfind(|(known, _)| *known <= major)
        .map_or(0, |(_, driver)| *driver)
}

/// What a crate asks of its toolkit.
pub(crate) struct Requirements {
    pub range: Option<VersionReq>,
    pub min_driver: Option<u64>,
}

impl Requirements {
    pub(crate) fn check(&self, toolkit: &Installation) -> Result<()> {
        let Some(version) = &toolkit.version else {
            return Ok(());
        };
        if let Some(range) = self.range.as_ref().filter(|range| !range.matches(version)) {
            return Err(mismatch(format!(
                "this crate needs CUDA {range}, but the toolkit is {toolkit}"
            )));
        }
        let oldest = oldest_driver(version.major);
        match self.min_driver {
            Some(driver) if driver < oldest => Err(mismatch(format!(
                "this crate must run on driver {driver}, but {toolkit} needs driver {oldest} or later"
            ))),
            _ => Ok(()),
        }
    }
}

/// A shared library must have the toolkit's major if it is numbered so, and the version that its headers state.
pub(crate) fn library_agrees(
    library: &Library,
    path: &Path,
    numbers: &[u64],
    toolkit: &Installation,
    headers: Option<&Located>,
) -> Result<()> {
    // Two numbers are a soname such as `libcudart.so.11.0`, which serves all of 11.
    let differs = |from: &Version| match numbers {
        [] => false,
        [major, minor, _, ..] => (*major, *minor) != (from.major, from.minor),
        [major, ..] => *major != from.major,
    };
    let own = numbers
        .iter()
        .map(u64::to_string)
        .collect::<Vec<_>>()
        .join(".");
    if library.numbered_like_toolkit
        && numbers
            .first()
            .zip(toolkit.major())
            .is_some_and(|(own, major)| *own != major)
    {
        return Err(mismatch(format!(
            "{} is version {own}, but the toolkit is {toolkit}",
            path.display()
        )));
    }
    match headers.and_then(|headers| Some((headers.path(), headers.version()?))) {
        Some((dir, stated)) if differs(stated) => Err(mismatch(format!(
            "the headers and the library of {} disagree",
            library.name
        ))
        .note(format!(
            "the headers in {} are version {stated}",
            dir.display()
        ))
        .note(format!("{} is version {own}", path.display()))),
        _ => Ok(()),
    }
}

/// The version in the `release 12.9, V12.9.86` that NVIDIA's tools print.
pub(crate) fn parse_tool_version(output: &str) -> Option<Version> {
    let line = output.split_once("release ")?.1.lines().next()?;
    version::from_numbers(&text::numbers(
        line.split_once(", V").map_or(line, |(_, full)| full),
    ))
}

fn tool_version(cx: &Context, tool: &Path) -> Result<Option<Version>> {
    let mut command = cx.command(tool);
    command.arg("--version");
    let answer = process::ask(command, process::PATIENCE).map_err(|cause| {
        Error::new(
            ErrorKind::CompilerFailed,
            format!("{} does not run: {cause}", tool.display()),
        )
        .help("reinstall this toolkit, or set CUDA_PATH to another")
    })?;
    Ok(parse_tool_version(&answer.text))
}

/// All parts of the compiler must be of the toolkit's release. Gives `nvcc`, with the version that it reports.
pub(crate) fn coherent_compiler(finder: Finder) -> Result<Located> {
    let (cx, toolkit, quiet) = (finder.cx, finder.toolkit, finder.quietly());
    let mut nvcc = finder.binary("nvcc")?;
    nvcc.version = tool_version(cx, &nvcc.path)?.or(nvcc.version);
    let ptxas = quiet
        .binary("ptxas")
        .ok()
        .map(|ptxas| tool_version(cx, &ptxas.path))
        .transpose()?
        .flatten();
    let headers = |name| {
        quiet
            .header_dir(catalog::product(name))
            .ok()
            .and_then(|found| found.version)
    };
    let parts = [
        ("nvcc", "nvcc", nvcc.version.clone()),
        ("ptxas", "nvcc", ptxas),
        (
            "NVVM",
            "nvvm",
            quiet.binary("cicc").ok().and_then(|cicc| cicc.version),
        ),
        ("crt headers", "crt", headers("crt")),
        ("runtime headers", "cudart", headers("cudart")),
    ];
    let (mut skewed, mut notes): (Vec<&Product>, _) = (Vec::new(), Vec::new());
    for (part, product, version) in &parts {
        let (Some(version), Some(release)) = (version, &toolkit.version) else {
            continue;
        };
        notes.push(format!("{part:<16}{version}"));
        if !version::same_release(version, release)
            && skewed.iter().all(|known| known.name != *product)
        {
            skewed.push(catalog::product(product));
        }
    }
    if !skewed.is_empty() {
        let error = mismatch(format!(
            "the compiler of {toolkit} is made of different releases"
        ));
        refuse(
            cx,
            error
                .note(notes.join("\n"))
                .help(remedy::install(cx, toolkit, &skewed, false)),
        )?;
    }
    Ok(nvcc)
}

/// `nvlink` takes no device runtime that is newer than itself or of another major.
#[cfg(any(feature = "kernels", feature = "cli"))]
pub(crate) fn device_runtime_fits(finder: Finder, cudadevrt: &Located) -> Result<()> {
    let nvlink = finder.binary("nvlink")?;
    let (Some(linker), Some(runtime)) =
        (tool_version(finder.cx, &nvlink.path)?, &cudadevrt.version)
    else {
        return Ok(());
    };
    if linker.major == runtime.major && linker.minor >= runtime.minor {
        return Ok(());
    }
    let error = mismatch(format!("nvlink {linker} cannot link cudadevrt {runtime}"))
        .note(format!(
            "they are {} and {}",
            nvlink.path.display(),
            cudadevrt.path.display()
        ))
        .help(remedy::install(
            finder.cx,
            finder.toolkit,
            &[catalog::product("nvcc")],
            false,
        ));
    refuse(finder.cx, error)
}

/// nvJitLink reads what NVRTC writes, and knows no later format than its own.
pub(crate) fn jit_linker_fits(linker: Option<&Version>, nvrtc: Option<&Version>) -> Result<()> {
    match linker.zip(nvrtc) {
        Some((linker, nvrtc)) if (linker.major, linker.minor) < (nvrtc.major, nvrtc.minor) => {
            Err(mismatch(format!(
                "nvJitLink {linker} is older than NVRTC {nvrtc}, whose output it cannot link"
            )))
        }
        _ => Ok(()),
    }
}

/// Checks an nvJitLink against the toolkit's NVRTC.
pub(crate) fn jit_linker_fits_toolkit(finder: Finder, linker: &Located) -> Result<()> {
    let (nvrtc, quiet) = (catalog::library("nvrtc")?, finder.quietly());
    let Ok(nvrtc) = quiet.shared(nvrtc).or_else(|_| quiet.archive(nvrtc)) else {
        return Ok(());
    };
    jit_linker_fits(linker.version(), nvrtc.version()).or_else(|error| {
        let products = ["nvjitlink", "nvrtc"].map(catalog::product);
        refuse(
            finder.cx,
            error.help(remedy::install(finder.cx, finder.toolkit, &products, false)),
        )
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tool_versions_come_only_from_a_release_line() {
        let real = "Built on Tue_May_27_02:21:03_PDT_2025\r\nCuda compilation tools, release 12.9, V12.9.86\r\nBuild 1";
        assert_eq!(parse_tool_version(real), Some(Version::new(12, 9, 86)));
        for output in text::tests::random_texts(&[
            "release ",
            ", V",
            "1",
            ".",
            "\n",
            "é",
            "99999999999999999999",
        ]) {
            assert!(parse_tool_version(&output).is_none() || output.contains("release "));
        }
    }
}
