//! Tells Cargo about all that the snapshots of some compiles rest on.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::backend::Setup;
use super::cache::snapshot::{Observation, Seen, Snapshot};
use crate::cargo::Build;
use crate::cargo::rerun::sources::Watcher;
use crate::error::Result;

pub(super) fn watch(
    build: &Build,
    setup: &Setup,
    sources: &[PathBuf],
    snapshots: &[&Snapshot],
    first_look: SystemTime,
) -> Result<()> {
    let mut watcher = Watcher::new(build, first_look)?;
    for file in sources.iter().chain(&setup.option_files) {
        watcher.file(file)?;
    }
    for dir in &setup.dirs.own {
        watcher.links_to(Path::new(dir))?;
    }
    for snapshot in snapshots {
        for Observation { path, seen } in &snapshot.observations {
            let file = Path::new(path);
            match (seen, setup.dirs.is_installed(path)) {
                (Seen::Read(_), true) => build.cargo.watch_installed(file)?,
                (Seen::Read(_) | Seen::Named(_), false) => watcher.file(file)?,
                (Seen::Nothing, false) => watcher.absent(file)?,
                // Installing an unrelated package should not rebuild every crate with kernels.
                _ => {}
            }
        }
    }
    watcher.finish()
}
