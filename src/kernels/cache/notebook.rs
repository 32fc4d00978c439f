//! Collects a [`Snapshot`], one path at a time.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Component, Path, PathBuf};

use super::Cache;
use super::disk::Found;
use super::search_dirs::SearchDirs;
use super::snapshot::{self, Observation, Seen, Snapshot};
use crate::cargo::rerun::sources::{first_missing, parent_dir};
use crate::sys::paths;

pub(in crate::kernels) struct Notebook<'a> {
    cache: &'a Cache,
    dirs: &'a SearchDirs,
    seen: BTreeMap<String, Seen>,
    is_plain_dir: HashMap<PathBuf, bool>,
}

impl<'a> Notebook<'a> {
    pub(in crate::kernels) fn new(cache: &'a Cache, dirs: &'a SearchDirs) -> Self {
        Self {
            cache,
            dirs,
            seen: BTreeMap::new(),
            is_plain_dir: HashMap::new(),
        }
    }

    pub(in crate::kernels) fn finish(self) -> Snapshot {
        let mut observations = Vec::new();
        for (path, seen) in self.seen {
            observations.push(Observation { path, seen });
        }
        Snapshot { observations }
    }

    pub(in crate::kernels) fn note(&mut self, path: &str, seen: Seen) {
        self.seen.insert(path.to_owned(), seen);
    }

    pub(super) fn has(&self, path: &str) -> bool {
        self.seen.contains_key(path)
    }

    /// The crate's own files that a name has led to.
    pub(super) fn named_files(&self) -> impl Iterator<Item = &String> {
        let named = self.seen.iter();
        named.filter_map(|(path, seen)| matches!(seen, Seen::Named(_)).then_some(path))
    }

    /// MSVC reports a file by another path than the one that it was found under.
    pub(super) fn has_spelled_otherwise(&self, file: &Path) -> bool {
        let name = file.file_name().unwrap_or_default();
        let real = paths::resolved(file);
        self.seen.keys().map(Path::new).any(|known| {
            let has_name = known
                .file_name()
                .is_some_and(|known| known.eq_ignore_ascii_case(name));
            has_name && paths::resolved(known) == real
        })
    }

    /// The path without `.`, and without `dir/..` where `dir` is no link.
    /// Otherwise the paths in a chain of `#include "../dir/h.h"` would grow with each header.
    pub(in crate::kernels) fn shortened(&mut self, path: &Path) -> String {
        let text = path.to_string_lossy();
        if !text.contains("./") && !text.contains("//") && !cfg!(windows) {
            return text.into_owned();
        }
        let mut short = PathBuf::new();
        for part in path.components() {
            match part {
                Component::CurDir => {}
                Component::ParentDir if self.can_step_out_of(&short) => {
                    short.pop();
                }
                _ => short.push(part),
            }
        }
        short.to_string_lossy().into_owned()
    }

    fn can_step_out_of(&mut self, dir: &Path) -> bool {
        if let Some(&known) = self.is_plain_dir.get(dir) {
            return known;
        }
        let is_plain = dir.file_name().is_some() && snapshot::is_plain_dir(dir);
        if is_plain {
            let path = dir.to_string_lossy().into_owned();
            self.seen.entry(path).or_insert(Seen::NoLink);
        }
        self.is_plain_dir.insert(dir.to_owned(), is_plain);
        is_plain
    }

    /// Notes what `dir` holds under each of the names.
    pub(super) fn look_in(&mut self, dir: &Path, names: &BTreeSet<String>) {
        let mut missing_start = None;
        for name in names {
            // Most names share their start, as `cuda/` or `bits/`, and most directories lack it.
            let start = name.split_once('/').map(|(start, _)| start);
            if start.is_some() && start == missing_start {
                continue;
            }
            if start.is_some_and(|start| !start.is_empty() && !dir.join(start).exists()) {
                missing_start = start;
            }
            let path = self.shortened(&dir.join(name));
            self.look_at(&path);
        }
    }

    /// Notes what is at a path.
    pub(super) fn look_at(&mut self, path: &str) {
        if self.dirs.is_installed(path) {
            self.note_installed(Path::new(path));
            return;
        }
        let (path, seen) = match self.cache.disk.look(path) {
            Found::File(digest) => (Path::new(path), Seen::Named(digest)),
            Found::Directory => (Path::new(path), Seen::Directory),
            Found::Nothing => (first_missing(Path::new(path)), Seen::Nothing),
        };
        let path = path.to_string_lossy().into_owned();
        self.seen.entry(path).or_insert(seen);
    }

    /// Notes what is at a path, and tells whether it is a file.
    pub(in crate::kernels) fn look_for_file(&mut self, path: &str) -> bool {
        // The note comes first, so that a change between the two looks breaks the snapshot.
        self.look_at(path);
        if self.dirs.is_installed(path) {
            return Path::new(path).is_file();
        }
        matches!(self.seen.get(path), Some(Seen::Named(_) | Seen::Read(_)))
    }

    /// Installed directories seldom change, so one listing stands for all the names sought in one.
    fn note_installed(&mut self, path: &Path) {
        if self.is_listed(parent_dir(path)) {
            return;
        }
        let outermost = first_missing(path);
        let dir = parent_dir(outermost).to_string_lossy();
        if self.is_listed(parent_dir(outermost)) {
            return;
        }
        if self.dirs.is_installed(&dir)
            && let Some(listing) = self.cache.disk.listing(&dir)
        {
            self.note(&dir, Seen::Listing(listing));
        } else if !outermost.exists() {
            self.note(&outermost.to_string_lossy(), Seen::Nothing);
        }
    }

    fn is_listed(&self, dir: &Path) -> bool {
        matches!(
            self.seen.get(&*dir.to_string_lossy()),
            Some(Seen::Listing(_))
        )
    }
}
