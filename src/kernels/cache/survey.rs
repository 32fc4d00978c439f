//! Takes the snapshots for a compile by nvcc.
//!
//! The preprocessor says which files it read, but not where else it looked. So every name in those
//! files is noted in every directory. That is more than any compiler tries, in any order.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::Cache;
use super::digest::{self, Digest};
use super::directives::{self, Directives};
use super::disk::Found;
use super::notebook::Notebook;
use super::search_dirs::{SearchDirs, within};
use super::snapshot::{Seen, Snapshot, Stillness};
use super::store::Kind;
use crate::cargo::rerun::sources::parent_dir;
use crate::sys::paths;

/// What the files of one compile are like.
pub(in crate::kernels) struct Findings {
    /// The digest of the source's content.
    pub source: Digest,
    pub own: Snapshot,
    pub installed: Snapshot,
    /// Nothing that the snapshots leave out can change the text.
    pub is_complete: bool,
}

/// Where a compiler looks for headers.
pub(in crate::kernels) struct Survey<'a> {
    pub cache: &'a Cache,
    pub dirs: &'a SearchDirs,
    /// The names that the command line includes.
    pub forced: &'a [String],
    /// MSVC also looks beside every file that is still open, and for forced headers beside the
    /// source.
    pub is_msvc: bool,
}

/// The names that some files mention.
#[derive(Default)]
struct Names {
    all: BTreeSet<String>,
    /// Those in quotes, by the directory of the file.
    quoted: BTreeMap<PathBuf, BTreeSet<String>>,
}

impl Names {
    fn add(&mut self, file: &str, directives: Directives) {
        let beside = self
            .quoted
            .entry(parent_dir(Path::new(file)).to_owned())
            .or_default();
        for mention in directives.mentions {
            if mention.is_quoted {
                beside.insert(mention.name.clone());
            }
            self.all.insert(mention.name);
        }
    }
}

/// The directives of a file, if they name all that it reads.
fn written_out_directives(file: &str) -> Option<Directives> {
    let text = fs::read(file).unwrap_or_default();
    let directives = directives::scan(&text);
    let hides_names = directives.computes_include
        || directives.computes_probe
        || directives::has_assembler_include(&String::from_utf8_lossy(&text));
    (!hides_names).then_some(directives)
}

