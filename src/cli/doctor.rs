//! Gathers the doctor's report as JSON, from which the text is made too.

use std::path::Path;

use serde_json::{Map, Value, json};

use crate::catalog::{self, LIBRARIES, Origin};
use crate::environment::Context;
use crate::parts::guard;
use crate::toolchain::host;
use crate::{
    Config, Error, ErrorKind, Installation, Located, Nvrtc, Result, Toolkit, compat, discovery,
    runtime, version,
};

fn path(path: &Path) -> Value {
    path.to_string_lossy().into()
}

pub(super) fn problem(error: &Error) -> Value {
    json!({ "kind": format!("{:?}", error.kind()), "summary": error.summary(), "notes": error.notes(), "fixes": error.fixes() })
}

pub(super) fn installation(found: &Installation) -> Value {
    json!({
        "root": path(found.root()),
        "version": found.version().map(ToString::to_string),
        "layout": found.layout(),
        "found_via": found.found_via().to_string(),
        "has_headers": found.has_headers(),
        "has_compiler": found.has_compiler(),
        "reason": found.rank_reason(),
    })
}

pub(super) fn warnings(toolkit: &Toolkit) -> Vec<String> {
    toolkit
        .directives()
        .iter()
        .filter_map(|line| line.strip_prefix("cargo:warning="))
        .map(str::to_owned)
        .collect()
}

fn nvrtc(snapshot: &Nvrtc) -> Value {
    json!({
        "available": snapshot.available,
        "diagnostic": snapshot.diagnostic,
        "library_name": snapshot.library_name,
        "version": snapshot.version.as_ref().map(ToString::to_string),
        "ptx": snapshot.ptx,
        "cubin": snapshot.cubin,
        "lto_ir": snapshot.lto_ir,
        "nvvm": snapshot.nvvm,
        "name_expressions": snapshot.name_expressions,
    })
}

#[derive(Default)]
struct Findings {
    problems: Vec<Value>,
    warnings: Vec<String>,
}

impl Findings {
    /// A part that is missing is no problem until a crate asks for it.
    fn note<T>(&mut self, result: Result<T>) -> Option<T> {
        let is_problem =
            |error: &&Error| !matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotAvailable);
        let found = result.as_ref().err().filter(is_problem).map(problem);
        self.problems.extend(found.filter(|found| {
            self.problems
                .iter()
                .all(|known| known["summary"] != found["summary"])
        }));
        result.ok()
    }

    /// The search is repeated only for a real problem, to find its remedy.
    fn parts<'a>(
        &mut self,
        toolkit: &Toolkit,
        names: impl Iterator<Item = &'a str>,
        find: impl Fn(crate::parts::Finder, &str) -> Result<Located>,
    ) -> Value {
        let mut parts = Map::new();
        for name in names {
            let found =
                find(toolkit.build.finder().quietly(), name).or_else(|error| match error.kind() {
                    ErrorKind::Incompatible => find(toolkit.build.finder(), name),
                    _ => Err(error),
                });
            if let Some(found) = self.note(found) {
                parts.insert(
                    name.to_owned(),
                    json!({ "path": path(found.path()), "version": found.version().map(ToString::to_string) }),
                );
            }
        }
        parts.into()
    }

    fn examine_parts(&mut self, toolkit: &Toolkit) -> Value {
        let shared = LIBRARIES
            .iter()
            .filter(|library| library.shared && library.product.origin != Origin::Driver);
        let quiet = toolkit.build.finder().quietly();
        if let Ok(linker) = catalog::library("nvJitLink").and_then(|library| quiet.shared(library))
        {
            self.note(guard::jit_linker_fits_toolkit(
                toolkit.build.finder(),
                &linker,
            ));
        }
        json!({
            "header": self.parts(toolkit, catalog::header_sets(), |finder, name| finder.header_dir(catalog::header_set(name)?)),
            "dynamic": self.parts(toolkit, shared.map(|library| library.name), |finder, name| finder.shared(catalog::library(name)?)),
            "static": self.parts(toolkit, catalog::static_libs(), |finder, name| finder.archive(catalog::library(name)?)),
            "bitcode": self.parts(toolkit, catalog::bitcode_libs(), |finder, name| finder.bitcode(name, None)),
            "binary": self.parts(toolkit, catalog::binaries(), |finder, name| finder.binary(name)),
        })
    }

    fn examine_compiler(&mut self, toolkit: &Toolkit, report: &mut Value) {
        let Some(nvcc) = toolkit
            .can_compile()
            .then(|| self.note(toolkit.build.compiler()))
            .flatten()
        else {
            return;
        };
        report["nvcc"] = json!({ "path": path(nvcc.path()), "version": nvcc.version().map(ToString::to_string) });
        report["archs"] = json!(toolkit.supported_archs().unwrap_or_default());
        if let Ok(cudadevrt) = catalog::library("cudadevrt")
            .and_then(|library| toolkit.build.finder().quietly().archive(library))
        {
            self.note(guard::device_runtime_fits(
                toolkit.build.finder(),
                &cudadevrt,
            ));
        }
        match host::choose(&toolkit.build, None) {
            Err(missing) if missing.kind() == ErrorKind::NotFound => {
                self.warnings.push(missing.to_string())
            }
            chosen => {
                report["host_compiler"] =
                    json!(self.note(chosen).map(|compiler| compiler.to_string()))
            }
        }
    }
}

