//! The two files that linking needs and no toolkit ships. Writing them here needs no compiler for the target.

use super::elf::{self, DT_SONAME, SHT_DYNAMIC, SHT_DYNSYM, SHT_SYMTAB, STB_GLOBAL};
use super::{archive, pe};
use crate::target::{Cpu, Os, Platform};

pub(crate) const EMPTY_ARCHIVE: &[u8] = archive::MAGIC;

const SHT_PROGBITS: u64 = 1;
const SHT_STRTAB: u64 = 3;
const SHT_GROUP: u64 = 17;

/// Appends little-endian integers, each given with its size.
fn put(bytes: &mut Vec<u8>, fields: &[(u64, usize)]) {
    for (value, size) in fields {
        bytes.extend_from_slice(&value.to_le_bytes()[..*size]);
    }
}

fn add_string(table: &mut Vec<u8>, text: &str) -> u64 {
    let offset = table.len() as u64;
    table.extend_from_slice(text.as_bytes());
    table.push(0);
    offset
}

fn machine(table: &[(Cpu, u64)], cpu: Cpu) -> u64 {
    table.iter().find(|(known, _)| *known == cpu).map_or(0, |(_, number)| *number)
}

#[derive(Default)]
struct Section {
    name: &'static str,
    kind: u64,
    flags: u64,
    link: u64,
    info: u64,
    entry_size: u64,
    data: Vec<u8>,
}

/// Lays out an ELF file. The sections get the indexes from 1 on.
fn elf_file(cpu: Cpu, file_type: u64, mut sections: Vec<Section>) -> Vec<u8> {
    sections.push(Section { name: ".shstrtab", kind: SHT_STRTAB, ..Section::default() });
    let count = sections.len() as u64;
    let (mut names, mut body, mut headers) = (vec![0], vec![0; 64], vec![0; 64]);
    for section in &sections {
        let name = add_string(&mut names, section.name);
        let data = if section.name == ".shstrtab" { &names } else { &section.data };
        put(&mut headers, &[(name, 4), (section.kind, 4), (section.flags, 8), (0, 8), (body.len() as u64, 8)]);
        put(
            &mut headers,
            &[(data.len() as u64, 8), (section.link, 4), (section.info, 4), (8, 8), (section.entry_size, 8)],
        );
        body.extend_from_slice(data);
        body.resize(body.len().next_multiple_of(8), 0);
    }
    let abi_flags = if cpu == Cpu::Ppc64le { 2 } else { 0 };
    let mut head = b"\x7fELF\x02\x01\x01\0\0\0\0\0\0\0\0\0".to_vec();
    put(
        &mut head,
        &[(file_type, 2), (machine(&elf::MACHINES, cpu), 2), (1, 4), (0, 8), (0, 8), (body.len() as u64, 8)],
    );
    put(&mut head, &[(abi_flags, 4), (64, 2), (0, 2), (0, 2), (64, 2), (count + 1, 2), (count, 2)]);
    body[..64].copy_from_slice(&head);
    body.extend(headers);
    body
}

/// A shared library that exports `functions` to a linker. It has no segments, so no loader can ever load it.
pub(crate) fn shared_stub(cpu: Cpu, soname: &str, functions: &[String]) -> Vec<u8> {
    const ET_DYN: u64 = 3;
    const STT_FUNC: u64 = 2;
    let (mut strings, mut symbols, mut dynamic) = (vec![0], vec![0; 24], Vec::new());
    for (index, name) in functions.iter().enumerate() {
        let name = add_string(&mut strings, name);
        put(&mut symbols, &[(name, 4), (STB_GLOBAL << 4 | STT_FUNC, 1), (0, 1), (4, 2), (4 * index as u64, 8), (4, 8)]);
    }
    put(&mut dynamic, &[(DT_SONAME, 8), (add_string(&mut strings, soname), 8), (0, 8), (0, 8)]);
    let code = vec![0; 4 * functions.len()];
    let sections = vec![
        Section { name: ".dynstr", kind: SHT_STRTAB, flags: 2, data: strings, ..Section::default() },
        Section { name: ".dynsym", kind: SHT_DYNSYM, flags: 2, link: 1, info: 1, entry_size: 24, data: symbols },
        Section { name: ".dynamic", kind: SHT_DYNAMIC, flags: 3, link: 1, info: 0, entry_size: 16, data: dynamic },
        Section { name: ".text", kind: SHT_PROGBITS, flags: 6, data: code, ..Section::default() },
    ];
    elf_file(cpu, ET_DYN, sections)
}

