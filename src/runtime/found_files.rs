//! Collects the usable files of one library from directories.

use std::mem;
use std::path::{Path, PathBuf};

use super::library_file::LibraryFile;
use super::places::LibraryDirs;
use crate::catalog::{LibraryInfo, file_names};
use crate::discovery::usable::{self, Rejection};
use crate::discovery::{FoundVia, Installation};
use crate::environment::Context;
use crate::object::Kind;

pub(super) struct FoundFiles<'a> {
    cx: &'a Context,
    library: &'static LibraryInfo,
    found: Vec<LibraryFile>,
    /// Each directory is read once, however many ways lead to it.
    visited: Vec<PathBuf>,
    pub rejections: Vec<Rejection>,
}

impl<'a> FoundFiles<'a> {
    pub(super) fn new(cx: &'a Context, library: &'static LibraryInfo) -> Self {
        Self {
            cx,
            library,
            found: Vec::new(),
            visited: Vec::new(),
            rejections: Vec::new(),
        }
    }

    /// The greatest major comes first. Files of one major keep their order, which is the system
    /// loader's.
    pub(super) fn take(&mut self) -> Vec<LibraryFile> {
        let mut found = mem::take(&mut self.found);
        found.sort_by_key(|file| std::cmp::Reverse(file.own_major));
        found
    }

    pub(super) fn add_places(&mut self, via: &FoundVia, fill: impl FnOnce(&mut LibraryDirs)) {
        let mut places = LibraryDirs::new(self.cx, self.library.product);
        fill(&mut places);
        self.add_dirs(&places.dirs, via, None);
    }

    /// Adds one file for each major in each directory.
    pub(super) fn add_dirs(
        &mut self,
        dirs: &[PathBuf],
        via: &FoundVia,
        within: Option<&Installation>,
    ) {
        let cx = self.cx;
        let stem = self.library.shared_stem(&cx.target);
        // On Windows, `\usr\local` is relative too: it lies on the current drive, where anybody may
        // create it.
        let mut dirs = dirs.to_vec();
        dirs.retain(|dir| dir.is_absolute() && !self.visited.contains(dir));
        self.visited.extend_from_slice(&dirs);
        // Where the name is known, no directory has to be listed.
        if self.library.numbered_like_toolkit
            && let Some(major) = within.and_then(Installation::major)
        {
            let path =
                usable::shared_in(&cx.target, &dirs, stem, Some(major), &mut self.rejections);
            if let Some(path) = path {
                let file = LibraryFile::on_disk(cx, self.library, path, via, within);
                self.found.push(file);
            }
            return;
        }
        for dir in dirs {
            let mut majors = Vec::new();
            for name in file_names::listed_shared_names(&dir, stem) {
                let major = file_names::numbers_in(Path::new(&name), stem)
                    .first()
                    .copied();
                // A name without a version comes last, and is only another name for one of the
                // others.
                let is_new = majors.is_empty() || (major.is_some() && !majors.contains(&major));
                if is_new && self.add_file(dir.join(name), via, within) {
                    majors.push(major);
                }
            }
        }
    }

    /// Tells whether the file is usable.
    pub(super) fn add_file(
        &mut self,
        path: PathBuf,
        via: &FoundVia,
        within: Option<&Installation>,
    ) -> bool {
        let is_fit = path.is_absolute()
            && usable::is_fit(&path, Kind::Shared, &self.cx.target, &mut self.rejections);
        if is_fit {
            let file = LibraryFile::on_disk(self.cx, self.library, path, via, within);
            self.found.push(file);
        }
        is_fit
    }
}
