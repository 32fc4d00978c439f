//! Where the system's loader would look. We walk these directories ourselves, so that a stub or a file in the current
//! directory is refused before any of its code runs.

use std::path::{Path, PathBuf};

use crate::catalog::{LibraryInfo, file_names};
use crate::discovery::guesses;
use crate::discovery::usable::{self, Rejection};
use crate::environment::Context;
use crate::error::{Error, ErrorKind};
use crate::sys::paths;
use crate::version;

/// WSL and NixOS keep the driver apart.
const FIXED_DIRS: [&str; 7] = [
    "usr/lib/{multiarch}",
    "usr/lib64",
    "lib64",
    "usr/lib",
    "usr/lib/wsl/lib",
    "run/opengl-driver/lib",
    "usr/lib/{multiarch}/tegra",
];

/// The directories that the user put on the loader's path. Relative and empty entries would mean the current directory.
pub(crate) fn path_dirs(cx: &Context) -> Vec<PathBuf> {
    let list = cx
        .undeclared(if cx.host.is_windows() {
            "PATH"
        } else {
            "LD_LIBRARY_PATH"
        })
        .unwrap_or_default();
    std::env::split_paths(&list)
        .filter(|dir| dir.is_absolute())
        .collect()
}

/// The files of one library that `ld.so.cache` knows. Whatever its format, it holds each path as a C string.
pub(crate) fn cached_files(cx: &Context, stem: &str) -> Vec<PathBuf> {
    let cache = std::fs::read(cx.system_path("etc/ld.so.cache")).unwrap_or_default();
    let name = format!("/lib{stem}.so");
    let mut paths = Vec::new();
    for entry in cache.split(|&byte| byte == 0) {
        if let [b'/', relative @ ..] = entry
            && let Ok(relative) = std::str::from_utf8(relative)
            && relative.contains(&name)
        {
            paths.push(cx.system_path(relative));
        }
    }
    paths
}

pub(crate) fn fixed_dirs(cx: &Context) -> Vec<PathBuf> {
    if cx.target.is_windows() {
        let windows = cx
            .undeclared("SystemRoot")
            .map_or_else(|| cx.system_path("Windows"), PathBuf::from);
        return vec![
            windows.join("System32"),
            guesses::program_files(cx).join("NVIDIA Corporation/NVSMI"),
        ];
    }
    FIXED_DIRS
        .iter()
        .map(|dir| cx.system_path(&dir.replace("{multiarch}", &cx.target.multiarch())))
        .collect()
}

/// One of the driver's libraries, as a program on this machine would get it.
pub(crate) fn driver_library(
    cx: &Context,
    library: &LibraryInfo,
    rejections: &mut Vec<Rejection>,
) -> Option<PathBuf> {
    let stem = library.shared_stem(&cx.target);
    let mut file_names = file_names::usual_shared_names(&cx.target, stem, 1);
    // An unversioned `libcuda.so` is for linkers, and often a stub.
    if cx.target.is_windows() || library.name == "nvcudla" {
        file_names.push(file_names::plain_shared_name(&cx.target, stem));
    }
    let mut first_in = |dirs: &[PathBuf]| {
        usable::first_fit(
            &cx.target,
            dirs,
            &file_names,
            crate::object::Kind::Shared,
            rejections,
        )
    };
    let on_path = if cx.is_cross() || cx.target.is_windows() {
        None
    } else {
        first_in(&path_dirs(cx))
    };
    let cached = || {
        cached_files(cx, stem)
            .iter()
            .map(|file| paths::dir_of(file).to_owned())
            .collect::<Vec<_>>()
    };
    on_path.or_else(|| first_in(&[cached(), fixed_dirs(cx)].concat()))
}

pub(crate) fn no_driver(library: &LibraryInfo) -> Error {
    Error::new(
        ErrorKind::NotFound,
        format!(
            "the NVIDIA driver is not installed: its library `{}` is missing",
            library.name
        ),
    )
    .help("install the NVIDIA driver; in a container, start it with `--gpus all`")
}

/// The driver's release, such as 535.261.3, where the file's name tells it.
pub(crate) fn driver_release(path: &Path, stem: &str) -> Option<semver::Version> {
    let real = paths::resolved(path);
    let numbers = version::numbers(file_names::version_part(paths::name_of(&real), stem)?);
    crate::version::from_numbers(&numbers).filter(|release| release.major >= 100)
}
