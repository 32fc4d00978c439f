//! From the names that a crate asks for to every library that they need, in link order.

use crate::cargo::Build;
use crate::catalog::{self, LibraryInfo, Origin};
use crate::error::{ErrorKind, Result};
use crate::parts::Located;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Linkage {
    Static,
    Shared,
    /// As `CUDA_BUILD_LINK` says.
    Default,
}

pub(super) enum Form {
    Archive(Located),
    Shared(Located),
    /// Resolved against a stub, as no driver need be installed.
    Driver,
}

pub(super) struct Entry {
    pub library: &'static LibraryInfo,
    pub form: Form,
}

pub(super) struct Closure<'a> {
    build: &'a Build,
    prefers_static: Option<bool>,
    named_cudart: Option<Linkage>,
    /// Each library after all that it needs.
    entries: Vec<Entry>,
    visited: Vec<(&'static str, bool)>,
}

impl<'a> Closure<'a> {
    /// Each library comes before those that it needs, and the named ones keep their order where they can.
    pub(super) fn of(
        build: &'a Build,
        libraries: &[(&'static LibraryInfo, Linkage)],
    ) -> Result<Vec<Entry>> {
        let prefers_static = build.cx.choice(
            "CUDA_BUILD_LINK",
            &["static"],
            &["dynamic", "shared", "dylib"],
        )?;
        let mut closure = Self {
            build,
            prefers_static,
            named_cudart: None,
            entries: Vec::new(),
            visited: Vec::new(),
        };
        // A runtime that is named here is the one that the other libraries get.
        closure.named_cudart = libraries
            .iter()
            .find(|(library, _)| library.name == "cudart")
            .map(|(_, linkage)| *linkage);
        for (library, linkage) in libraries.iter().rev() {
            closure.add(library, *linkage)?;
        }
        closure.entries.reverse();
        Ok(closure.entries)
    }

    fn is_static_by_default(&self, library: &'static LibraryInfo) -> bool {
        if !library.shared || !library.has_archive_for(&self.build.cx.target) {
            return !library.shared;
        }
        if library.name != "cudart" {
            return self.prefers_static == Some(true);
        }
        // One crate never gets two runtimes. The CUDA 11 wheels have only the shared one.
        let finder = self.build.finder().quietly();
        let has_only_shared = || {
            self.build.version().major < 12
                && finder.archive(library).is_err()
                && finder.shared(library).is_ok()
        };
        let linked = crate::sys::lock(&self.build.linked).static_cudart;
        linked
            .or(self.prefers_static)
            .unwrap_or_else(|| !has_only_shared())
    }

    fn add(&mut self, library: &'static LibraryInfo, linkage: Linkage) -> Result<()> {
        let has = |name| {
            catalog::library(name)
                .and_then(|library| self.build.finder().quietly().shared(library))
                .is_ok()
        };
        // CUDA 12.9 moved these functions to a library of another name.
        if library.name == "nvToolsExt" && !has(library.name) && has("nvtx3interop") {
            return self.add(catalog::library("nvtx3interop")?, linkage);
        }
        let is_static = linkage == Linkage::Static
            || (linkage == Linkage::Default && self.is_static_by_default(library));
        if self.visited.contains(&(library.name, is_static)) {
            return Ok(());
        }
        self.visited.push((library.name, is_static));
        let finder = self.build.finder();
        let form = if is_static {
            // The full static cuFFT needs a device link, which only its callbacks are worth.
            let plain_cufft = || {
                finder
                    .quietly()
                    .archive(catalog::library("cufft_nocallback").ok()?)
                    .ok()
            };
            let archive = (library.name == "cufft")
                .then(plain_cufft)
                .flatten()
                .map_or_else(|| finder.archive(library), Ok)?;
            for name in library.archive.unwrap_or_default().iter().rev() {
                let linkage = if *name == "cudart" {
                    self.named_cudart.unwrap_or(Linkage::Default)
                } else {
                    Linkage::Static
                };
                self.add_if_shipped(catalog::library(name)?, linkage, library)?;
            }
            Form::Archive(archive)
        } else if library.product.origin == Origin::Driver {
            Form::Driver
        } else {
            let shared = finder.shared(library)?;
            for (other, is_required) in crate::parts::needs::shared_needs(library, shared.path())
                .into_iter()
                .rev()
            {
                if is_required || finder.quietly().shared(other).is_ok() {
                    self.add_if_shipped(other, Linkage::Shared, library)?;
                }
            }
            Form::Shared(shared)
        };
        self.entries.push(Entry { library, form });
        Ok(())
    }

    /// The catalogue lists the needs of all versions and targets; this one may not have them all.
    fn add_if_shipped(
        &mut self,
        library: &'static LibraryInfo,
        linkage: Linkage,
        user: &LibraryInfo,
    ) -> Result<()> {
        match self.add(library, linkage) {
            Err(error) if error.kind() == ErrorKind::NotAvailable => Ok(()),
            result => {
                result.map_err(|error| error.note(format!("{} needs {}", user.name, library.name)))
            }
        }
    }
}
