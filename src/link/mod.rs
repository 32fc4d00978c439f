//! Cargo's link directives.
//!
//! No directory of the toolkit is ever put on the linker's path, where it could replace another crate's library. Each
//! file is linked into one directory under `OUT_DIR` instead, which `cargo run` and `cargo test` also hand to the loader.

pub(crate) mod closure;
mod stage;
mod stand_in;
pub(crate) mod write;

use std::path::PathBuf;

use closure::{Closure, Entry, Form, Linkage};
use stage::Stage;
#[cfg(feature = "kernels")]
pub(crate) use stage::system_libraries;

use crate::cargo::{Batch, Build};
use crate::catalog::{self, LIBRARIES, LibraryInfo, Origin};
use crate::discovery::FoundVia;
use crate::environment::Context;
use crate::error::Result;
use crate::parts::{self, guard};
use crate::sys::{paths, patterns};

pub(crate) fn libraries(build: &Build, names: &[String], linkage: Linkage) -> Result<()> {
    link_as(build, names, linkage, false)
}

pub(crate) fn whole_archives(build: &Build, names: &[String]) -> Result<()> {
    link_as(build, names, Linkage::Static, true)
}

pub(crate) fn static_where_possible(_build: &Build, _names: &[String]) -> Result<()> {
    Err(crate::Error::new(
        crate::ErrorKind::NotAvailable,
        "PLACEHOLDER: not built yet",
    ))
}

pub(crate) fn file(_build: &Build, _library: &parts::Located) -> Result<()> {
    Err(crate::Error::new(
        crate::ErrorKind::NotAvailable,
        "PLACEHOLDER: not built yet",
    ))
}

pub(crate) fn emit_relative_rpath(_build: &Build, _dir: &std::path::Path) -> Result<()> {
    Err(crate::Error::new(
        crate::ErrorKind::NotAvailable,
        "PLACEHOLDER: not built yet",
    ))
}

pub(crate) fn emit_wheel_rpath(_build: &Build, _module_dir: &std::path::Path) -> Result<()> {
    Err(crate::Error::new(
        crate::ErrorKind::NotAvailable,
        "PLACEHOLDER: not built yet",
    ))
}

pub(crate) fn runtime_files(_build: &Build, _names: &[String]) -> Result<Vec<PathBuf>> {
    Err(crate::Error::new(
        crate::ErrorKind::NotAvailable,
        "PLACEHOLDER: not built yet",
    ))
}

pub(crate) fn driver_stub(_build: &Build) -> Result<PathBuf> {
    Err(crate::Error::new(
        crate::ErrorKind::NotAvailable,
        "PLACEHOLDER: not built yet",
    ))
}

fn link_as(build: &Build, names: &[String], linkage: Linkage, whole: bool) -> Result<()> {
    let mut named = Vec::new();
    for name in names {
        // `cudart_static` says how it wants to be linked.
        let says_static = linkage == Linkage::Default && patterns::matches("*_static", name.trim());
        named.push((
            catalog::library(name)?,
            if says_static {
                Linkage::Static
            } else {
                linkage
            },
        ));
    }
    let entries = Closure::of(build, &named)?;
    let is_named =
        |library: &LibraryInfo| named.iter().any(|(known, _)| known.name == library.name);
    for entry in entries
        .iter()
        .filter(|entry| entry.library.name == "nvJitLink" && is_named(entry.library))
    {
        if let Form::Archive(linker) | Form::Shared(linker) = &entry.form {
            guard::jit_linker_fits_toolkit(build.finder(), linker)?;
        }
    }
    build.cargo.emit(lines(
        build,
        &entries,
        &|library| whole && is_named(library),
        false,
    )?);
    Ok(())
}

/// What must follow a library of kernels.
#[cfg(feature = "kernels")]
pub(crate) fn lines_after_kernels(
    build: &Build,
    cudadevrt: Option<parts::Located>,
    cudart: Option<Linkage>,
) -> Result<Batch> {
    let (runtime, device_runtime) = (catalog::library("cudart")?, catalog::library("cudadevrt")?);
    let mut entries = Vec::from_iter(cudadevrt.map(|found| Entry {
        library: device_runtime,
        form: Form::Archive(found),
    }));
    entries.extend(Closure::of(
        build,
        &Vec::from_iter(cudart.map(|linkage| (runtime, linkage))),
    )?);
    lines(build, &entries, &|_| false, true)
}

fn lines(
    build: &Build,
    entries: &[Entry],
    is_whole: &dyn Fn(&LibraryInfo) -> bool,
    has_own_cpp: bool,
) -> Result<Batch> {
    let identity = format!(
        "CUDA {} at {}",
        build.version(),
        build.installation.prefix.real.display()
    );
    let mut stage = Stage::new(&build.cx, &build.cargo, &identity)?;
    for entry in entries {
        match &entry.form {
            Form::Archive(archive) => stage.archive(archive.path(), is_whole(entry.library))?,
            Form::Shared(shared) => stage.shared(build.finder(), entry.library, shared.path())?,
            Form::Driver => stage.driver(build.finder(), entry.library)?,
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
    if archives().any(|library| library.product.name != "cudart") {
        stage.constructor_runner()?;
    }
    let batch = stage.finish_with_marker(&identity)?;
    if let Some(cudart) = entries.iter().find(|entry| entry.library.name == "cudart") {
        crate::sys::lock(&build.linked)
            .static_cudart
            .get_or_insert(matches!(cudart.form, Form::Archive(_)));
    }
    Ok(batch)
}

/// Makes this package's programs find the toolkit's shared libraries, and its add-ons, outside `cargo run`.
///
/// Call it from the build script of the final binary: Cargo does not pass it on to dependents. Windows has no such
/// paths, so there it does nothing.
pub(crate) fn emit_rpath(build: &Build) -> Result<()> {
    if build.cx.target.is_windows() {
        return Ok(());
    }
    let mut dirs: Vec<PathBuf> = Vec::new();
    for library in LIBRARIES
        .iter()
        .filter(|library| library.shared && library.product.origin != Origin::Driver)
    {
        if let Ok(found) = build.finder().quietly().shared(library)
            && found.via != FoundVia::Distribution
        {
            paths::push_new(&mut dirs, paths::dir_of(found.path()).to_owned());
        }
    }
    let mut batch = Batch::default();
    if !dirs.is_empty() {
        // The older kind of path also serves the libraries' own look-ups, which NVRTC from wheels depends on.
        batch.push("rustc-link-arg", "-Wl,--disable-new-dtags");
    }
    for dir in dirs.chunks(1) {
        let dir = paths::joined(dir)?;
        if dir.contains(',') {
            batch.push("rustc-link-arg", "-Xlinker");
            batch.push("rustc-link-arg", &format!("-rpath={dir}"));
        } else {
            batch.push("rustc-link-arg", &format!("-Wl,-rpath,{dir}"));
        }
    }
    build.cargo.emit(batch);
    Ok(())
}

/// Links the driver that this machine has, for when there is no toolkit.
pub(crate) fn installed_driver(cx: &Context, cargo: &crate::cargo::Cargo) -> Result<()> {
    let library = catalog::library("cuda")?;
    let driver = parts::driver(cx, library)?;
    let mut stage = Stage::new(cx, cargo, paths::text(driver.path())?)?;
    stage.installed_driver(library, driver.path())?;
    cargo.emit(stage.finish());
    Ok(())
}
