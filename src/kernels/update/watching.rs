//! Gathers the files that Cargo must watch for an updater's sources.

use std::path::Path;

use super::Updater;
use crate::error::Result;
use crate::kernels::reruns;
use crate::sys::lock;

impl Updater<'_> {
    /// For a compile that named none of its files, because it failed or wrote no line markers.
    pub(super) fn watch_possible_headers(&self, source: &Path) {
        let headers = self.survey().possible_headers(&source.to_string_lossy());
        lock(&self.guesses).push(headers);
    }

    pub(super) fn watch_assembler_inputs(&self, names: &[String]) {
        let inputs = self.survey().possible_assembler_inputs(names);
        lock(&self.guesses).push(inputs);
    }

    /// Makes Cargo rerun the script when anything that the sources rest on changes.
    pub(in crate::kernels) fn finish(&self) -> Result<()> {
        let used = self.quick_check.used_snapshots();
        let guesses = lock(&self.guesses);
        let mut snapshots: Vec<_> = used.iter().map(|snapshot| &**snapshot).collect();
        snapshots.extend(guesses.iter());
        reruns::watch(
            self.build,
            self.backend.setup(),
            &lock(&self.sources),
            &snapshots,
            self.created,
        )
    }
}
