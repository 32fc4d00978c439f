//! Where to look when nobody has said.

use std::path::{Path, PathBuf};

use super::{FoundVia, variables};
use crate::environment::Context;
use crate::sys::{files, patterns};

pub(crate) const ENVIRONMENTS: [&str; 2] = ["VIRTUAL_ENV", "CONDA_PREFIX"];

/// Where an installer for Linux will put a toolkit that is not there yet.
pub(crate) const FIXED_PREFIXES: [&str; 2] = ["usr/local/cuda", "opt/cuda"];

const PKG_CONFIG_FILES: [&str; 3] = ["cudart.pc", "cudart-#*.pc", "cuda.pc"];

pub(super) struct Guess {
    pub place: PathBuf,
    pub via: FoundVia,
}

/// One step of the search order. The places of a step are ranked by the version that they hold.
pub(super) type Step = Vec<Guess>;

fn step(places: Vec<PathBuf>, via: &FoundVia) -> Step {
    let guess = |place| Guess {
        place,
        via: via.clone(),
    };
    places.into_iter().map(guess).collect()
}

fn in_variable(cx: &Context, name: &str) -> Step {
    let Some(setting) = cx.var(name) else {
        return Step::new();
    };
    let places = variables::listed_paths(cx, &setting);
    step(places, &FoundVia::Variable(setting.name))
}

/// On Windows a path such as `/usr/local/cuda` lies on the current drive, where any user may create
/// it.
fn in_unix_prefix(cx: &Context, pattern: &str, via: &FoundVia) -> Step {
    if cx.host.is_windows() {
        return Step::new();
    }
    step(patterns::matching_dirs(&cx.system_path(""), pattern), via)
}

pub(crate) fn program_files(cx: &Context) -> PathBuf {
    match cx.undeclared("ProgramFiles") {
        Some(dir) => PathBuf::from(dir),
        None => cx.system_path("Program Files"),
    }
}

/// The installations with a version in their name, which all rank alike.
fn versioned_prefixes(cx: &Context) -> Step {
    let standard = FoundVia::StandardPrefix;
    let mut guesses = in_unix_prefix(cx, "usr/local/cuda-*", &standard);
    guesses.extend(in_unix_prefix(cx, "opt/cuda-*", &standard));
    for name in cx.variable_names() {
        if patterns::matches("CUDA_PATH_V#*", &name) {
            guesses.extend(in_variable(cx, &name));
        }
    }
    if cx.host.is_windows() {
        let pattern = "NVIDIA GPU Computing Toolkit/CUDA/v#*";
        let places = patterns::matching_dirs(&program_files(cx), pattern);
        guesses.extend(step(places, &standard));
    }
    guesses
}

/// A relative entry of `PATH` would give each package another toolkit.
fn nvcc_on_path(cx: &Context) -> Step {
    let path = cx.undeclared("PATH").unwrap_or_default();
    let absolute = std::env::split_paths(&path).filter(|dir| dir.is_absolute());
    let path = std::env::join_paths(absolute).ok();
    let nvcc = which::which_in("nvcc", path, Path::new("")).ok();
    step(Vec::from_iter(nvcc), &FoundVia::NvccOnPath)
}

/// The steps before `pkg-config`.
pub(super) fn usual(cx: &Context) -> Vec<Step> {
    let mut steps = Vec::new();
    for name in ENVIRONMENTS {
        steps.push(in_variable(cx, name));
    }
    steps.push(nvcc_on_path(cx));
    for prefix in FIXED_PREFIXES {
        steps.push(in_unix_prefix(cx, prefix, &FoundVia::StandardPrefix));
    }
    steps.push(versioned_prefixes(cx));
    steps.push(in_variable(cx, "NVHPC_ROOT"));
    steps.push(in_unix_prefix(cx, "opt/nvidia/hpc_sdk", &FoundVia::HpcSdk));
    steps.push(in_variable(cx, "CUDA_LIBRARY_PATH"));
    steps
}

fn pkg_config_dirs(cx: &Context) -> Vec<PathBuf> {
    let mut dirs = Vec::new();
    for name in ["PKG_CONFIG_PATH", "PKG_CONFIG_LIBDIR"] {
        dirs.extend(in_variable(cx, name).into_iter().map(|guess| guess.place));
    }
    let multiarch = format!("usr/lib/{}", cx.target.multiarch());
    for lib in [
        "usr/local/lib",
        "usr/lib",
        "usr/lib64",
        "usr/share",
        &multiarch,
    ] {
        dirs.push(cx.system_path(lib).join("pkgconfig"));
    }
    dirs
}

/// The toolkits that have a `.pc` file.
/// Their names carry the version, so we must list the directories before we can ask for one.
pub(super) fn pkg_config(cx: &Context) -> Step {
    let mut config = pkg_config::Config::new();
    config.cargo_metadata(false).env_metadata(false);
    let mut places = Vec::new();
    for dir in pkg_config_dirs(cx) {
        for name in files::names_in(&dir) {
            let is_cudas = PKG_CONFIG_FILES
                .iter()
                .any(|form| patterns::matches(form, &name));
            if is_cudas && let Ok(library) = config.probe(name.trim_end_matches(".pc")) {
                places.extend(library.include_paths);
            }
        }
    }
    step(places, &FoundVia::PkgConfig)
}

pub(super) fn distribution(cx: &Context) -> Step {
    in_unix_prefix(cx, "usr", &FoundVia::Distribution)
}
