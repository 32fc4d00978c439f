//! Makes the files that a linker needs and that wheels leave out.

use std::fs;
use std::path::{Path, PathBuf};

use crate::catalog::LibraryInfo;
use crate::environment::Context;
use crate::error::{Error, ErrorKind, Result};
use crate::object;
use crate::parts::Finder;
use crate::sys::{files, paths, process, words};

/// For each driver library: how its functions' names start, the word before them in a declaration, and its headers.
const DECLARATIONS: [(&str, &str, &str, &[&str]); 2] = [
    (
        "cuda",
        "cu",
        "CUDAAPI",
        &["cuda.h", "cudaGL.h", "cudaEGL.h", "cudaVDPAU.h"],
    ),
    ("nvml", "nvml", "DECLDIR", &["nvml.h"]),
];

const PROFILER: [&str; 3] = ["cuProfilerInitialize", "cuProfilerStart", "cuProfilerStop"];

/// Every symbol that a header can make a program refer to: those that it declares, and those that its macros select.
fn symbols_in(header: &str, prefix: &str, marker: &str, symbols: &mut Vec<String>) {
    let is_function = |word: &&str| {
        word.strip_prefix(prefix)
            .is_some_and(|rest| rest.starts_with(char::is_uppercase))
    };
    for after_marker in header.split(marker).skip(1) {
        symbols.extend(
            words::identifiers(after_marker)
                .next()
                .filter(is_function)
                .map(str::to_owned),
        );
    }
    for definition in header.split(&format!("#define {prefix}")).skip(1) {
        let line = definition.lines().next().unwrap_or_default();
        for name in words::identifiers(line).filter(is_function) {
            symbols.push(name.to_owned());
            symbols.extend(
                [("PTDS", "_ptds"), ("PTSZ", "_ptsz")]
                    .iter()
                    .filter(|(m, _)| line.contains(m))
                    .map(|(_, end)| format!("{name}{end}")),
            );
        }
    }
}

/// A stub for one of the driver's libraries, made from the toolkit's headers.
pub(super) fn driver_stub(finder: Finder, library: &'static LibraryInfo) -> Result<Vec<u8>> {
    let declarations = DECLARATIONS.iter().find(|(name, ..)| *name == library.name);
    let (_, prefix, marker, headers) = declarations
        .ok_or_else(|| finder.not_available(&format!("a stub for {}", library.name)))?;
    let dir = finder.header_dir(library.product)?.path;
    // Their header is in a wheel of its own, and bindings that were generated elsewhere name them anyway.
    let mut symbols = words::owned(PROFILER.iter().filter(|name| name.starts_with(prefix)));
    for header in headers
        .iter()
        .filter_map(|header| fs::read(dir.join(header)).ok())
    {
        symbols_in(
            &String::from_utf8_lossy(&header),
            prefix,
            marker,
            &mut symbols,
        );
    }
    symbols.sort();
    symbols.dedup();
    Ok(super::write::shared_stub(
        finder.cx.target.platform.cpu,
        &format!("lib{}.so.1", library.stem),
        &symbols,
    ))
}

/// Has rustc write an import library for a DLL: an rlib with `raw-dylib` imports is one.
pub(super) fn import_library(cx: &Context, dll: &Path, output: &Path) -> Result<()> {
    let failed = |why: String| {
        Error::new(
            ErrorKind::CompilerFailed,
            format!("cannot make an import library for {}", dll.display()),
        )
        .note(why)
    };
    let exports =
        object::exports(dll).ok_or_else(|| failed("its exports cannot be read".to_owned()))?;
    let mut source = format!(
        "#![no_std]\n#[link(name = {:?}, kind = \"raw-dylib\", modifiers = \"+verbatim\")]\nextern \"C\" {{\n",
        paths::name_of(dll)
    );
    for (index, name) in exports.iter().enumerate() {
        source += &format!("#[link_name = {name:?}] pub fn import_{index}();\n");
    }
    let source_path = output.with_extension("rs");
    files::write(&source_path, (source + "}\n").as_bytes())?;
    let _ = fs::remove_file(output);
    let mut rustc = cx.command(
        &cx.undeclared("RUSTC")
            .map_or_else(|| PathBuf::from("rustc"), PathBuf::from),
    );
    rustc
        .args([
            "--crate-type=rlib",
            "--crate-name=imports",
            "--target",
            &cx.target.triple,
            "-o",
        ])
        .args([output, &source_path]);
    match process::ask(rustc, process::PATIENCE) {
        Ok(answer) if answer.succeeded => Ok(()),
        Ok(answer) => Err(failed(answer.text)),
        Err(cause) => Err(failed(format!("rustc does not run: {cause}"))),
    }
}