/// An archive that links beside others with the same `value`, and makes the linker print `key` beside any other.
/// `unique` must differ between the archives of one link.
pub(crate) fn exclusive_marker(platform: Platform, key: &str, value: &str, unique: &str) -> Vec<u8> {
    let (object, symbol) = match platform.os {
        Os::Windows => (coff_marker(platform.cpu, key, value, unique), unique),
        _ => (elf_marker(platform.cpu, key, value), key),
    };
    let member = |name: &str, data: &[u8]| {
        let mut member = format!("{name:<16}{:<12}{:<6}{:<6}{:<8}{:<10}`\n", 0, 0, 0, 644, data.len()).into_bytes();
        member.extend_from_slice(data);
        member.resize(member.len().next_multiple_of(2), b'\n');
        member
    };
    let object_offset = (archive::MAGIC.len() + 60 + 8 + symbol.len() + 1).next_multiple_of(2) as u32;
    let index = [&1_u32.to_be_bytes(), &object_offset.to_be_bytes(), symbol.as_bytes(), &[0]].concat();
    [archive::MAGIC, &member("/", &index), &member("toolkit.o/", &object)].concat()
}

/// Defines the symbol `key` in a COMDAT group named `value`. Linkers keep one of equal groups, and report the symbol as
/// a duplicate if two groups remain. Unlike a linker script's `ASSERT`, this also works with mold.
fn elf_marker(cpu: Cpu, key: &str, value: &str) -> Vec<u8> {
    const ET_REL: u64 = 1;
    const STV_HIDDEN: u64 = 2;
    const SHF_ALLOC_AND_GROUP: u64 = 0x202;
    let (mut strings, mut symbols, mut group) = (vec![0], vec![0; 24], Vec::new());
    put(&mut symbols, &[(add_string(&mut strings, value), 4), (0, 1), (0, 1), (2, 2), (0, 8), (0, 8)]);
    put(
        &mut symbols,
        &[(add_string(&mut strings, key), 4), (STB_GLOBAL << 4, 1), (STV_HIDDEN, 1), (2, 2), (0, 8), (1, 8)],
    );
    put(&mut group, &[(1, 4), (2, 4)]);
    let sections = vec![
        Section { name: ".group", kind: SHT_GROUP, flags: 0, link: 3, info: 1, entry_size: 4, data: group },
        Section {
            name: ".rodata.cuda",
            kind: SHT_PROGBITS,
            flags: SHF_ALLOC_AND_GROUP,
            data: vec![0],
            ..Section::default()
        },
        Section { name: ".symtab", kind: SHT_SYMTAB, flags: 0, link: 4, info: 2, entry_size: 24, data: symbols },
        Section { name: ".strtab", kind: SHT_STRTAB, data: strings, ..Section::default() },
        // Without it, GNU ld makes the stack executable.
        Section { name: ".note.GNU-stack", kind: SHT_PROGBITS, ..Section::default() },
    ];
    elf_file(cpu, ET_REL, sections)
}

/// Holds what `#pragma detect_mismatch` compiles to, and one absolute symbol for the archive's index.
fn coff_marker(cpu: Cpu, key: &str, value: &str, symbol: &str) -> Vec<u8> {
    const LINKER_INFO_REMOVED: u64 = 0x0010_0a00;
    let directive = format!(" /FAILIFMISMATCH:\"{key}={value}\"");
    let size = directive.len() as u64;
    let mut object = Vec::new();
    put(&mut object, &[(machine(&pe::MACHINES, cpu), 2), (1, 2), (0, 4), (60 + size, 4), (1, 4), (0, 4)]);
    object.extend_from_slice(b".drectve");
    put(&mut object, &[(0, 8), (size, 4), (60, 4), (0, 8), (0, 4), (LINKER_INFO_REMOVED, 4)]);
    object.extend_from_slice(directive.as_bytes());
    put(&mut object, &[(0, 4), (4, 4), (0, 4), (0xffff, 2), (0, 2), (2, 1), (0, 1), (5 + symbol.len() as u64, 4)]);
    add_string(&mut object, symbol);
    object
}
