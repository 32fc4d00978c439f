//! Every file that could serve as one library, without starting a process.

use std::path::{Path, PathBuf};

use super::member::Member;
use crate::catalog::{LibraryInfo, Origin, file_names};
use crate::discovery::usable::{self, Rejection};
use crate::discovery::{self, FoundVia, Installation, variables};
use crate::environment::Context;
use crate::error::{Error, ErrorKind, Result};
use crate::object::{self, Kind};
use crate::parts::sources::{self, Slot};
use crate::parts::system_loader;
use crate::sys::paths;

pub(super) struct Candidates<'a> {
    cx: &'a Context,
    library: &'static LibraryInfo,
    pub found: Vec<Member>,
    pub rejections: Vec<Rejection>,
    /// What limited the search to one place, in a report's words.
    pub pin: Option<String>,
}

impl<'a> Candidates<'a> {
    pub(super) fn new(cx: &'a Context, library: &'static LibraryInfo) -> Self {
        Self {
            cx,
            library,
            found: Vec::new(),
            rejections: Vec::new(),
            pin: None,
        }
    }

    fn add_file(&mut self, path: PathBuf, via: &FoundVia, within: Option<&Installation>) {
        if self.found.iter().all(|known| known.path != path)
            && usable::is_fit(&path, Kind::Shared, &self.cx.target, &mut self.rejections)
        {
            self.found
                .push(Member::of(self.cx, self.library, path, via.clone(), within));
        }
    }

    /// Adds one file for each major in each directory.
    fn add_dirs(&mut self, dirs: &[PathBuf], via: &FoundVia, within: Option<&Installation>) {
        let (target, stem) = (&self.cx.target, self.library.shared_stem(&self.cx.target));
        if let Some(major) = within
            .and_then(Installation::major)
            .filter(|_| self.library.numbered_like_toolkit)
        {
            if let Some(path) =
                usable::shared_in(target, dirs, stem, Some(major), &mut self.rejections)
            {
                self.found
                    .push(Member::of(self.cx, self.library, path, via.clone(), within));
            }
            return;
        }
        for dir in dirs {
            let mut majors = Vec::new();
            for name in file_names::listed_shared_names(dir, stem) {
                let (major, before) = (
                    file_names::numbers_in(Path::new(&name), stem)
                        .first()
                        .copied(),
                    self.found.len(),
                );
                if !majors.contains(&major) && (major.is_some() || majors.is_empty()) {
                    self.add_file(dir.join(name), via, within);
                    majors.extend((self.found.len() > before).then_some(major));
                }
            }
        }
    }

    /// A file, a directory or a prefix that the program named.
    fn add_place(&mut self, place: &Path) {
        if place.is_dir() {
            let source =
                sources::Source::at(self.cx, &[place.to_owned()], None, FoundVia::Argument);
            self.add_dirs(&source.dirs.shared, &FoundVia::Argument, None);
        } else {
            self.add_file(place.to_owned(), &FoundVia::Argument, None);
        }
    }

    /// `neighbours` are the CUDA libraries of the process, beside which their kin are likely to be.
    pub(super) fn gather(
        &mut self,
        own_path: Option<&Path>,
        root: Option<&Path>,
        neighbours: &[Member],
    ) -> Result<()> {
        let (cx, product) = (self.cx, self.library.product);
        if let Some(path) = own_path {
            self.pin = Some(format!("the path {} that the program set", path.display()));
            self.add_place(path);
            return Ok(());
        }
        let major = neighbours.iter().find_map(|member| member.major);
        for source in sources::named(cx, self.library.name, Some(product), Slot::Shared, major)? {
            self.add_dirs(&source.dirs.shared, &source.via, None);
            if let Some(setting) = source.binding {
                self.pin = Some(format!("{}={}", setting.name, setting.value));
                return Ok(());
            }
        }
        if product.origin == Origin::Driver {
            let path = system_loader::driver_library(cx, self.library, &mut self.rejections);
            self.found.extend(
                path.map(|path| Member::of(cx, self.library, path, FoundVia::SystemLoader, None)),
            );
            return Ok(());
        }

        let named = match root {
            Some(root) if !root.is_dir() => {
                return Err(Error::new(
                    ErrorKind::BadSetting,
                    format!(
                        "the root {} that the program set is not a directory",
                        root.display()
                    ),
                ));
            }
            Some(root) => {
                self.add_place(root);
                Some(discovery::named_in_code(cx, root).unwrap_or_default())
            }
            None => discovery::bound_without_running(cx).transpose()?,
        };
        if named.is_some() && product.origin == Origin::Toolkit {
            let variable = || {
                variables::binding(cx)
                    .first()
                    .map(|setting| format!("{}={}", setting.name, setting.value))
            };
            self.pin = root
                .map(|root| format!("the root {} that the program set", root.display()))
                .or_else(variable);
        }
        let installations = named.unwrap_or_else(|| discovery::usual_without_running(cx));
        for installation in &installations {
            self.add_dirs(
                &installation.dirs.shared,
                &installation.via,
                Some(installation),
            );
        }
        if self.pin.is_none() {
            self.add_unpinned(&installations, neighbours);
        }
        Ok(())
    }

    fn add_unpinned(&mut self, installations: &[Installation], neighbours: &[Member]) {
        let (cx, product) = (self.cx, self.library.product);
        let system = system_loader::fixed_dirs(cx);
        let mut dirs = [system_loader::path_dirs(cx), program_dirs()].concat();
        for neighbour in neighbours {
            paths::push_new(
                &mut dirs,
                paths::dir_of(&paths::resolved(&neighbour.path)).to_owned(),
            );
        }
        // The system's directories are too large to list while the loader's cache knows them.
        dirs.retain(|dir| !system.contains(dir));
        self.add_dirs(&dirs, &FoundVia::SystemLoader, None);
        for path in system_loader::cached_files(cx, self.library.stem) {
            self.add_file(path, &FoundVia::SystemLoader, None);
        }
        if product.origin == Origin::AddOn {
            for toolkit in installations.iter().map(Some).chain([None]) {
                for source in sources::beyond(cx, toolkit, Some(product), Slot::Shared) {
                    if source.via != FoundVia::Distribution {
                        self.add_dirs(&source.dirs.shared, &source.via, None);
                    }
                }
            }
        }
        if self.found.is_empty() {
            self.add_dirs(&system, &FoundVia::SystemLoader, None);
        }
    }
}

/// Where the loader looks for this program's own libraries: its run paths, or on Windows its directory.
fn program_dirs() -> Vec<PathBuf> {
    let Ok(program) = std::env::current_exe() else {
        return Vec::new();
    };
    let origin = paths::dir_of(&program);
    if cfg!(windows) {
        return vec![origin.to_owned()];
    }
    let list = object::elf::dynamic(&program)
        .run_paths
        .join(":")
        .replace("${ORIGIN}", "$ORIGIN");
    let expand = |entry: &str| {
        entry.strip_prefix("$ORIGIN").map_or_else(
            || entry.into(),
            |rest| origin.join(rest.trim_start_matches('/')),
        )
    };
    list.split(':')
        .map(expand)
        .filter(|dir| dir.is_absolute())
        .collect()
}
