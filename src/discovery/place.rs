//! From any obvious place in or around an installation to its root.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::layout::Prefix;
use crate::environment::Context;
use crate::object::Reader;
use crate::{files, process, text};

/// Directories that lie inside an installation: how their path ends, and what must stand beside them to be sure.
const INNER: &[(&str, &str)] = &[
    ("targets/*", "."),
    ("lib/cuda", "nvidia-cuda-toolkit"),
    ("lib/nvidia-cuda-toolkit", "."),
    ("include/cuda", "../share/cuda"),
    ("nvidia/cuda_*", "."),
    ("Library", "conda-meta"),
    ("compilers", "cuda"),
    ("lib/#*", "."),
    ("lib/*-linux-gnu", "."),
];

/// Names that are inside an installation, unless somebody gave one to a root.
const INNER_NAMES: &[&str] = &[
    "bin",
    "lib",
    "lib64",
    "include",
    "targets",
    "stubs",
    "nvvm",
    "libdevice",
    "x64",
    "x86_64",
    "arm64",
    "Scripts",
];

const SITE_PACKAGES: &[&str] = &[
    "lib/python#*/*-packages",
    "Lib/site-packages",
    "local/lib/python#*/dist-packages",
];

/// Where roots lie below a place that is not one: wheels, the HPC SDK's releases, and Windows' `CUDA\v12.9`.
const NESTED: &[&str] = &[
    "nvidia/cu##",
    "nvidia",
    "cu##",
    "cuda/#*",
    "Linux_*/#*/cuda/#*",
    "#*/cuda/#*",
    "v#*",
];

/// A wrapper script is a few lines; anything longer is a real program.
const SCRIPT_LIMIT: u64 = 64 << 10;

/// An `nvcc` that does not answer in this time is passed over.
const WRAPPER_PATIENCE: Duration = Duration::from_secs(3);

/// The root that a file or directory lies in.
pub(crate) fn climb(place: &Path) -> Prefix {
    let mut dir = if place.is_dir() {
        place
    } else {
        files::dir_of(place)
    };
    let mut target_dir = None;
    while let Some(parent) = dir.parent() {
        let is_inner = INNER
            .iter()
            .any(|(end, beside)| files::ends_with(dir, end) && parent.join(beside).exists())
            || INNER_NAMES
                .iter()
                .any(|name| name.eq_ignore_ascii_case(files::name_of(dir)))
                && !dir.join("include/cuda.h").exists();
        if !is_inner {
            break;
        }
        if files::name_of(parent) == "targets" {
            target_dir = Some(files::name_of(dir).to_owned());
        }
        dir = parent;
    }
    Prefix {
        target_dir,
        ..Prefix::new(dir.to_owned())
    }
}

/// The `site-packages` directories of a Python environment.
pub(crate) fn site_packages(environment: &Path) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for pattern in SITE_PACKAGES {
        found.extend(files::matching_dirs(environment, pattern));
    }
    found
}

/// The possible roots below a place.
pub(crate) fn nested(place: &Path) -> Vec<Prefix> {
    let mut found = Vec::new();
    let mut look = |base: &Path, patterns: &[&str]| {
        for pattern in patterns {
            found.extend(
                files::matching_dirs(base, pattern)
                    .into_iter()
                    .map(Prefix::new),
            );
        }
    };
    // Wildcards are kept away from `site-packages`, which may have thousands of entries.
    let wheels = &NESTED[..2];
    let sites = site_packages(place);
    look(
        place,
        if sites.is_empty() && !place.join("nvidia").is_dir() {
            NESTED
        } else {
            wheels
        },
    );
    for site in sites {
        look(&site, wheels);
    }
    found
}

/// The places where the `nvcc` behind a link or wrapper may be, likeliest first.
pub(crate) fn behind_nvcc(nvcc: &Path) -> Vec<PathBuf> {
    let mut places = vec![nvcc.to_owned()];
    // Links are followed one at a time, so that a link to a directory on the way stays in the path.
    while let Some(last) = places.last().filter(|_| places.len() < 40)
        && let Some(next) = link_target(last).or_else(|| script_target(last))
    {
        places.push(next);
    }
    places.reverse();
    places
}

fn link_target(link: &Path) -> Option<PathBuf> {
    let target = files::dir_of(link).join(fs::read_link(link).ok()?);
    if !target
        .components()
        .any(|part| part == std::path::Component::ParentDir)
    {
        return Some(target);
    }
    Some(files::resolved(target.parent()?).join(target.file_name()?))
}

/// The last `nvcc` that a script names by its absolute path.
fn script_target(script: &Path) -> Option<PathBuf> {
    let content = Reader::open(script)
        .ok()?
        .whole(SCRIPT_LIMIT)
        .filter(|content| content.starts_with(b"#!"))?;
    let content = String::from_utf8_lossy(&content);
    let words = content
        .lines()
        .filter(|line| !line.trim_start().starts_with('#'))
        .flat_map(text::split_words);
    words
        .map(PathBuf::from)
        .rfind(|path| path.is_absolute() && files::name_of(path) == "nvcc" && path.is_file())
}

/// Asks a wrapper that hides its target. Given a bad file, `nvcc -v` prints its own directory before it fails.
pub(crate) fn ask_nvcc(cx: &Context, nvcc: &Path) -> Result<PathBuf, String> {
    let mut command = cx.command(nvcc);
    command.args(["-v", "__locate_toolkit"]);
    let answer = process::ask(command, WRAPPER_PATIENCE)
        .map_err(|cause| format!("it cannot be run: {cause}"))?;
    let here = answer
        .text
        .lines()
        .find_map(|line| line.strip_prefix("#$ _HERE_="));
    here.map(|dir| PathBuf::from(dir.trim()))
        .filter(|dir| dir.is_absolute() && dir.is_dir())
        .ok_or_else(|| "it does not answer like nvcc".to_owned())
}
