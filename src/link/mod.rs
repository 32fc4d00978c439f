//! Cargo's link directives.
//!
//! No directory of the toolkit is ever put on the linker's path, where it could replace another crate's library. Each
//! file is linked into one directory under `OUT_DIR` instead, which `cargo run` and `cargo test` also hand to the loader.

pub(crate) mod closure;
mod stage;
mod stand_in;

use std::path::PathBuf;

use closure::{Closure, Form, Linkage};
use stage::Stage;
#[cfg(feature = "kernels")]
pub(crate) use stage::system_libraries;

use crate::cargo::{self, Batch};
use crate::catalog::{self, LIBRARIES, Origin};
use crate::discovery::FoundVia;
use crate::environment::Context;
use crate::error::Result;
use crate::toolkit::{self, Toolkit};
use crate::{files, guard, locate, text};

impl Toolkit {
    /// Links libraries and all that they need. `CUDA_BUILD_LINK` picks `static` or `dynamic` for those that have both
    /// forms; unset, `cudart` is static and the rest are shared. The driver's libraries link with no driver installed.
    pub fn link(&self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Result<()> {
        self.link_as(&text::owned(names), Linkage::Default, false)
    }

    /// Links static libraries and all that they need.
    pub fn link_static(&self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Result<()> {
        self.link_as(&text::owned(names), Linkage::Static, false)
    }

    /// Links shared libraries and all that they need.
    pub fn link_dynamic(&self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Result<()> {
        self.link_as(&text::owned(names), Linkage::Shared, false)
    }

    /// Like [`link_static`](Self::link_static), but keeps every object of the named archives. Only one crate of a
    /// program can ask this for a library.
    pub fn link_whole_archive(&self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Result<()> {
        self.link_as(&text::owned(names), Linkage::Static, true)
    }

    fn link_as(&self, names: &[String], linkage: Linkage, whole: bool) -> Result<()> {
        self.cx().cargo.emit(self.link_lines(names, linkage, whole)?);
        Ok(())
    }

    pub(crate) fn link_lines(&self, names: &[String], linkage: Linkage, whole: bool) -> Result<Batch> {
        let (cx, mut named) = (self.cx(), Vec::new());
        for name in names {
            named.push(catalog::library(name)?);
        }
        // `cudart_static` says how it wants to be linked.
        let all_static = !names.is_empty() && names.iter().all(|name| text::matches("*_static", name.trim()));
        let linkage = if all_static && linkage == Linkage::Default { Linkage::Static } else { linkage };
        let entries = Closure::of(self, &named, linkage)?;

        let identity = format!("CUDA {} at {}", self.version(), self.0.installation.prefix.real.display());
        let mut stage = Stage::new(cx, &identity)?;
        for entry in &entries {
            let is_named = named.iter().any(|library| library.name == entry.library.name);
            if let Form::Archive(found) | Form::Shared(found) = &entry.form
                && is_named
                && entry.library.name == "nvJitLink"
            {
                guard::jit_linker_fits_toolkit(self.finder(), found)?;
            }
            match &entry.form {
                Form::Archive(archive) => stage.archive(archive.path(), whole && is_named)?,
                Form::Shared(shared) => stage.shared(self.finder(), entry.library, shared.path())?,
                Form::Driver => stage.driver(self.finder(), entry.library)?,
            }
        }
        if entries.iter().any(|entry| matches!(entry.form, Form::Archive(_))) {
            stage.system_libraries();
        }
        let batch = stage.finish_with_marker(&identity)?;
        if let Some(cudart) = entries.iter().find(|entry| entry.library.name == "cudart") {
            self.0.static_cudart.get_or_init(|| matches!(cudart.form, Form::Archive(_)));
        }
        Ok(batch)
    }

    /// Makes this package's programs find the toolkit's shared libraries, and its add-ons, outside `cargo run`.
    ///
    /// Call it from the build script of the final binary: Cargo does not pass it on to dependents. Windows has no such
    /// paths, so there it does nothing.
    pub fn emit_rpath(&self) -> Result<()> {
        if self.cx().target.is_windows() {
            return Ok(());
        }
        let mut dirs: Vec<PathBuf> = Vec::new();
        for library in LIBRARIES.iter().filter(|library| library.shared && library.product().origin != Origin::Driver) {
            if let Ok(found) = self.finder().quietly().shared(library)
                && found.via != FoundVia::Distribution
            {
                files::push_new(&mut dirs, files::dir_of(found.path()).to_owned());
            }
        }
        let mut batch = Batch::default();
        if !dirs.is_empty() {
            // The older kind of path also serves the libraries' own look-ups, which NVRTC from wheels depends on.
            batch.push("rustc-link-arg", "-Wl,--disable-new-dtags");
        }
        for dir in dirs.chunks(1) {
            let dir = toolkit::joined(dir)?;
            if dir.contains(',') {
                batch.push("rustc-link-arg", "-Xlinker");
                batch.push("rustc-link-arg", &format!("-rpath={dir}"));
            } else {
                batch.push("rustc-link-arg", &format!("-Wl,-rpath,{dir}"));
            }
        }
        self.cx().cargo.emit(batch);
        Ok(())
    }
}

/// Links the driver that this machine has, for when there is no toolkit.
pub(crate) fn installed_driver(cx: &Context) -> Result<()> {
    let library = catalog::library("cuda")?;
    let driver = locate::driver(cx, library)?;
    let mut stage = Stage::new(cx, cargo::path_text(driver.path())?)?;
    stage.installed_driver(library, driver.path())?;
    cx.cargo.emit(stage.finish());
    Ok(())
}
