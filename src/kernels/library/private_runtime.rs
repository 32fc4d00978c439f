//! Gives a library a copy of `cudadevrt` that no other library of the program can see.
//!
//! Every device link defines the same symbol to register `cudadevrt`, and must be called back by a
//! copy of its own. With one shared copy, the program either fails to link or loses the kernels of
//! all libraries but one.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;

use super::coff::Coff;
use super::device_libraries::DEVICE_CODE_SYMBOL;
use super::device_link::DeviceLink;
use crate::cargo::Build;
use crate::environment::Setting;
use crate::error::{Error, ErrorKind, Result};
use crate::kernels::backend;
use crate::object;
use crate::sys::{files, paths, short_hash};
use crate::toolchain::Nvcc;

/// The device link defines a function that starts so for each object, which that object calls.
const REGISTER_SYMBOL: &str = "__cudaRegisterLinkedBinary";

/// A library after its device link.
pub(super) struct Parts<'a> {
    pub name: &'a str,
    pub objects: &'a [PathBuf],
    /// The object that the device link made. New files are written beside it.
    pub linked: &'a Path,
    pub device_link: &'a DeviceLink,
}

/// What private symbols end in, on a target where they are renamed.
pub(super) fn suffix(build: &Build, library: &str) -> Option<String> {
    if !build.cx.target.is_windows() {
        return None;
    }
    let package = ["CARGO_PKG_NAME", "CARGO_PKG_VERSION"].map(|name| build.cx.undeclared(name));
    Some(short_hash(&format!("{package:?} {library}")))
}

/// The objects to pack.
pub(super) fn members(build: &Build, parts: &Parts, stop: &AtomicBool) -> Result<Vec<PathBuf>> {
    match suffix(build, parts.name) {
        Some(suffix) => renamed_copies(parts, &suffix),
        None => Ok(vec![merged_object(build, parts, stop)?]),
    }
}

/// For ELF: all becomes one object, in which what the device link and `cudadevrt` define is local.
fn merged_object(build: &Build, parts: &Parts, stop: &AtomicBool) -> Result<PathBuf> {
    let DeviceLink {
        nvcc,
        libraries,
        cudadevrt,
        ..
    } = parts.device_link;
    let scratch = paths::dir_of(parts.linked);
    let failed = format!("cannot merge the objects of {}", parts.name);

    let merged = scratch.join("merged");
    let mut linker = nvcc.tool(build, &nvcc.host.path);
    linker.args(&nvcc.host.flags);
    linker
        .args(["-fno-lto", "-r", "-nostdlib", "-o"])
        .arg(&merged);
    linker.args(parts.objects).arg(parts.linked);
    linker.args(libraries).arg(cudadevrt);
    backend::run_tool(build, linker, &failed, &merged, stop)?;

    let mut private = vec![format!("{DEVICE_CODE_SYMBOL}*")];
    for file in [parts.linked, cudadevrt] {
        private.extend(object::strong_definitions(file).ok_or_else(|| unreadable(file))?);
    }
    let list = scratch.join("private");
    files::write(&list, (private.join("\n") + "\n").as_bytes())?;

    let product = scratch.join(format!("{}.o", parts.name));
    let mut objcopy = nvcc.tool(build, &objcopy_path(build, nvcc)?);
    objcopy.args(["--wildcard", "--localize-symbols"]);
    objcopy.args([&list, &merged, &product]);
    backend::run_tool(build, objcopy, &failed, &product, stop)
        .map_err(|error| error.help("install binutils, or name its objcopy in OBJCOPY"))?;
    Ok(product)
}

pub(super) fn objcopy_setting(build: &Build) -> Option<Setting> {
    build.cx.setting("OBJCOPY")
}

fn objcopy_path(build: &Build, nvcc: &Nvcc) -> Result<PathBuf> {
    if let Some(setting) = objcopy_setting(build) {
        return Ok(setting.value.into());
    }
    nvcc.host.binary_tool(build, "objcopy")
}

/// For COFF, where no linker merges objects: the symbols get names that only this library has.
fn renamed_copies(parts: &Parts, suffix: &str) -> Result<Vec<PathBuf>> {
    let scratch = paths::dir_of(parts.linked);
    let mut copies = Vec::new();
    let mut write_copy = |object: Coff, names: &HashSet<String>, file_name: &str| {
        let copy = scratch.join(format!("{}-{file_name}", copies.len()));
        copies.push(copy.clone());
        files::write(&copy, &object.with_suffix(names, suffix))
    };

    let cudadevrt = &parts.device_link.cudadevrt;
    let mut runtime = Vec::new();
    for member in object::archive_members(cudadevrt).ok_or_else(|| unreadable(cudadevrt))? {
        runtime.push(Coff::parse(member).ok_or_else(|| unreadable(cudadevrt))?);
    }
    // Those of other libraries' objects keep their names, as those objects are not ours to change.
    let mut for_device_link = HashSet::new();
    let mut of_runtime = HashSet::new();
    for member in &runtime {
        for_device_link.extend(registration_symbols(member));
        of_runtime.extend(registration_symbols(member));
        of_runtime.extend(member.defined_names().map(str::to_owned));
    }
    for member in runtime {
        write_copy(member, &of_runtime, "cudadevrt.o")?;
    }

    for path in parts.objects {
        let object = read_coff(path)?;
        let names: HashSet<String> = registration_symbols(&object).collect();
        write_copy(object, &names, paths::name_of(path))?;
        for_device_link.extend(names);
    }
    write_copy(read_coff(parts.linked)?, &for_device_link, "dlink.o")?;
    Ok(copies)
}

/// The symbols that tie an object to the device link.
fn registration_symbols(object: &Coff) -> impl Iterator<Item = String> {
    let ties =
        |name: &&str| name.starts_with(DEVICE_CODE_SYMBOL) || name.starts_with(REGISTER_SYMBOL);
    object.names().filter(ties).map(str::to_owned)
}

fn read_coff(path: &Path) -> Result<Coff> {
    let bytes = fs::read(path).map_err(|cause| Error::io("read", path, &cause))?;
    Coff::parse(bytes).ok_or_else(|| unreadable(path))
}

fn unreadable(file: &Path) -> Error {
    let summary = format!("{} holds no object code for this target", file.display());
    Error::new(ErrorKind::CompilerFailed, summary)
}
