//! The same toolkit and compilers, for the `cc` crate.

use std::path::Path;

use super::archs::supported_archs;
use super::host::{self, HostCompiler};
use super::nvcc::{self, Variables};
use super::options::{Options, path_item};
use super::settings::{Output, Settings};
use crate::cargo::Build;
use crate::catalog;
use crate::error::{Error, ErrorKind, Result};
use crate::sys::paths;

/// `cc` runs what one of these variables names, and else the `nvcc` on the `PATH` that we give it.
fn check_nvcc_variables(build: &Build, nvcc: &Path) -> Result<()> {
    let cx = &build.cx;
    let by_role = if cx.host.triple == cx.target.triple {
        "HOST_NVCC"
    } else {
        "TARGET_NVCC"
    };
    let named = cx.suffixed("NVCC").or_else(|| cx.var(by_role));
    let Some(setting) = named.or_else(|| cx.var("NVCC")) else {
        return Ok(());
    };
    let program = cx.which(&setting.value);
    if program.is_some_and(|program| paths::resolved(&program) == paths::resolved(nvcc)) {
        return Ok(());
    }
    let name = &setting.name;
    let summary = format!("the cc crate would run {name}={:?}", setting.value);
    Err(Error::new(ErrorKind::BadSetting, summary)
        .note(format!(
            "it takes the whole value for a path, and the toolkit has {}",
            nvcc.display()
        ))
        .help(format!(
            "unset {name}; give flags in NVCC_APPEND_FLAGS, and the toolkit in CUDA_PATH"
        )))
}

fn flags(build: &Build, host: &HostCompiler, options: &Options) -> Result<Vec<String>> {
    let mut flags = nvcc::host_choice(host)?;
    flags.extend(nvcc::host_needs(build, host));
    flags.push("-Wno-deprecated-gpu-targets".to_owned());
    for arch in options.archs(build, &supported_archs(build)?, Output::Object)? {
        flags.push(arch.gencode());
    }
    if options.is_relocatable() {
        flags.push("-rdc=true".to_owned());
    }
    flags.extend(nvcc::preprocessor_arguments(build, options)?);
    flags.extend(nvcc::passed(host, options, &[]));
    flags.extend(nvcc::keep_arguments(build, options)?);
    // `cc` always runs a device link, and the wheels' `nvcc` cannot find cudadevrt by itself.
    if let Ok(cudadevrt) = build
        .finder()
        .quietly()
        .archive(catalog::library("cudadevrt")?)
    {
        flags.push(format!("-L{}", path_item(paths::dir_of(cudadevrt.path()))?));
    }
    Ok(flags)
}

/// Makes `cc` compile CUDA as we would, and gives the host compiler. The caller links the runtime.
pub(crate) fn configure(build: &Build, cc: &mut cc::Build) -> Result<HostCompiler> {
    let nvcc = build.compiler()?.path();
    check_nvcc_variables(build, nvcc)?;
    host::check_host_code(build)?;
    let options = Options::resolve(build, &Settings::default())?;
    if options.has_lto() {
        let summary = "a variable asks nvcc for LTO, which the cc crate's device link cannot do";
        return Err(Error::new(ErrorKind::BadSetting, summary).help(
            "take `-dlto` and `lto_` codes out of NVCC_PREPEND_FLAGS and NVCC_APPEND_FLAGS",
        ));
    }
    let host = host::select(build, &options)?;
    let flags = flags(build, &host, &options)?;
    let variables = Variables::new(build, &host)?;
    let path = paths::joined(&variables.path_after(build, paths::dir_of(nvcc)))?;
    build.cargo.watch_installed(nvcc)?;
    build.cargo.watch_installed(&host.path)?;
    for file in options.files() {
        build.cargo.watch(file)?;
    }

    // `cc::Build::compiler` is of no use here, as it turns off all that `cc` knows of `nvcc`.
    cc.cuda(true).cudart("none").ccbin(false);
    for (name, value) in variables.changes {
        // `cc` cannot unset a variable, but an empty one says nothing either.
        cc.env(name, value.unwrap_or_default());
    }
    cc.env("PATH", path);
    for flag in flags {
        cc.flag(flag);
    }
    Ok(host)
}
