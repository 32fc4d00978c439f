//! Cargo's link directives.
//!
//! No directory of the toolkit is ever put on the linker's path, where it could replace another crate's library. Each
//! file is linked into one directory under `OUT_DIR` instead, which `cargo run` and `cargo test` also hand to the loader.

pub(crate) mod closure;
mod stage;
mod stand_in;

use std::path::PathBuf;

use closure::{Closure, Entry, Form, Linkage};
use stage::Stage;
#[cfg(feature = "kernels")]
pub(crate) use stage::system_libraries;

use crate::cargo::{self, Batch};
use crate::catalog::{self, LIBRARIES, Library, Origin};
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
    pub fn link_whole_archive(
        &self,
        names: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<()> {
        self.link_as(&text::owned(names), Linkage::Static, true)
    }

    fn link_as(&self, names: &[String], linkage: Linkage, whole: bool) -> Result<()> {
        let mut named = Vec::new();
        for name in names {
            // `cudart_static` says how it wants to be linked.
            let says_static = linkage == Linkage::Default && text::matches("*_static", name.trim());
            named.push((
                catalog::library(name)?,
                if says_static {
                    Linkage::Static
                } else {
                    linkage
                },
            ));
        }
        let entries = Closure::of(self, &named)?;
        let is_named =
            |library: &Library| named.iter().any(|(known, _)| known.name == library.name);
        for entry in entries
            .iter()
            .filter(|entry| entry.library.name == "nvJitLink" && is_named(entry.library))
        {
            if let Form::Archive(linker) | Form::Shared(linker) = &entry.form {
                guard::jit_linker_fits_toolkit(self.finder(), linker)?;
            }
        }
        self.cx()
            .cargo
            .emit(self.lines(&entries, &|library| whole && is_named(library), false)?);
        Ok(())
    }

    /// What must follow a library of kernels.
    #[cfg(feature = "kernels")]
    pub(crate) fn lines_after_kernels(
        &self,
        cudadevrt: Option<crate::Located>,
        cudart: Option<Linkage>,
    ) -> Result<Batch> {
        let (runtime, device_runtime) =
            (catalog::library("cudart")?, catalog::library("cudadevrt")?);
        let mut entries = Vec::from_iter(cudadevrt.map(|found| Entry {
            library: device_runtime,
            form: Form::Archive(found),
        }));
        entries.extend(Closure::of(
            self,
            &Vec::from_iter(cudart.map(|linkage| (runtime, linkage))),
        )?);
        self.lines(&entries, &|_| false, true)
    }

    fn lines(
        &self,
        entries: &[Entry],
        is_whole: &dyn Fn(&Library) -> bool,
        has_own_cpp: bool,
    ) -> Result<Batch> {
        let identity = format!(
            "CUDA {} at {}",
            self.version(),
            self.0.installation.prefix.real.display()
        );
        let mut stage = Stage::new(self.cx(), &identity)?;
        for entry in entries {
            match &entry.form {
                Form::Archive(archive) => stage.archive(archive.path(), is_whole(entry.library))?,
                Form::Shared(shared) => {
                    stage.shared(self.finder(), entry.library, shared.path())?
                }
                Form::Driver => stage.driver(self.finder(), entry.library)?,
            }
        }
        let archives = || {
            entries
                .iter()
                .filter(|entry| matches!(entry.form, Form::Archive(_)))
                .map(|entry| entry.library)
        };
        if has_own_cpp || archives().next().is_some() {
            stage.system_libraries(&mut archives().filter_map(|library| library.system_library));
        }
        if archives().any(|library| library.product != "cudart") {
            stage.constructor_runner()?;
        }
        let batch = stage.finish_with_marker(&identity)?;
        if let Some(cudart) = entries.iter().find(|entry| entry.library.name == "cudart") {
            self.0
                .static_cudart
                .get_or_init(|| matches!(cudart.form, Form::Archive(_)));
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
        for library in LIBRARIES
            .iter()
            .filter(|library| library.shared && library.product().origin != Origin::Driver)
        {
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
