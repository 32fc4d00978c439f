//! Makes Cargo rerun a script when one of its inputs changes, and at no other time.
//!
//! Cargo compares only modification times, and reruns on every build for a missing path.
//! The rules here express "this was replaced" and "this appeared" in those terms.

#[cfg(feature = "kernels")]
pub(crate) mod sources;
pub(crate) mod toolkit;

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::Cargo;
use crate::error::Result;
use crate::sys::{files, paths, short_hash};
use crate::version;

/// A time before any build, for files of ours that Cargo watches.
pub(crate) fn long_ago() -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::from_secs(1_000_000_000)
}

/// The name with a full version that a file links to, beside that file.
///
/// Packages keep their old times, so an upgrade does not look newer. It does make this name vanish.
fn versioned_name(path: &Path) -> Option<PathBuf> {
    let real = paths::resolved(path);
    let name = paths::name_of(&real);
    let beside = path.with_file_name(name);
    let is_versioned = version::numbers(name).len() >= 3 && beside.exists();
    is_versioned.then_some(beside)
}

/// Reruns the script when an installed file is upgraded, switched or removed.
pub(crate) fn installed_file(cargo: &Cargo, path: &Path) -> Result<()> {
    cargo.watch_installed(path)?;
    if let Some(versioned) = versioned_name(path) {
        cargo.watch_installed(&versioned)?;
    }
    Ok(())
}

/// Reruns the script in the next build, whatever happens until then.
#[cfg(feature = "kernels")]
pub(crate) fn at_next_build(cargo: &Cargo) -> Result<()> {
    // Cargo shows this name as its reason.
    cargo.watch(
        &cargo
            .out_dir()?
            .join("a kernel may read files that cannot be watched"),
    )
}

/// Reruns the script when one of `absent`, none of which exists, appears.
///
/// Cargo passes over a dangling link in a watched directory, and sees it as new once it resolves.
/// The links lie outside `OUT_DIR`, as Bazel and Nix refuse an output that has dangling ones.
/// Only Unix lets everyone make links, so elsewhere this does nothing.
pub(crate) fn when_created(cargo: &Cargo, absent: &[PathBuf]) -> Result<()> {
    let Some(target_dir) = cargo.target_dir() else {
        return Ok(());
    };
    if absent.is_empty() || !cfg!(unix) {
        return Ok(());
    }
    // No other script writes to it, as the name depends on this one's `OUT_DIR`.
    let name = short_hash(&format!("{:?} {absent:?}", cargo.out_dir()?));
    let dir = target_dir.join("cuda-build-awaited").join(name);
    let modified = dir.metadata().and_then(|metadata| metadata.modified());
    let is_complete = modified.is_ok_and(|time| time == long_ago());
    if !is_complete {
        files::create_dir(&dir)?;
        for (index, path) in absent.iter().enumerate() {
            files::link(path, &dir.join(index.to_string()))?;
        }
        File::open(&dir)?.set_modified(long_ago())?;
    }
    cargo.watch(&dir)
}
