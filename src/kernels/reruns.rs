//! Tells Cargo about all that the snapshots of some compiles rest on.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use super::backend::Setup;
use super::cache::snapshot::{Observation, Seen, Snapshot};
use crate::cargo::Build;
use crate::cargo::rerun::{self, sources::Watcher};
use crate::error::Result;

/// What Cargo must watch beside the headers that the compilers reported.
#[derive(Default)]
pub(super) struct Watchlist {
    pub sources: Vec<PathBuf>,
    unreported: Vec<Arc<Snapshot>>,
    has_unknown_files: bool,
}

impl Watchlist {
    /// `None` stands for files that there is no way to name.
    pub(super) fn add(&mut self, files: Option<Snapshot>) {
        match files {
            Some(files) => self.unreported.push(Arc::new(files)),
            None => self.has_unknown_files = true,
        }
    }
}

pub(super) fn watch(
    build: &Build,
    setup: &Setup,
    list: &Watchlist,
    snapshots: &[Arc<Snapshot>],
    first_look: SystemTime,
) -> Result<()> {
    if list.has_unknown_files {
        rerun::at_next_build(&build.cargo)?;
    }
    let mut watcher = Watcher::new(build, first_look)?;
    for file in list.sources.iter().chain(&setup.option_files) {
        watcher.file(file)?;
    }
    for dir in &setup.dirs.own {
        watcher.links_to(Path::new(dir))?;
    }
    for snapshot in snapshots.iter().chain(&list.unreported) {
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
