//! The names that this crate knows, which are NVIDIA's own short names. They are compared without regard to case.
//!
//! ```
//! assert!(cuda_build::catalog::dynamic_libs().any(|name| name == "cublasLt"));
//! ```

mod libraries;
mod products;

pub(crate) use libraries::{LIBRARIES, Library};
pub(crate) use products::{Origin, PRODUCTS, Product};

use crate::error::{Error, ErrorKind, Result};
use crate::text;

/// Each program, with the product that ships it.
const BINARIES: &[(&str, &str)] = &[
    ("nvcc", "nvcc"),
    ("ptxas", "nvcc"),
    ("nvlink", "nvcc"),
    ("fatbinary", "nvcc"),
    ("bin2c", "nvcc"),
    ("cicc", "nvvm"),
    ("cuobjdump", "cuobjdump"),
    ("nvdisasm", "nvdisasm"),
    ("nvprune", "nvprune"),
    ("cuda-gdb", "gdb"),
    ("cuda-gdbserver", "gdb"),
    ("compute-sanitizer", "sanitizer"),
    ("nvprof", "nvprof"),
    ("nsys", "nsight-systems"),
    ("nsight-sys", "nsight-systems"),
    ("ncu", "nsight-compute"),
    ("nsight-compute", "nsight-compute"),
];

const BITCODE: &[(&str, &str)] = &[
    ("device", "nvvm"),
    ("nccl_device", "nccl"),
    ("nvshmem_device", "nvshmem"),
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

pub(crate) fn unknown(kind: &str, name: &str, known: &[&str]) -> Error {
    let error = Error::new(
        ErrorKind::UnknownName,
        format!("{name:?} is not a known CUDA {kind}"),
    );
    match text::nearest(name.trim(), known) {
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

pub(crate) fn library(name: &str) -> Result<&'static Library> {
    Ok(&LIBRARIES[library_index(name)?])
}

/// A product by the exact name that our own tables use.
pub(crate) fn product(name: &str) -> &'static Product {
    PRODUCTS
        .iter()
        .find(|product| product.name == name)
        .unwrap_or(&PRODUCTS[0])
}

pub(crate) fn header_set(name: &str) -> Result<&'static Product> {
    PRODUCTS
        .iter()
        .find(|product| product.name.eq_ignore_ascii_case(name.trim()))
        .or_else(|| library(name).ok().map(Library::product))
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
    table: &[(&'static str, &str)],
    kind: &str,
    name: &str,
) -> Result<(&'static str, &'static Product)> {
    match table
        .iter()
        .find(|(known, _)| known.eq_ignore_ascii_case(name.trim()))
    {
        Some((known, owner)) => Ok((known, product(owner))),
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
        for (_, owner) in BINARIES.iter().chain(BITCODE) {
            assert_eq!(product(owner).name, *owner);
        }
        for (index, entry) in LIBRARIES.iter().enumerate() {
            assert_eq!(entry.product().name, entry.product);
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
