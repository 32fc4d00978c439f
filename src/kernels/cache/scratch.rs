//! Directories for the files that a compile needs only while it runs.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::SystemTime;

use super::disk;
use crate::error::{Error, Result};
use crate::sys::files;

/// The start of every name that this process makes.
fn own_prefix() -> String {
    format!("{}-", std::process::id())
}

/// A name that no other thread or process uses at the same time.
pub(super) fn unique_name() -> String {
    static COUNT: AtomicUsize = AtomicUsize::new(0);
    let count = COUNT.fetch_add(1, Ordering::Relaxed);
    // Processes in two containers can have the same number.
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    format!("{}{count}-{}", own_prefix(), now.subsec_nanos())
}

/// Deletes what earlier runs, which were killed, left in `parent`.
pub(super) fn remove_leftovers(parent: &Path) {
    for name in files::names_in(parent) {
        if !name.starts_with(&own_prefix()) {
            let path = parent.join(name);
            let _ = fs::remove_dir_all(&path).or_else(|_| fs::remove_file(&path));
        }
    }
}

/// A new directory, which is deleted with this value.
pub(in crate::kernels) struct Scratch {
    path: PathBuf,
}

impl Scratch {
    pub(in crate::kernels) fn new(parent: &Path) -> Result<Self> {
        let path = parent.join(unique_name());
        fs::create_dir(&path).map_err(|cause| Error::io("create", &path, &cause))?;
        Ok(Self { path })
    }

    pub(in crate::kernels) fn path(&self) -> &Path {
        &self.path
    }

    /// When it was last changed, by the clock that dates files, which lags behind the real one.
    pub(in crate::kernels) fn time(&self) -> Result<SystemTime> {
        Ok(disk::modified_at(&fs::metadata(&self.path)?))
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.path);
    }
}