impl Survey<'_> {
    /// `reported` are the files in the line markers.
    pub(in crate::kernels) fn take(&self, source: &str, reported: &BTreeSet<String>) -> Findings {
        let mut notebook = Notebook::new(self.cache, self.dirs);
        let source = notebook.shortened(Path::new(source));
        let mut own = BTreeMap::new();
        own.insert(source.clone(), source.as_str());
        let mut installed = BTreeSet::new();
        for spelling in reported {
            let mut file = notebook.shortened(Path::new(spelling));
            if self.dirs.is_installed(&file) {
                installed.insert(file);
                continue;
            }
            if self.is_msvc {
                // It makes every path absolute, which would tie the snapshot to this checkout.
                file = self
                    .cache
                    .places
                    .relative(Path::new(&file))
                    .to_string_lossy()
                    .into_owned();
            }
            own.insert(file, spelling.as_str());
        }

        let mut open_dirs = BTreeSet::new();
        if self.is_msvc {
            open_dirs.extend(own.keys().map(|file| parent_dir(Path::new(file))));
        }
        let source_digest = match self.cache.disk.look(&source) {
            Found::File(digest) => Some(digest),
            _ => None,
        };
        let is_complete = self.note_own(&mut notebook, &source, &own, &open_dirs);
        Findings {
            source: source_digest.unwrap_or_default(),
            own: notebook.finish(),
            installed: self.installed_snapshot(&installed, &open_dirs),
            is_complete: is_complete && source_digest.is_some(),
        }
    }

    /// Whether the findings show the files as they were all the time since `started`.
    pub(in crate::kernels) fn has_been_still(
        &self,
        source: &str,
        findings: &Findings,
        started: SystemTime,
    ) -> bool {
        let mut stillness = Stillness::since(started, self.cache, self.dirs);
        stillness.was_not_touched(Path::new(source))
            && stillness.holds_for(&findings.own)
            && stillness.holds_for(&findings.installed)
    }

    /// Every header that a name leads to, from the source on and under any condition.
    /// It is `None` if some file may be read whose name stands in no `#include`.
    ///
    /// This only tells Cargo what to watch. Nothing is cached under it.
    pub(in crate::kernels) fn possible_headers(&self, source: &str) -> Option<Snapshot> {
        let mut notebook = Notebook::new(self.cache, self.dirs);
        let mut names = self.forced_names(source);
        let mut unread = vec![source.to_owned()];
        let mut known = BTreeSet::new();
        // With links that lead in a circle, one file has paths without end.
        let mut real_paths = HashSet::new();
        while !unread.is_empty() {
            for file in unread.drain(..) {
                if real_paths.insert(paths::resolved(Path::new(&file))) {
                    names.add(&file, written_out_directives(&file)?);
                }
            }
            self.look_for(&mut notebook, &names, &BTreeSet::new());
            names = Names::default();
            for file in notebook.named_files() {
                if known.insert(file.clone()) {
                    unread.push(file.clone());
                }
            }
        }
        Some(notebook.finish())
    }

    /// The files that the assembler read, and the places where another could take their names.
    pub(in crate::kernels) fn assembler_inputs(&self, files: &[String]) -> Snapshot {
        let mut notebook = Notebook::new(self.cache, self.dirs);
        let mut names = Names::default();
        for file in files {
            names.all.insert(file.clone());
            self.add_possible_names(&mut names, file);
        }
        self.look_for(&mut notebook, &names, &BTreeSet::new());
        notebook.look_in(Path::new("."), &names.all);
        notebook.finish()
    }

    fn forced_names(&self, source: &str) -> Names {
        let mut names = Names::default();
        names.all.extend(self.forced.iter().cloned());
        let forced_from = if self.is_msvc {
            parent_dir(Path::new(source))
        } else {
            Path::new(".")
        };
        names
            .quoted
            .insert(forced_from.to_owned(), names.all.clone());
        names
    }

    /// `files` gives each file's spelling in the markers. Tells whether the notes are complete.
    fn note_own(
        &self,
        notebook: &mut Notebook,
        source: &str,
        files: &BTreeMap<String, &str>,
        open_dirs: &BTreeSet<&Path>,
    ) -> bool {
        let mut names = self.forced_names(source);
        let mut is_complete = true;
        let mut computes_include = false;
        for file in files.keys() {
            let text = fs::read(file).unwrap_or_default();
            let directives = directives::scan(&text);
            is_complete &= !directives.computes_probe && !directives::reads_the_clock(&text);
            computes_include |= directives.computes_include;
            names.add(file, directives);
        }
        self.look_for(notebook, &names, open_dirs);

        let mut derived = Names::default();
        for (file, spelling) in files {
            if file != source && (computes_include || !notebook.has(file)) {
                self.add_possible_names(&mut derived, spelling);
            }
        }
        // A name that is written nowhere may have been sought beside any of the files.
        let mut own_dirs = BTreeSet::new();
        own_dirs.extend(files.keys().map(|file| parent_dir(Path::new(file))));
        self.look_for(notebook, &derived, &own_dirs);
        for file in files.keys().filter(|file| *file != source) {
            // It came from a directory that we do not know of, and there may be more such.
            is_complete &= computes_include || self.is_explained(notebook, file);
            self.note_read(notebook, file);
        }
        is_complete
    }

    /// Most sources read the same installed headers, so their snapshot is kept for as long as it
    /// holds.
    fn installed_snapshot(
        &self,
        files: &BTreeSet<String>,
        open_dirs: &BTreeSet<&Path>,
    ) -> Snapshot {
        let mut description = format!("{open_dirs:?}");
        for path in self.dirs.all().chain(files) {
            description += path;
            description.push('\0');
        }
        let key = digest::of_bytes(description.as_bytes());
        if let Some(bytes) = self.cache.store.read(key, Kind::Snapshot)
            && let Some(snapshot) = Snapshot::from_bytes(&bytes, self.cache)
            && snapshot.first_change(self.cache).is_none()
        {
            return snapshot;
        }

        let mut notebook = Notebook::new(self.cache, self.dirs);
        let mut names = Names::default();
        for file in files {
            // The digest comes first, so that a change before the scan breaks the snapshot.
            self.note_read(&mut notebook, file);
            names.add(file, directives::scan(&fs::read(file).unwrap_or_default()));
            self.add_possible_names(&mut names, file);
        }
        self.look_for(&mut notebook, &names, open_dirs);
        let snapshot = notebook.finish();
        let _ = self
            .cache
            .store
            .write(key, Kind::Snapshot, &snapshot.to_bytes(self.cache));
        snapshot
    }

    /// Whether one of the names led to the file, or it needs none.
    fn is_explained(&self, notebook: &Notebook, file: &str) -> bool {
        let path = Path::new(file);
        notebook.has(file)
            || !path.exists()
            || self.cache.places.is_generated(path)
            || notebook.has_spelled_otherwise(path)
    }

    fn note_read(&self, notebook: &mut Notebook, file: &str) {
        match self.cache.disk.look(file) {
            Found::File(digest) => notebook.note(file, Seen::Read(digest)),
            // It has vanished, or it is only a name in a `#line`.
            _ => notebook.look_at(file),
        }
    }

    /// Adds each name under which a search could have found this file.
    fn add_possible_names(&self, names: &mut Names, file: &str) {
        for dir in self.dirs.all() {
            names.all.extend(within(file, dir).map(str::to_owned));
        }
    }

    /// Notes all the names in all the directories.
    fn look_for(&self, notebook: &mut Notebook, names: &Names, more_dirs: &BTreeSet<&Path>) {
        for dir in self
            .dirs
            .all()
            .map(Path::new)
            .chain(more_dirs.iter().copied())
        {
            notebook.look_in(dir, &names.all);
        }
        for (dir, quoted) in &names.quoted {
            notebook.look_in(dir, quoted);
        }
    }
}
