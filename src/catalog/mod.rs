//! The names that this crate knows, which are NVIDIA's own short names. They are compared without regard to case.
//!
//! ```
//! assert!(cuda_build::catalog::dynamic_libs().any(|name| name == "cublasLt"));
//! ```

pub(crate) mod file_names;
mod libraries;
pub(crate) mod products;

pub(crate) use libraries::{LIBRARIES, LibraryInfo};
pub(crate) use products::{Origin, PRODUCTS, Product};

use crate::error::{Error, ErrorKind, Result};

/// Each program, with the product that ships it.
const BINARIES: &[(&str, &Product)] = &[
    ("nvcc", &products::NVCC),
    ("ptxas", &products::NVCC),
    ("nvlink", &products::NVCC),
    ("fatbinary", &products::NVCC),
    ("bin2c", &products::NVCC),
    ("cicc", &products::NVVM),
    ("cuobjdump", &products::CUOBJDUMP),
    ("nvdisasm", &products::NVDISASM),
    ("nvprune", &products::NVPRUNE),
    ("cuda-gdb", &products::GDB),
    ("cuda-gdbserver", &products::GDB),
    ("compute-sanitizer", &products::SANITIZER),
    ("nvprof", &products::NVPROF),
    ("nsys", &products::NSIGHT_SYSTEMS),
    ("nsight-sys", &products::NSIGHT_SYSTEMS),
    ("ncu", &products::NSIGHT_COMPUTE),
    ("nsight-compute", &products::NSIGHT_COMPUTE),
];

const BITCODE: &[(&str, &Product)] = &[
    ("device", &products::NVVM),
    ("nccl_device", &products::NCCL),
    ("nvshmem_device", &products::NVSHMEM),
];

/// The names that [`Toolkit::dynamic_lib`](crate::Toolkit::dynamic_lib) takes.
pub fn dynamic_libs() -> impl Iterator<Item = &'static str> {
    LIBRARIES
        .iter()
        .filter(|library| library.shared)
        .map(|library| library.name)
}

/// The names that [`Toolkit::static_lib`](crate::Toolkit::static_lib) takes. Each may also end in `_static`.
pub fn static_libs() -> impl Iterator<Item = &'static str> {
    LIBRARIES
        .iter()
        .filter(|library| library.archive.is_some())
        .map(|library| library.name)
}

/// The names that [`Toolkit::header_dir`](crate::Toolkit::header_dir) takes, besides those of libraries.
pub fn header_sets() -> impl Iterator<Item = &'static str> {
    PRODUCTS
        .iter()
        .filter(|product| !product.headers.is_empty())
        .map(|product| product.name)
}

/// The names that [`Toolkit::binary`](crate::Toolkit::binary) takes.
pub fn binaries() -> impl Iterator<Item = &'static str> {
    BINARIES.iter().map(|(name, _)| *name)
}

/// The names that [`Toolkit::bitcode`](crate::Toolkit::bitcode) takes.
pub fn bitcode_libs() -> impl Iterator<Item = &'static str> {
    BITCODE.iter().map(|(name, _)| *name)
}

/// The known name that is closest to a mistyped one, if any is close enough to be meant.
fn nearest<'a>(wrong: &str, known: &[&'a str]) -> Option<&'a str> {
    let wrong = wrong.to_ascii_lowercase();
    let mut best: Option<(usize, &str)> = None;
    for name in known {
        // As in rustc, a third of the letters may be wrong.
        let allowed = name.len().div_ceil(3);
        if wrong.len().abs_diff(name.len()) > allowed {
            continue;
        }
        let distance = strsim::osa_distance(&wrong, &name.to_ascii_lowercase());
        if distance <= allowed && best.is_none_or(|(least, _)| distance < least) {
            best = Some((distance, name));
        }
    }
    best.map(|(_, name)| name)
}

pub(crate) fn unknown(kind: &str, name: &str, known: &[&str]) -> Error {
    let error = Error::new(
        ErrorKind::UnknownName,
        format!("{name:?} is not a known CUDA {kind}"),
    );
    match nearest(name.trim(), known) {
        Some(nearest) => error.help(format!("did you mean `{nearest}`?")),
        None => error,
    }
}

fn not_in_catalog(kind: &str, name: &str, known: &[&str]) -> Error {
    unknown(kind, name, known)
        .help("`cuda-build catalog` lists the known names; `find_library` and `find_binary` search for others")
}

/// The position in [`LIBRARIES`] of a library, named by its short name or by its file's.
pub(crate) fn library_index(name: &str) -> Result<usize> {
    let wanted = name.trim();
    let is = |known: &str| known.eq_ignore_ascii_case(wanted);
    LIBRARIES
        .iter()
        .position(|library| is(library.name))
        .or_else(|| {
            LIBRARIES
                .iter()
                .position(|library| is(library.stem) || library.archives().iter().any(|a| is(a)))
        })
        .ok_or_else(|| {
            not_in_catalog(
                "library",
                name,
                &LIBRARIES.iter().map(|known| known.name).collect::<Vec<_>>(),
            )
        })
}

pub(crate) fn library(name: &str) -> Result<&'static LibraryInfo> {
    Ok(&LIBRARIES[library_index(name)?])
}

/// A product, by its own name or by that of one of its libraries.
pub(crate) fn product_named(name: &str) -> Result<&'static Product> {
    header_set(name)
}

pub(crate) fn header_set(name: &str) -> Result<&'static Product> {
    PRODUCTS
        .iter()
        .find(|product| product.name.eq_ignore_ascii_case(name.trim()))
        .or_else(|| library(name).ok().map(|library| library.product))
        .filter(|product| !product.headers.is_empty())
        .ok_or_else(|| not_in_catalog("header set", name, &header_sets().collect::<Vec<_>>()))
}

/// The product of a header that gcc, clang, MSVC or NVRTC says is missing.
#[cfg(any(feature = "bindgen", feature = "kernels"))]
pub(crate) fn product_missed_in(log: &str) -> Option<&'static Product> {
    let forms = [
        " {}: No such file",
        "'{}' file not found",
        "file: '{}'",
        "source file \"{}\"",
    ];
    let is_missed = |header: &&str| {
        forms
            .iter()
            .any(|form| log.contains(&form.replace("{}", header)))
    };
    PRODUCTS
        .iter()
        .find(|product| product.headers.iter().any(is_missed))
}

fn shipped(
    table: &[(&'static str, &'static Product)],
    kind: &str,
    name: &str,
) -> Result<(&'static str, &'static Product)> {
    match table
        .iter()
        .find(|(known, _)| known.eq_ignore_ascii_case(name.trim()))
    {
        Some((known, owner)) => Ok((known, owner)),
        None => Err(not_in_catalog(
            kind,
            name,
            &table.iter().map(|(known, _)| *known).collect::<Vec<_>>(),
        )),
    }
}

pub(crate) fn binary(name: &str) -> Result<(&'static str, &'static Product)> {
    shipped(BINARIES, "program", name)
}

pub(crate) fn bitcode(name: &str) -> Result<(&'static str, &'static Product)> {
    shipped(BITCODE, "bitcode library", name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tables_refer_only_to_their_own_rows() {
        for (index, entry) in LIBRARIES.iter().enumerate() {
            assert_eq!(library_index(&entry.name.to_uppercase()).unwrap(), index);
            assert!(
                entry.needs.iter().all(|name| library(name).unwrap().shared),
                "{}",
                entry.name
            );
            assert!(
                entry
                    .archive
                    .unwrap_or_default()
                    .iter()
                    .all(|name| library(name).unwrap().archive.is_some())
            );
        }
    }
}
