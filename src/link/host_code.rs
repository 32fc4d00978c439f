//! The lines that follow a library of the crate's own CUDA code.

use super::closure::Linkage;
use super::lines::{self, Extras};
use super::{cxx, resolve, system};
use crate::cargo::linked::Form;
use crate::cargo::{Batch, Build};
use crate::catalog;
use crate::error::Result;
use crate::sys;
use crate::toolchain::HostCompiler;

/// What a library of kernels needs.
pub(crate) struct KernelNeeds<'a> {
    /// The compiler of its host code, if any was compiled.
    pub host: Option<&'a HostCompiler>,
    /// `None` links no runtime.
    pub cudart: Option<Linkage>,
}

/// Emits `own`, the lines of a library of kernels, and then those of all that it needs.
pub(crate) fn after_kernels(build: &Build, needs: KernelNeeds, own: Batch) -> Result<()> {
    if build.cx.is_for_docs() {
        return Ok(());
    }
    let mut requests = Vec::new();
    if let Some(linkage) = needs.cudart {
        requests.push((catalog::library("cudart")?, linkage));
    }
    let closure = resolve::from_names(build, &requests)?;
    let mut extras = Extras {
        has_host_code: true,
        ..Extras::default()
    };
    if let Some(host) = needs.host {
        extras.cxx_dir = cxx::replacement_dir(build, host)?;
    }
    let rest = lines::stage(build, &closure, extras)?;
    build.cargo.emit(own);
    build.cargo.emit(rest);
    Ok(())
}

/// Links the runtime and the C++ library, for CUDA code that another tool compiles with this host
/// compiler.
pub(crate) fn link_after_host_code(build: &Build, host: &HostCompiler) -> Result<()> {
    let needs = KernelNeeds {
        host: Some(host),
        cudart: Some(Linkage::Default),
    };
    after_kernels(build, needs, Batch::default())?;
    repeat_runtime_last(build);
    Ok(())
}

/// The other tool names its library after our lines. Dependents get it from the rlib, which comes
/// first anyway, but in the package's own programs GNU ld would have passed the runtime by then.
fn repeat_runtime_last(build: &Build) {
    let Some(runtime) = sys::lock(&build.linked).runtime else {
        return;
    };
    if build.cx.target.is_windows() {
        return;
    }
    let cudart = match runtime.form {
        Form::Static => "cudart_static",
        Form::Shared => "cudart",
    };
    let mut names = vec![cudart.to_owned()];
    for library in system::libraries(&build.cx) {
        // `CXXSTDLIB` may give a kind, as in `static=stdc++`, which only rustc understands.
        if !library.contains('=') {
            names.push(library);
        }
    }
    names.push("c".to_owned());
    let mut batch = Batch::default();
    for name in names {
        batch.push("rustc-link-arg", &format!("-l{name}"));
    }
    build.cargo.emit(batch);
}
