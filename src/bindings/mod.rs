//! A bindgen builder that is set up for this toolkit.

mod callbacks;
mod driver_api;
mod typedefs;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use bindgen::{BindgenError, Builder, EnumVariation};
pub use driver_api::DriverApi;

use crate::cargo::Build;
use crate::catalog;
use crate::error::{Error, ErrorKind, Result};
use crate::sys::{self, files, paths};
use crate::toolchain::headers;

/// How the names of CUDA's headers start, for directories that they share with the C library's.
const CUDA_FILE_NAMES: &str = "(cu|nv|npp|nccl|libmathdx|crt/|driver_|vector_|surface_|texture_|library_types|device_|builtin_types|channel_descriptor)";

const SEPARATOR: &str = if cfg!(windows) { r"[/\\]+" } else { "/" };

/// A regular expression for the files in a directory whose names match `names`. bindgen tries it on every item with an
/// unoptimised engine, so it is kept as plain as it can be.
fn files_in(dir: &Path, names: &str) -> Result<String> {
    let escape = |character: char| match character {
        _ if std::path::is_separator(character) => SEPARATOR.to_owned(),
        _ if character.is_ascii_punctuation() => format!(r"\x{:02x}", character as u32),
        _ => character.to_string(),
    };
    Ok(paths::text(dir)?.chars().map(escape).collect::<String>() + SEPARATOR + names)
}

fn needs_clang(what: &str, why: &str) -> Error {
    Error::new(ErrorKind::NotFound, format!("bindgen needs {what}")).note(why.trim()).help(
        "sudo apt install libclang-dev (Fedora: clang-devel; conda: libclang and clang; Windows: winget install LLVM.LLVM)",
    )
}

impl From<BindgenError> for Error {
    fn from(cause: BindgenError) -> Self {
        let text = cause.to_string();
        if ["stddef.h", "stdarg.h", "limits.h", "stdlib.h", "stdint.h"]
            .iter()
            .any(|name| text.contains(&format!("'{name}' file not found")))
        {
            return needs_clang(
                "clang's own headers, such as stddef.h, and the target's C library headers",
                &text,
            );
        }
        let error = Self::new(
            ErrorKind::CompilerFailed,
            "bindgen could not generate the bindings",
        )
        .note(text.trim());
        match catalog::product_missed_in(&text) {
            Some(product) => error.help(format!(
                "add {:?} to the names that `bindgen` is given",
                product.name
            )),
            None => error,
        }
    }
}

/// Without it bindgen would panic.
fn ensure_libclang() -> Result<()> {
    if clang_sys::is_loaded() {
        return Ok(());
    }
    clang_sys::load().map_err(|why| {
        needs_clang("libclang, which was not found", &why)
            .help("or set LIBCLANG_PATH to its directory")
    })
}

/// A [`bindgen::Builder`] for the named [header sets](catalog::header_sets). Add your header and generate.
///
/// - Only items from the toolkit, the named add-ons and your own package are generated.
/// - Enums are newtypes with constants, so a value from a newer library is no undefined behaviour.
/// - A function that a macro sends to a versioned symbol, as `cuMemAlloc` to `cuMemAlloc_v2`, has the macro's name.
/// - Comments are plain text, and never become doctests.
/// - The script reruns when one of your own headers changes.
///
pub(crate) fn builder(
    build: &Arc<Build>,
    header_sets: &[String],
    _imports: &[(String, String)],
) -> Result<Builder> {
    let (mut builder, cuda_dirs) = bindgen_without_allowlist(build, header_sets)?;
    let is_covered = |dir: &PathBuf| {
        cuda_dirs
            .iter()
            .any(|outer| dir != outer && dir.starts_with(outer) && !headers::is_system_dir(outer))
    };
    for dir in cuda_dirs.iter().filter(|dir| !is_covered(dir)) {
        let start = if headers::is_system_dir(dir) {
            CUDA_FILE_NAMES
        } else {
            ""
        };
        builder = builder.allowlist_file(files_in(dir, &format!("{start}[ -~]*"))?);
    }
    for dir in ["CARGO_MANIFEST_DIR", "OUT_DIR"]
        .iter()
        .filter_map(|name| build.cx.undeclared(name))
    {
        builder = builder.allowlist_file(files_in(Path::new(&dir), ".*")?);
    }
    let any_relative_path = r"[^/\\][^:].*";
    Ok(builder.allowlist_file(any_relative_path))
}

/// Also gives the directories of CUDA's headers.
fn bindgen_without_allowlist(
    build: &Arc<Build>,
    header_sets: &[String],
) -> Result<(Builder, Vec<PathBuf>)> {
    let mut dirs = Vec::new();
    for name in header_sets {
        let product = catalog::header_set(name)?;
        if product.name == "cudart" && build.version().major >= 10 {
            build
                .finder()
                .header_dir(&catalog::products::CRT)
                .map_err(|error| error.note("the runtime's headers include it"))?;
        }
        paths::push_new(&mut dirs, build.finder().header_dir(product)?.path);
    }
    // An add-on may lie in a directory that holds another toolkit's headers too, so it comes last.
    dirs.retain(|dir| !build.include_dirs().contains(dir));
    let mut searched = headers::dirs_for_compiler(build);
    searched.extend(barriers(build, &dirs)?);
    searched.extend(
        dirs.iter()
            .filter(|dir| !headers::is_system_dir(dir))
            .cloned(),
    );
    dirs.extend_from_slice(build.include_dirs());

    ensure_libclang()?;
    let mut builder = Builder::default()
        .clang_arg(format!("--target={}", build.cx.target.triple))
        .default_enum_style(EnumVariation::NewType {
            is_bitfield: false,
            is_global: false,
        })
        .derive_default(true)
        .parse_callbacks(Box::new(callbacks::Presets::new(
            build.clone(),
            dirs.clone(),
        )));
    for dir in searched {
        builder = builder.clang_arg(format!("-I{}", paths::text(&dir)?));
    }
    Ok((builder, dirs))
}

/// A directory of headers that fail, one for each that the toolkit lacks and that clang would find elsewhere.
fn barriers(build: &Build, add_on_dirs: &[PathBuf]) -> Result<Option<PathBuf>> {
    let mut elsewhere: Vec<PathBuf> = headers::SEARCH_VARIABLES
        .iter()
        .flat_map(|name| headers::dirs_in_variable(build, name))
        .collect();
    elsewhere.extend(["usr/local/include", "usr/include"].map(|dir| build.cx.system_path(dir)));
    elsewhere.extend_from_slice(add_on_dirs);
    let holds = |dirs: &[PathBuf], header: &str| dirs.iter().any(|dir| dir.join(header).is_file());
    let mut barriers = Vec::new();
    for (header, product) in headers::markers() {
        if holds(&elsewhere, header) && !holds(build.include_dirs(), header) {
            // With a variable that names its place, the product is found, and its directory comes after this one.
            barriers.extend(
                build
                    .finder()
                    .header_dir(product)
                    .err()
                    .map(|error| (header, error.to_string())),
            );
        }
    }
    if barriers.is_empty() {
        return Ok(None);
    }
    let dir = build.cargo.work_dir(&format!(
        "missing-{}",
        sys::short_hash(&format!("{barriers:?}"))
    ))?;
    for (header, report) in barriers {
        files::create_dir(paths::dir_of(&dir.join(header)))?;
        files::write(
            &dir.join(header),
            format!("#error {:?}\n", report.replace("\n ", ";")).as_bytes(),
        )?;
    }
    Ok(Some(dir))
}
