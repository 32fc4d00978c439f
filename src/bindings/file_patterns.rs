//! Regular expressions for bindgen's lists of files: one product's headers, and the crate's own.

use std::path::{Path, PathBuf};

use crate::catalog::{Product, products};
use crate::environment::Context;
use crate::error::Result;
use crate::sys::{files, paths};

const SEPARATOR: &str = if cfg!(windows) { r"[/\\]+" } else { "/+" };

/// How a product's headers start, where that is not with its own name. Products share their include
/// directory.
const HEADER_PREFIXES: &[(&str, &[&str])] = &[
    ("cudart", RUNTIME_HEADERS),
    (
        "cuda",
        &[
            "cuda.h",
            "cudaEGL",
            "cudaGL",
            "cudaD3D",
            "cudaProfiler",
            "cudaTypedefs",
            "cudaVDPAU",
        ],
    ),
    ("cublas", &["cublas", "nvblas"]),
    ("cccl", &["cub/", "cuda/", "nv/", "thrust/"]),
    ("cupti", &["cupti", "generated_", "nvperf"]),
    ("cuxxfilt", &["nv_decode"]),
    ("mathdx", &["libcommondx", "libcu", "libnv"]),
    ("nvfatbin", &["nvFatbin"]),
    ("nvjitlink", &["nvJitLink"]),
    ("nvptxcompiler", &["nvPTXCompiler"]),
    (
        "nvshmem",
        &[
            "nvshmem",
            "bootstrap_device_host/",
            "device_host/",
            "host/",
            "non_abi/",
        ],
    ),
    ("nvtx", &["nvtx", "nvToolsExt"]),
    ("cufftMp", &["cufft", "cudalibxt"]),
    ("cufft", &["cufft", "cudalibxt"]),
    ("tensorrt", &["Nv"]),
];

const RUNTIME_HEADERS: &[&str] = &[
    "builtin_types",
    "channel_descriptor",
    "crt/",
    "cuComplex",
    "cuda_",
    "device_",
    "driver_",
    "library_types",
    "math_",
    "surface_",
    "texture_",
    "vector_",
];

/// The headers whose types all bindings to the runtime have. Those of the others, such as
/// `cuComplex.h` and `cuda_fp16.h`, are there only if that crate included them, so they cannot be
/// imported.
const CORE_RUNTIME_HEADERS: &[&str] = &[
    "cuda_runtime_api.h",
    "device_types.h",
    "driver_types.h",
    "library_types.h",
    "surface_types.h",
    "texture_types.h",
    "vector_types.h",
];

fn literal(text: &str) -> String {
    let parts: Vec<String> = text
        .split(std::path::is_separator)
        .map(regex::escape)
        .collect();
    parts.join(SEPARATOR)
}

/// The files in and below `dir` whose relative path starts with one of the prefixes.
fn starting_with(dir: &Path, prefixes: &[&str]) -> Result<String> {
    let alternatives: Vec<String> = prefixes.iter().copied().map(literal).collect();
    let dir = literal(paths::text(dir)?);
    Ok(format!("{dir}{SEPARATOR}(?:{}).*", alternatives.join("|")))
}

/// A product's headers in one of its include directories.
pub(super) fn of_product(product: &Product, dir: &Path) -> Result<String> {
    let mut prefixes = product.headers.to_vec();
    match HEADER_PREFIXES
        .iter()
        .find(|(name, _)| *name == product.name)
    {
        Some((_, known)) => prefixes.extend_from_slice(known),
        None => prefixes.push(product.name),
    }
    starting_with(dir, &prefixes)
}

/// Those of a product's headers whose items another crate provides.
pub(super) fn of_import(product: &Product, dir: &Path) -> Result<String> {
    if product.name == products::CUDART.name {
        starting_with(dir, CORE_RUNTIME_HEADERS)
    } else {
        of_product(product, dir)
    }
}

/// Adds the files below `dir`, but for those in `excluded`. A regular expression cannot say "not",
/// so a directory that holds an excluded one is described by its other entries.
fn add_tree(dir: &Path, excluded: &[PathBuf], patterns: &mut Vec<String>) -> Result<()> {
    let start = literal(paths::text(dir)?) + SEPARATOR;
    if !excluded.iter().any(|inner| inner.starts_with(dir)) {
        patterns.push(start + ".*");
        return Ok(());
    }
    if excluded.iter().any(|inner| inner == dir) {
        return Ok(());
    }
    let mut alternatives = vec![r"[^/\\]+".to_owned()];
    for name in files::names_in(dir) {
        let entry = dir.join(&name);
        if excluded.iter().any(|inner| inner.starts_with(&entry)) {
            // Nothing in an environment is the crate's own, and it has thousands of entries.
            if !entry.join("pyvenv.cfg").exists() && !entry.join("conda-meta").exists() {
                add_tree(&entry, excluded, patterns)?;
            }
        } else if entry.is_dir() {
            alternatives.push(format!("{}{SEPARATOR}.*", literal(&name)));
        }
    }
    patterns.push(format!("{start}(?:{})", alternatives.join("|")));
    Ok(())
}

/// The crate's own headers. The toolkit may lie inside the package, as a `.venv` does, and is not
/// part of it.
pub(super) fn of_package(cx: &Context, cuda_dirs: &[PathBuf]) -> Result<Vec<String>> {
    let any_relative_path = r"[^/\\][^:].*";
    let mut patterns = vec![any_relative_path.to_owned()];
    for variable in ["CARGO_MANIFEST_DIR", "OUT_DIR"] {
        if let Some(dir) = cx.undeclared(variable) {
            add_tree(Path::new(&dir), cuda_dirs, &mut patterns)?;
        }
    }
    Ok(patterns)
}
