//! 64-bit little-endian ELF, which is what every CUDA platform on Linux uses.

use std::path::Path;

use super::{Reader, integer, string_at};
use crate::target::{Cpu, Os, Platform};

pub(crate) const MACHINES: [(Cpu, u64); 3] =
    [(Cpu::X86_64, 62), (Cpu::Aarch64, 183), (Cpu::Ppc64le, 21)];
pub(crate) const SHT_SYMTAB: u64 = 2;
pub(crate) const SHT_DYNAMIC: u64 = 6;
pub(crate) const SHT_DYNSYM: u64 = 11;
pub(crate) const DT_SONAME: u64 = 14;
pub(crate) const STB_GLOBAL: u64 = 1;
const STB_WEAK: u64 = 2;
const DT_NEEDED: u64 = 1;
const DT_RPATH: u64 = 15;
const DT_RUNPATH: u64 = 29;

pub(super) fn platform(head: &[u8]) -> Option<Platform> {
    let machine = integer(head, 18, 2)?;
    let cpu = MACHINES
        .iter()
        .find(|(_, number)| *number == machine)
        .map_or(Cpu::Other, |(cpu, _)| *cpu);
    Some(Platform { cpu, os: Os::Linux })
}

/// The first section of this type, and the string table that it refers to.
fn section_with_strings(reader: &Reader, wanted: u64) -> Option<(Vec<u8>, Vec<u8>)> {
    let head = reader
        .bytes(0, 64)
        .filter(|head| head.starts_with(b"\x7fELF\x02\x01"))?;
    let headers = reader.bytes(integer(&head, 40, 8)?, integer(&head, 60, 2)? * 64)?;
    let content = |header: &[u8]| reader.bytes(integer(header, 24, 8)?, integer(header, 32, 8)?);
    let section = headers
        .chunks(64)
        .find(|header| integer(header, 4, 4) == Some(wanted))?;
    let strings = headers.chunks(64).nth(integer(section, 40, 4)? as usize)?;
    Some((content(section)?, content(strings)?))
}

fn definitions(reader: &Reader, table: u64, bindings: &[u64]) -> Option<Vec<String>> {
    let (symbols, strings) = section_with_strings(reader, table)?;
    let mut names = Vec::new();
    for symbol in symbols.chunks(24) {
        if bindings.contains(&(integer(symbol, 4, 1)? >> 4)) && integer(symbol, 6, 2)? != 0 {
            names.push(string_at(&strings, integer(symbol, 0, 4)?)?);
        }
    }
    Some(names)
}

pub(super) fn exports(reader: &Reader) -> Option<Vec<String>> {
    definitions(reader, SHT_DYNSYM, &[STB_GLOBAL, STB_WEAK])
}

#[cfg(feature = "kernels")]
pub(super) fn strong_definitions(reader: &Reader) -> Option<Vec<String>> {
    definitions(reader, SHT_SYMTAB, &[STB_GLOBAL])
}

/// What a file tells the system's loader.
#[derive(Default)]
pub(crate) struct Dynamic {
    pub soname: Option<String>,
    pub needed: Vec<String>,
    pub run_paths: Vec<String>,
}

/// Reads the dynamic section. A file that has none, such as a DLL, says nothing.
pub(crate) fn dynamic(path: &Path) -> Dynamic {
    let mut dynamic = Dynamic::default();
    let section = Reader::open(path)
        .ok()
        .and_then(|reader| section_with_strings(&reader, SHT_DYNAMIC));
    let (entries, strings) = section.unwrap_or_default();
    for entry in entries.chunks(16) {
        let text = || string_at(&strings, integer(entry, 8, 8)?);
        match integer(entry, 0, 8) {
            Some(DT_SONAME) => dynamic.soname = text(),
            Some(DT_NEEDED) => dynamic.needed.extend(text()),
            Some(DT_RPATH | DT_RUNPATH) => dynamic.run_paths.extend(text()),
            _ => {}
        }
    }
    dynamic
}
