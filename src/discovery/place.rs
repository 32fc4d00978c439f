//! From any obvious place in or around an installation to its root.

use std::path::{Path, PathBuf};

use super::layout::Prefix;
use super::layouts::SPLIT_WHEEL_DIRS;
use crate::sys::{paths, patterns};

/// A directory that lies inside an installation.
struct Inner {
    /// How its path ends.
    end: &'static str,
    /// What must stand beside it for us to be sure.
    beside: &'static str,
}

const fn inner(end: &'static str, beside: &'static str) -> Inner {
    Inner { end, beside }
}

const INNER: &[Inner] = &[
    inner("targets/*", "."),
    inner("lib/cuda", "nvidia-cuda-toolkit"),
    inner("lib/nvidia-cuda-toolkit", "."),
    inner("include/cuda", "../share/cuda"),
    inner("nvidia/cuda_*", "."),
    inner("Library", "conda-meta"),
    inner("compilers", "cuda"),
    inner("lib/#*", "."),
    inner("lib/*-linux-gnu", "."),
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

/// Where wheels put a root.
const WHEEL_ROOTS: &[&str] = &["nvidia/cu##", "nvidia"];

/// Where else a root lies below a place: in `nvidia` itself, in the HPC SDK, and in Windows'
/// `CUDA`.
const OTHER_ROOTS: &[&str] = &["cu##", "cuda/#*", "Linux_*/#*/cuda/#*", "#*/cuda/#*", "v#*"];

fn is_inner(dir: &Path, parent: &Path) -> bool {
    let name = paths::name_of(dir);
    if INNER_NAMES
        .iter()
        .any(|inner| inner.eq_ignore_ascii_case(name))
    {
        return !dir.join("include/cuda.h").exists();
    }
    if SPLIT_WHEEL_DIRS.contains(&name) && paths::name_of(parent) == "nvidia" {
        return true;
    }
    let applies =
        |row: &Inner| patterns::ends_with(dir, row.end) && parent.join(row.beside).exists();
    INNER.iter().any(applies)
}

/// The root that a file or directory lies in.
pub(crate) fn climb(place: &Path) -> Prefix {
    let mut dir = if place.is_dir() {
        place
    } else {
        paths::dir_of(place)
    };
    let mut target_dir = None;
    while let Some(parent) = dir.parent()
        && is_inner(dir, parent)
    {
        if paths::name_of(parent) == "targets" {
            target_dir = Some(paths::name_of(dir).to_owned());
        }
        dir = parent;
    }
    Prefix {
        target_dir,
        ..Prefix::new(dir.to_owned())
    }
}

fn matching_any(base: &Path, forms: &[&str]) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for pattern in forms {
        found.extend(patterns::matching_dirs(base, pattern));
    }
    found
}

/// The `site-packages` directories of a Python environment.
pub(crate) fn site_packages(environment: &Path) -> Vec<PathBuf> {
    matching_any(environment, SITE_PACKAGES)
}

/// The possible roots below a place.
pub(crate) fn nested(place: &Path) -> Vec<Prefix> {
    let sites = site_packages(place);
    let mut roots = matching_any(place, WHEEL_ROOTS);
    // Wildcards are kept away from `site-packages`, which may have thousands of entries.
    if sites.is_empty() && roots.is_empty() {
        roots.extend(matching_any(place, OTHER_ROOTS));
    }
    for site in sites {
        roots.extend(matching_any(&site, WHEEL_ROOTS));
    }
    roots.into_iter().map(Prefix::new).collect()
}
