//! Gathers a source and all that it may include, to hand them to NVRTC from memory.
//!
//! NVRTC gets no include directory, so it reads nothing that we have not hashed.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::NvrtcBackend;
use super::file::SourceFile;
use super::library::Program;
use super::program::{self, FileId, Gathered, name_of};
use crate::cargo::rerun::sources::parent_dir;
use crate::error::{Error, ErrorKind, Result};
use crate::kernels::cache::directives::Role;
use crate::kernels::cache::notebook::Notebook;
use crate::kernels::cache::snapshot::Seen;
use crate::sys::paths;

/// Far above any real program. Links that form a loop reach it quickly.
const FILE_LIMIT: usize = 50_000;

/// A file that a search has found.
struct Hit {
    path: String,
    next_dir: usize,
}

pub(super) struct Headers<'a> {
    backend: &'a NvrtcBackend,
    /// Every path that was tried.
    pub notebook: Notebook<'a>,
    files: Vec<Gathered>,
    /// How many of the files have their `targets`.
    followed: usize,
    by_path: HashMap<String, FileId>,
    /// The files with `#pragma once`, which must be one file under all their paths.
    by_real_path: HashMap<PathBuf, FileId>,
    is_file: HashMap<PathBuf, Option<String>>,
    /// What `--pre-include` names.
    forced: Vec<String>,
    /// The names that macros have computed, as NVRTC reported them.
    computed: BTreeMap<String, FileId>,
}

impl<'a> Headers<'a> {
    pub(super) fn gather(
        backend: &'a NvrtcBackend,
        notebook: Notebook<'a>,
        source: &str,
    ) -> Result<Self> {
        let mut headers = Self {
            backend,
            notebook,
            files: Vec::new(),
            followed: 0,
            by_path: HashMap::new(),
            by_real_path: HashMap::new(),
            is_file: HashMap::new(),
            forced: Vec::new(),
            computed: BTreeMap::new(),
        };
        headers.add(Hit {
            path: source.to_owned(),
            next_dir: 0,
        })?;
        for name in &backend.setup.forced_includes {
            let name = match headers.search(name, Some(Path::new(".")), 0) {
                Some(hit) => name_of(headers.add(hit)?),
                None => name.clone(),
            };
            headers.forced.push(name);
        }
        headers.follow()?;
        Ok(headers)
    }

    pub(super) fn files(&self) -> impl Iterator<Item = &SourceFile> {
        self.files.iter().map(|gathered| &*gathered.file)
    }

    /// Adds a header whose name a macro computed. Tells whether there is one that NVRTC lacked.
    pub(super) fn add_computed(&mut self, name: &str, is_quoted: bool) -> Result<bool> {
        let dirs = if is_quoted {
            self.computing_dirs()
        } else {
            Vec::new()
        };
        let mut found = Vec::new();
        for dir in dirs {
            if let Some(hit) = self.search(name, Some(&dir), 0) {
                found.push(self.add(hit)?);
            }
        }
        if found.is_empty()
            && let Some(hit) = self.search(name, None, 0)
        {
            found.push(self.add(hit)?);
        }
        found.dedup();
        match found[..] {
            [] => Ok(false),
            [id] => {
                self.follow()?;
                Ok(self.computed.insert(name.to_owned(), id).is_none())
            }
            [first, second, ..] => {
                let [first, second] = [first, second].map(|id| &self.files[id].file.path);
                let summary = format!("NVRTC cannot tell whether {name:?} is {first} or {second}");
                Err(Error::new(ErrorKind::BadSetting, summary)
                    .note("files beside both take the name of an `#include` from a macro")
                    .help("rename one of the two, or use a toolkit with nvcc"))
            }
        }
    }

    /// The directories of the crate's files that take the name of an `#include` from a macro.
    fn computing_dirs(&self) -> Vec<PathBuf> {
        let mut dirs = Vec::new();
        for file in self.files() {
            if file.directives.computes_include && !self.backend.setup.dirs.is_installed(&file.path)
            {
                paths::push_new(&mut dirs, parent_dir(Path::new(&file.path)).to_owned());
            }
        }
        dirs
    }

