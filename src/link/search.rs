//! From what a crate asks for to every library that it needs, in link order.

use std::path::Path;

use super::closure::{Closure, Entry, File, Linkage, RuntimeRequest, linkage_setting};
use super::{checks, rpath, shipping};
use crate::cargo::Build;
use crate::catalog::{self, LibraryInfo, Origin};
use crate::error::{ErrorKind, Result};
use crate::object;
#[cfg(feature = "cc")]
use crate::parts::Located;
use crate::parts::{guard, needs};
use crate::sys::paths;

pub(super) fn from_names(
    build: &Build,
    requests: &[(&'static LibraryInfo, Linkage)],
) -> Result<Closure> {
    let mut search = Search::new(build)?;
    for (library, linkage) in requests.iter().rev() {
        search.add_named(library, *linkage)?;
    }
    Ok(search.finish())
}

/// An archive does not say what it needs. One that the catalogue does not know gets the runtime.
pub(super) fn from_archive(build: &Build, path: &Path) -> Result<Closure> {
    let name = paths::name_of(path);
    let has_this_name = |stem: &String| build.cx.target.archive_name(stem) == name;
    let library = catalog::LIBRARIES
        .iter()
        .find(|library| library.archives().iter().any(has_this_name));
    let path = path.to_owned();
    let mut search = Search::new(build)?;
    match library {
        Some(library) if library.name == "cudart" => search.add_named(library, Linkage::Static)?,
        _ => search.add_archive(File { library, path })?,
    }
    Ok(search.finish())
}

pub(super) fn from_shared(build: &Build, path: &Path) -> Result<Closure> {
    let library = needs::library_of_file(paths::name_of(path));
    let path = path.to_owned();
    let mut search = Search::new(build)?;
    match library {
        Some(library) if library.name == "cudart" || library.product.origin == Origin::Driver => {
            search.add_named(library, Linkage::Shared)?;
        }
        _ => search.add_shared(File { library, path })?,
    }
    Ok(search.finish())
}

#[cfg(feature = "cc")]
pub(super) fn from_kernels(
    build: &Build,
    cudadevrt: Option<&Located>,
    cudart: Option<Linkage>,
) -> Result<Closure> {
    let mut search = Search::new(build)?;
    if let Some(linkage) = cudart {
        search.add_named(catalog::library("cudart")?, linkage)?;
    }
    if let Some(found) = cudadevrt {
        let file = File::of(catalog::library("cudadevrt")?, found);
        search.closure.entries.push(Entry::Archive(file));
    }
    Ok(search.finish())
}

/// A depth-first search, which adds each library after all that it needs.
struct Search<'a> {
    build: &'a Build,
    /// What [`Linkage::Default`] means for a library that has both forms.
    default: Linkage,
    closure: Closure,
    visited: Vec<(&'static str, Linkage)>,
}

impl<'a> Search<'a> {
    fn new(build: &'a Build) -> Result<Self> {
        checks::c_library_fits(&build.cx)?;
        let closure = Closure {
            entries: Vec::new(),
            runtime: RuntimeRequest {
                linkage: Linkage::Default,
                is_imported: false,
            },
            opened_by_add_ons: Vec::new(),
        };
        Ok(Self {
            build,
            default: linkage_setting(&build.cx)?.unwrap_or(Linkage::Shared),
            closure,
            visited: Vec::new(),
        })
    }

    fn finish(mut self) -> Closure {
        self.closure.entries.reverse();
        // A shared library may need one that is also linked statically. The program's own calls get the first of the two.
        let is_also_static = |entry: &Entry| match entry {
            Entry::Shared(File {
                library: Some(library),
                ..
            }) => self.visited.contains(&(library.name, Linkage::Static)),
            _ => false,
        };
        self.closure.entries.sort_by_key(is_also_static);
        self.closure
    }

    fn add_named(&mut self, library: &'static LibraryInfo, linkage: Linkage) -> Result<()> {
        if library.name == "cudart"
            && matches!(
                self.closure.runtime.linkage,
                Linkage::Default | Linkage::StaticWherePossible
            )
        {
            self.closure.runtime.linkage = linkage;
        }
        self.add(library, linkage)?;
        if library.name == "nvJitLink" {
            let finder = self.build.finder();
            let is_static = self.visited.contains(&(library.name, Linkage::Static));
            let found = if is_static {
                finder.archive(library)?
            } else {
                finder.shared(library)?
            };
            guard::jit_linker_fits_toolkit(finder, &found)?;
        }
        Ok(())
    }

    /// Whether this is the first time that the library is wanted in this form.
    fn visit(&mut self, library: &'static LibraryInfo, linkage: Linkage) -> bool {
        let is_new = !self.visited.contains(&(library.name, linkage));
        if is_new {
            self.visited.push((library.name, linkage));
        }
        is_new
    }

    fn add(&mut self, library: &'static LibraryInfo, linkage: Linkage) -> Result<()> {
        if library.name == "cudart" {
            if self.visit(library, Linkage::Default) {
                self.closure.entries.push(Entry::Runtime);
            }
            return Ok(());
        }
        let finder = self.build.finder();
        let library = shipping::under_installed_name(finder, library)?;
        let has_archive = library.has_archive_for(&self.build.cx.target);
        let linkage = match linkage {
            Linkage::Static | Linkage::Shared => linkage,
            _ if !library.shared => Linkage::Static,
            _ if !has_archive => Linkage::Shared,
            Linkage::Default => self.default,
            Linkage::StaticWherePossible => return self.add_static_where_possible(library),
        };
        if !self.visit(library, linkage) {
            return Ok(());
        }
        if linkage == Linkage::Static {
            self.add_archive(self.find_archive(library)?)
        } else if library.product.origin == Origin::Driver {
            self.closure.entries.push(Entry::Driver(library));
            Ok(())
        } else {
            self.add_shared(File::of(library, &finder.shared(library)?))
        }
    }

    fn add_static_where_possible(&mut self, library: &'static LibraryInfo) -> Result<()> {
        let (entry_count, visited_count) = (self.closure.entries.len(), self.visited.len());
        match self.add(library, Linkage::Static) {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::Incompatible) => {
                self.closure.entries.truncate(entry_count);
                self.visited.truncate(visited_count);
                let note = format!(
                    "the static form cannot be linked either: {}",
                    error.summary()
                );
                self.add(library, Linkage::Shared)
                    .map_err(|error| error.note(note))
            }
            result => result,
        }
    }

    fn find_archive(&self, library: &'static LibraryInfo) -> Result<File> {
        let finder = self.build.finder();
        // Before CUDA 13, cuFFT has a build without the callbacks that need a device link.
        if library.name == "cufft" {
            let plain = catalog::library("cufft_nocallback")?;
            if let Ok(found) = finder.quietly().archive(plain) {
                return Ok(File::of(plain, &found));
            }
        }
        Ok(File::of(library, &finder.archive(library)?))
    }

    fn add_archive(&mut self, file: File) -> Result<()> {
        checks::msvc_runtime_fits(&self.build.cx, &file.path)?;
        let names = match file.library {
            Some(library) => library.archive.unwrap_or_default(),
            None => &["cudart"],
        };
        for name in names.iter().rev() {
            let library = catalog::library(name)?;
            if library.name != "culibos" || !self.does_without(library, &file) {
                self.add_needed(library, Linkage::Static, &file)?;
            }
        }
        self.closure.entries.push(Entry::Archive(file));
        Ok(())
    }

    /// From CUDA 13 on, culibos is a package of its own, and some archives no longer call it.
    fn does_without(&self, culibos: &'static LibraryInfo, archive: &File) -> bool {
        self.build.version().major >= 13
            && self.build.finder().quietly().archive(culibos).is_err()
            && object::refers_to(&archive.path, culibos.name) == Some(false)
    }

    fn add_shared(&mut self, file: File) -> Result<()> {
        if let Some(library) = file.library {
            self.add_opened(library, &file)?;
        }
        for library in needs::imported_by(&file.path).into_iter().rev() {
            self.closure.runtime.is_imported |= library.name == "cudart";
            self.add_needed(library, Linkage::Shared, &file)?;
        }
        self.closure.entries.push(Entry::Shared(file));
        Ok(())
    }

    /// An add-on lies apart from the toolkit, so a run path may have to bring in what it opens; see [`rpath`].
    fn add_opened(&mut self, library: &LibraryInfo, user: &File) -> Result<()> {
        for (opened, found) in rpath::opened_from_toolkit(self.build, library) {
            if !self
                .closure
                .opened_by_add_ons
                .iter()
                .any(|file| file.is(opened.name))
            {
                self.closure
                    .opened_by_add_ons
                    .push(File::of(opened, &found));
            }
            self.add_needed(opened, Linkage::Shared, user)?;
        }
        Ok(())
    }

    /// The catalogue lists the needs of all versions and targets; this one may not have them all.
    fn add_needed(
        &mut self,
        library: &'static LibraryInfo,
        linkage: Linkage,
        user: &File,
    ) -> Result<()> {
        let Err(error) = self.add(library, linkage) else {
            return Ok(());
        };
        if error.kind() == ErrorKind::NotAvailable {
            return Ok(());
        }
        let user = match user.library {
            Some(known) => known.name,
            None => paths::name_of(&user.path),
        };
        Err(error.note(format!("{user} needs {}", library.name)))
    }
}