pub(super) fn examine(config: &Config, cx: &Context) -> Value {
    let (mut findings, candidates) = (Findings::default(), discovery::all(cx, None));
    let toolkit = config
        .probe()
        .inspect_err(|error| findings.problems.push(problem(error)))
        .ok();
    // A toolkit that fails `--require` is still the one to describe.
    let toolkit = toolkit.or_else(|| {
        config
            .clone()
            .version("*")
            .require_headers(false)
            .probe()
            .ok()
    });
    let chosen = toolkit.as_ref().map(|toolkit| &toolkit.build.installation);
    let others = candidates
        .found
        .iter()
        .filter(|other| chosen.is_none_or(|chosen| chosen.prefix.real != other.prefix.real));
    let gpus = runtime::usable_gpus().unwrap_or_default().iter();
    let driver = runtime::driver_version();
    let mut report = json!({
        "cuda_build": env!("CARGO_PKG_VERSION"),
        "target": cx.target.triple,
        "root": chosen.map(|chosen| path(chosen.root())),
        "version": toolkit.as_ref().map(|toolkit| toolkit.version().to_string()),
        "layout": chosen.map(Installation::layout),
        "found_via": chosen.map(|chosen| chosen.found_via().to_string()),
        "reason": chosen.map(Installation::rank_reason),
        "parts": toolkit.as_ref().map(|toolkit| findings.examine_parts(toolkit)),
        "nvcc": null,
        "archs": [],
        "host_compiler": null,
        "nvrtc": nvrtc(&toolkit.as_ref().map_or_else(runtime::nvrtc, Toolkit::nvrtc)),
        "driver": {
            "cuda_version": driver.as_ref().ok().map(ToString::to_string),
            "path": runtime::load("cuda").ok().map(|driver| path(driver.path())),
            "diagnostic": runtime::usable_gpus().err().map(|why| why.summary().to_owned()),
        },
        "gpus": gpus.map(|gpu| json!({ "name": gpu.name, "capability": gpu.capability })).collect::<Value>(),
        "candidates": others.map(installation).collect::<Value>(),
        "skipped": candidates.skipped,
    });
    if let Some(toolkit) = &toolkit {
        findings.examine_compiler(toolkit, &mut report);
        findings.warnings.extend(warnings(toolkit));
        if let Some(driver) = driver
            .ok()
            .filter(|driver| driver.major < toolkit.version().major && !cx.is_cross())
        {
            let (newest, needed) = (
                version::release(&driver),
                compat::oldest_driver(toolkit.version().major),
            );
            findings.warnings.push(format!(
                "this machine's driver runs up to CUDA {newest}; programs built with this toolkit need driver {needed}"
            ));
        }
    }
    report["usable"] = findings.problems.is_empty().into();
    (report["problems"], report["warnings"]) = (findings.problems.into(), findings.warnings.into());
    report
}