    /// Finds what the new files mention, and what that mentions in turn.
    fn follow(&mut self) -> Result<()> {
        while self.followed < self.files.len() {
            let file = Arc::clone(&self.files[self.followed].file);
            let dir = parent_dir(Path::new(&file.path));
            let mut targets = Vec::new();
            for mention in &file.directives.mentions {
                let hit = match mention.role {
                    Role::IncludeNext => {
                        self.search(&mention.name, None, self.files[self.followed].next_dir)
                    }
                    _ => self.search(&mention.name, mention.is_quoted.then_some(dir), 0),
                };
                targets.push(hit.map(|hit| self.add(hit)).transpose()?);
            }
            self.files[self.followed].targets = targets;
            self.followed += 1;
        }
        Ok(())
    }

    /// Looks `beside` a file, and then in the include directories from `first_dir` on.
    fn search(&mut self, name: &str, beside: Option<&Path>, first_dir: usize) -> Option<Hit> {
        if let Some(dir) = beside
            && let Some(path) = self.try_path(dir.join(name))
        {
            return Some(Hit { path, next_dir: 0 });
        }
        for (index, dir) in self.backend.include_dirs.iter().enumerate().skip(first_dir) {
            if let Some(path) = self.try_path(dir.join(name)) {
                return Some(Hit {
                    path,
                    next_dir: index + 1,
                });
            }
        }
        None
    }

    fn try_path(&mut self, path: PathBuf) -> Option<String> {
        if let Some(known) = self.is_file.get(&path) {
            return known.clone();
        }
        let short = self.notebook.shortened(&path);
        let found = self.notebook.look_for_file(&short).then_some(short);
        self.is_file.insert(path, found.clone());
        found
    }

    fn add(&mut self, hit: Hit) -> Result<FileId> {
        if let Some(&id) = self.by_path.get(&hit.path) {
            return Ok(id);
        }
        if self.files.len() == FILE_LIMIT {
            let summary = format!(
                "{} includes more than {FILE_LIMIT} files",
                self.files[0].file.path
            );
            return Err(Error::new(ErrorKind::BadSetting, summary)
                .help("look for links that form a loop in the include directories"));
        }
        let file = self.backend.read(&hit.path)?;
        let mut id = self.files.len();
        // The source has a place of its own in the record, so that sources can share snapshots.
        if id > 0 {
            self.notebook.note(&hit.path, Seen::Read(file.digest));
        }
        if file.directives.has_pragma_once {
            let real = paths::resolved(Path::new(&hit.path));
            id = *self.by_real_path.entry(real).or_insert(id);
        }
        if id == self.files.len() {
            self.files.push(Gathered {
                file,
                next_dir: hit.next_dir,
                targets: Vec::new(),
            });
        }
        self.by_path.insert(hit.path, id);
        Ok(id)
    }

    /// The file that each name stands for, unless a directive says otherwise.
    fn meanings(&mut self) -> BTreeMap<String, FileId> {
        let mut meanings = BTreeMap::new();
        // A name in a macro cannot be replaced by a number, so it overrules those in directives.
        let mut quoted_in_macros = BTreeMap::new();
        let mut bracketed_in_macros = BTreeMap::new();
        for gathered in &self.files {
            let mentions = &gathered.file.directives.mentions;
            for (mention, target) in mentions.iter().zip(&gathered.targets) {
                let table = match (mention.role, mention.is_quoted) {
                    (Role::Indirect, true) => &mut quoted_in_macros,
                    (Role::Indirect, false) => &mut bracketed_in_macros,
                    _ => &mut meanings,
                };
                if let Some(id) = target {
                    table.entry(mention.name.clone()).or_insert(*id);
                }
            }
        }
        // A computed include must not get what its name means elsewhere. NVRTC will ask for it.
        let computing_dirs = self.computing_dirs();
        if !computing_dirs.is_empty() {
            meanings.retain(|name, id| self.agrees(name, None, *id));
        }
        meanings.extend(quoted_in_macros);
        for dir in &computing_dirs {
            meanings.retain(|name, id| self.agrees(name, Some(dir), *id));
        }
        meanings.extend(bracketed_in_macros);
        meanings.extend(self.computed.clone());
        meanings
    }

    /// Whether a search for the name finds no other file than this.
    fn agrees(&mut self, name: &str, beside: Option<&Path>, id: FileId) -> bool {
        let hit = self.search(name, beside, 0);
        hit.is_none_or(|hit| self.by_path.get(&hit.path) == Some(&id))
    }

    pub(super) fn program(&mut self) -> Result<Program> {
        let meanings = self.meanings();
        program::assemble(
            &self.files,
            &meanings,
            &self.backend.setup.arguments,
            &self.forced,
        )
    }
}
