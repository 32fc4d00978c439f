//! Where to look when nobody has said.

use std::path::{Path, PathBuf};

use super::FoundVia;
use super::variables;
use crate::environment::Context;
use crate::{files, text};

pub(crate) const ENVIRONMENTS: [&str; 2] = ["VIRTUAL_ENV", "CONDA_PREFIX"];

/// Where an installer will put a toolkit that is not there yet.
pub(crate) const FIXED_PREFIXES: [&str; 2] = ["usr/local/cuda", "opt/cuda"];

/// One step of the search order. The places of a step are ranked by the version that is read from them.
pub(crate) type Step = Vec<(PathBuf, FoundVia)>;

fn via_variable(cx: &Context, name: &str) -> Step {
    let paths = cx
        .var(name)
        .map(|setting| variables::listed_paths(cx, &setting))
        .unwrap_or_default();
    paths
        .into_iter()
        .map(|path| (path, FoundVia::Variable(name.to_owned())))
        .collect()
}

fn under(base: &Path, patterns: &[&str], via: &FoundVia) -> Step {
    let mut step = Step::new();
    for pattern in patterns {
        step.extend(
            files::matching_dirs(base, pattern)
                .into_iter()
                .map(|dir| (dir, via.clone())),
        );
    }
    step
}

pub(crate) fn program_files(cx: &Context) -> PathBuf {
    cx.undeclared("ProgramFiles")
        .map_or_else(|| cx.system_path("Program Files"), PathBuf::from)
}

/// The steps before `pkg-config`.
pub(crate) fn usual(cx: &Context) -> Vec<Step> {
    let system = cx.system_path("");
    let standard = FoundVia::StandardPrefix;
    let mut steps: Vec<Step> = ENVIRONMENTS
        .iter()
        .map(|name| via_variable(cx, name))
        .collect();
    steps.push(
        cx.which("nvcc")
            .map(|nvcc| (nvcc, FoundVia::NvccOnPath))
            .into_iter()
            .collect(),
    );
    steps.extend(FIXED_PREFIXES.map(|prefix| under(&system, &[prefix], &standard)));

    let mut versioned = under(&system, &["usr/local/cuda-*", "opt/cuda-*"], &standard);
    for name in cx
        .variable_names()
        .iter()
        .filter(|name| text::matches("CUDA_PATH_V#*", name))
    {
        versioned.extend(via_variable(cx, name));
    }
    if cx.host.is_windows() {
        versioned.extend(under(
            &program_files(cx),
            &["NVIDIA GPU Computing Toolkit/CUDA/v#*"],
            &standard,
        ));
    }
    steps.push(versioned);
    steps.push(via_variable(cx, "NVHPC_ROOT"));
    steps.push(under(&system, &["opt/nvidia/hpc_sdk"], &FoundVia::HpcSdk));
    steps.push(via_variable(cx, "CUDA_LIBRARY_PATH"));
    steps
}

/// The toolkits that have a `.pc` file. Their names carry the version, so the directories are searched for them first.
pub(crate) fn pkg_config(cx: &Context) -> Step {
    let mut dirs = Vec::new();
    for name in ["PKG_CONFIG_PATH", "PKG_CONFIG_LIBDIR"] {
        dirs.extend(via_variable(cx, name).into_iter().map(|(dir, _)| dir));
    }
    for lib in [
        "usr/local/lib",
        "usr/lib",
        "usr/lib64",
        "usr/share",
        &format!("usr/lib/{}", cx.target.multiarch()),
    ] {
        dirs.push(cx.system_path(lib).join("pkgconfig"));
    }
    let mut step = Step::new();
    for dir in dirs {
        for name in files::names_in(&dir) {
            if ["cudart.pc", "cudart-#*.pc", "cuda.pc"]
                .iter()
                .any(|pattern| text::matches(pattern, &name))
                && let Some(package) = name.strip_suffix(".pc")
                && let Ok(library) = pkg_config::Config::new()
                    .cargo_metadata(false)
                    .env_metadata(false)
                    .probe(package)
            {
                step.extend(
                    library
                        .include_paths
                        .into_iter()
                        .map(|dir| (dir, FoundVia::PkgConfig)),
                );
            }
        }
    }
    step
}

pub(crate) fn distribution(cx: &Context) -> Step {
    under(&cx.system_path(""), &["usr"], &FoundVia::Distribution)
}
