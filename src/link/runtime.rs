//! Chooses the one form of the CUDA runtime that all calls of a script get.

use super::closure::{self, Linkage, RuntimeRequest};
use crate::cargo::Build;
use crate::cargo::linked::{Form, Runtime};
use crate::catalog;
use crate::error::{Error, ErrorKind, Result};

pub(super) fn choose(
    build: &Build,
    request: RuntimeRequest,
    earlier: Option<Runtime>,
) -> Result<Runtime> {
    match request.linkage {
        Linkage::Static => return asked_for(Form::Static, earlier),
        Linkage::Shared => return asked_for(Form::Shared, earlier),
        Linkage::Default | Linkage::StaticWherePossible => {}
    }
    let form = match earlier {
        Some(earlier) if earlier.was_asked_for => return Ok(earlier),
        _ if request.is_imported => Form::Shared,
        Some(earlier) => earlier.form,
        None => first_choice(build, request.linkage)?,
    };
    Ok(Runtime {
        form,
        was_asked_for: false,
    })
}

fn asked_for(form: Form, earlier: Option<Runtime>) -> Result<Runtime> {
    if earlier.is_some_and(|earlier| earlier.was_asked_for && earlier.form != form) {
        return Err(both_forms());
    }
    Ok(Runtime {
        form,
        was_asked_for: true,
    })
}

fn both_forms() -> Error {
    let summary = "this build script asks for both the static and the shared CUDA runtime";
    Error::new(ErrorKind::BadSetting, summary)
        .note("a program has one runtime")
        .help("name its form in one call only; `link` and kernels follow that call by default")
}

fn first_choice(build: &Build, linkage: Linkage) -> Result<Form> {
    let cudart = catalog::library("cudart")?;
    let finder = build.finder().quietly();
    let has_only_shared = || finder.archive(cudart).is_err() && finder.shared(cudart).is_ok();
    let is_static = if !cudart.has_archive_for(&build.cx.target) {
        false
    } else if linkage == Linkage::StaticWherePossible {
        !has_only_shared()
    } else if let Some(setting) = closure::linkage_setting(&build.cx)? {
        setting == Linkage::Static
    } else {
        // The CUDA 11 wheels have only the shared one. Later, a missing archive is a gap to report.
        build.version().major >= 12 || !has_only_shared()
    };
    Ok(if is_static {
        Form::Static
    } else {
        Form::Shared
    })
}
