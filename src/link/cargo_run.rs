//! Keeps shared libraries reachable under `cargo run` and `cargo test` when `build.build-dir` is
//! set.
//!
//! Cargo gives the loader only those search directories that lie in the target directory. With a
//! build directory elsewhere, `OUT_DIR` does not.

use std::path::{Path, PathBuf};

use crate::cargo::Cargo;
use crate::environment::Context;
use crate::sys::paths;

/// A directory on the loader's path of Cargo's programs, if those in `OUT_DIR` are not.
pub(super) fn second_dir(cx: &Context, cargo: &Cargo) -> Option<PathBuf> {
    let profile_dir = cargo.profile_dir()?;
    let profile = paths::name_of(profile_dir);
    let build_dir = cargo.target_dir()?;

    // The build script's own path has `<target directory>/<profile>`, which Cargo tells in no other
    // way.
    let variable = if cx.host.is_windows() {
        "PATH"
    } else {
        "LD_LIBRARY_PATH"
    };
    let list = cx.undeclared(variable)?;
    let output_dir = std::env::split_paths(&list).find(|dir| paths::name_of(dir) == profile)?;
    let target_dir = paths::dir_of(&output_dir);
    if paths::resolved(target_dir) == paths::resolved(build_dir) {
        return None;
    }

    // Workspaces that share a build directory share this run, so a directory in there is best.
    let deps = profile_dir.join("deps");
    if deps.is_dir() {
        return Some(deps);
    }
    let below: &Path = profile_dir.strip_prefix(build_dir).ok()?;
    Some(target_dir.join(below)).filter(|dir| dir.is_dir())
}
