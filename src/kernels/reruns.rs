//! Tells Cargo which files a compile depended on.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::cache::recall::Dependencies;
use super::session::Session;
use crate::error::Result;
use crate::sys::paths;

impl Session<'_> {
    /// What the script itself writes is newer than its start, so watching that would rerun it every time.
    fn is_generated(&self, path: &Path) -> bool {
        self.recall.neutral(&path.to_string_lossy()) != path.to_string_lossy()
    }

    pub(super) fn watch(&self, path: &Path) -> Result<()> {
        if self.is_generated(path) {
            Ok(())
        } else {
            self.kernels.build.cargo.watch(path)
        }
    }

    pub(super) fn watch_lists(&self, lists: &[Arc<Dependencies>]) -> Result<()> {
        for (index, list) in lists.iter().enumerate() {
            let is_new = |file: &&String| index == 0 || !lists[0].includes.files.contains(*file);
            for file in list.includes.files.iter().filter(is_new) {
                if self.search.is_installed(file) {
                    self.kernels.build.cargo.watch_installed(Path::new(file))?;
                } else {
                    self.watch(Path::new(file))?;
                }
            }
            self.watch_shadows(list)?;
        }
        Ok(())
    }

    fn watch_shadows(&self, list: &Dependencies) -> Result<()> {
        if list.state.is_none() || !cfg!(unix) {
            let out_dir = paths::resolved(&self.kernels.build.cargo.out_dir()?);
            let dirs = list
                .includes
                .own_dirs
                .iter()
                .chain(&self.search.own)
                .map(Path::new);
            dirs.filter(|dir| dir.is_dir() && !out_dir.starts_with(paths::resolved(dir)))
                .try_for_each(|dir| self.watch(dir))?;
        }
        self.watch_absent(
            list.state
                .as_ref()
                .map(|state| state.shadows.clone())
                .unwrap_or_default(),
        )
    }

    pub(super) fn watch_absent(&self, mut paths: Vec<PathBuf>) -> Result<()> {
        let (cargo, package) = (&self.kernels.build.cargo, std::env::current_dir()?);
        paths.retain(|path| !self.is_generated(path));
        crate::cargo::rerun::when_created(
            cargo,
            &paths
                .iter()
                .map(|path| package.join(path))
                .collect::<Vec<_>>(),
        )
    }
}
