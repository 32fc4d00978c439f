//! The small files that linking needs and no toolkit ships. Writing them here needs no compiler for the target.

mod constructors;
mod marker;

pub(crate) use constructors::constructor_runner;
pub(crate) use marker::exclusive_marker;

use crate::object::archive;
use crate::object::elf::{self, DT_SONAME, SHT_DYNAMIC, SHT_DYNSYM, SHT_SYMTAB, STB_GLOBAL};
use crate::target::Cpu;

pub(crate) const EMPTY_ARCHIVE: &[u8] = archive::MAGIC;

const SHT_PROGBITS: u64 = 1;
const SHT_STRTAB: u64 = 3;
const SHT_GROUP: u64 = 17;
const SHF_WRITE: u64 = 1;
const SHF_ALLOC: u64 = 2;
const SHF_EXECUTE: u64 = 4;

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
    table
        .iter()
        .find(|(known, _)| *known == cpu)
        .map_or(0, |(_, number)| *number)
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
    sections.push(Section {
        name: ".shstrtab",
        kind: SHT_STRTAB,
        ..Section::default()
    });
    let count = sections.len() as u64;
    let (mut names, mut body, mut headers) = (vec![0], vec![0; 64], vec![0; 64]);
    for section in &sections {
        let name = add_string(&mut names, section.name);
        let data = if section.name == ".shstrtab" {
            &names
        } else {
            &section.data
        };
        put(
            &mut headers,
            &[
                (name, 4),
                (section.kind, 4),
                (section.flags, 8),
                (0, 8),
                (body.len() as u64, 8),
            ],
        );
        put(
            &mut headers,
            &[
                (data.len() as u64, 8),
                (section.link, 4),
                (section.info, 4),
                (8, 8),
                (section.entry_size, 8),
            ],
        );
        body.extend_from_slice(data);
        body.resize(body.len().next_multiple_of(8), 0);
    }
    let abi_flags = if cpu == Cpu::Ppc64le { 2 } else { 0 };
    let mut head = b"\x7fELF\x02\x01\x01\0\0\0\0\0\0\0\0\0".to_vec();
    put(
        &mut head,
        &[
            (file_type, 2),
            (machine(&elf::MACHINES, cpu), 2),
            (1, 4),
            (0, 8),
            (0, 8),
            (body.len() as u64, 8),
        ],
    );
    put(
        &mut head,
        &[
            (abi_flags, 4),
            (64, 2),
            (0, 2),
            (0, 2),
            (64, 2),
            (count + 1, 2),
            (count, 2),
        ],
    );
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
        put(
            &mut symbols,
            &[
                (name, 4),
                (STB_GLOBAL << 4 | STT_FUNC, 1),
                (0, 1),
                (4, 2),
                (4 * index as u64, 8),
                (4, 8),
            ],
        );
    }
    put(
        &mut dynamic,
        &[
            (DT_SONAME, 8),
            (add_string(&mut strings, soname), 8),
            (0, 8),
            (0, 8),
        ],
    );
    let code = vec![0; 4 * functions.len()];
    let sections = vec![
        Section {
            name: ".dynstr",
            kind: SHT_STRTAB,
            flags: SHF_ALLOC,
            data: strings,
            ..Section::default()
        },
        Section {
            name: ".dynsym",
            kind: SHT_DYNSYM,
            flags: SHF_ALLOC,
            link: 1,
            info: 1,
            entry_size: 24,
            data: symbols,
        },
        Section {
            name: ".dynamic",
            kind: SHT_DYNAMIC,
            flags: SHF_ALLOC | SHF_WRITE,
            link: 1,
            info: 0,
            entry_size: 16,
            data: dynamic,
        },
        Section {
            name: ".text",
            kind: SHT_PROGBITS,
            flags: SHF_ALLOC | SHF_EXECUTE,
            data: code,
            ..Section::default()
        },
    ];
    elf_file(cpu, ET_DYN, sections)
}

/// A name, and the index of the section that starts with it; 0 if another object defines it.
enum Symbol<'a> {
    Local(&'a str, u64),
    Global(&'a str, u64),
}

/// An object whose sections form one COMDAT group. They get the indexes from 2 on. The symbol `group` stands at the start
/// of the first and gets the index 1; `symbols` follow it, and the local ones must come first.
fn group_object(cpu: Cpu, group: &str, mut sections: Vec<Section>, symbols: &[Symbol]) -> Vec<u8> {
    const ET_REL: u64 = 1;
    const GRP_COMDAT: u64 = 1;
    const SHF_GROUP: u64 = 0x200;
    const STV_HIDDEN: u64 = 2;
    let (mut strings, mut table, mut members, mut first_global) =
        (vec![0], vec![0; 24], Vec::new(), 1);
    for symbol in [Symbol::Local(group, 2)].iter().chain(symbols) {
        let (name, section, binding, visibility) = match *symbol {
            Symbol::Local(name, section) => (name, section, 0, 0),
            Symbol::Global(name, section) => (name, section, STB_GLOBAL, STV_HIDDEN),
        };
        first_global += u64::from(binding == 0);
        put(
            &mut table,
            &[
                (add_string(&mut strings, name), 4),
                (binding << 4, 1),
                (visibility, 1),
                (section, 2),
                (0, 8),
                (0, 8),
            ],
        );
    }
    let table_index = sections.len() as u64 + 2;
    put(&mut members, &[(GRP_COMDAT, 4)]);
    for (index, section) in (2..).zip(&mut sections) {
        put(&mut members, &[(index, 4)]);
        section.flags |= SHF_GROUP;
        // Only relocations have entries, and they refer to the symbols.
        section.link = if section.entry_size > 0 {
            table_index
        } else {
            0
        };
    }
    sections.insert(
        0,
        Section {
            name: ".group",
            kind: SHT_GROUP,
            flags: 0,
            link: table_index,
            info: 1,
            entry_size: 4,
            data: members,
        },
    );
    sections.push(Section {
        name: ".symtab",
        kind: SHT_SYMTAB,
        flags: 0,
        link: table_index + 1,
        info: first_global,
        entry_size: 24,
        data: table,
    });
    sections.push(Section {
        name: ".strtab",
        kind: SHT_STRTAB,
        data: strings,
        ..Section::default()
    });
    // Without it, GNU ld makes the stack executable.
    sections.push(Section {
        name: ".note.GNU-stack",
        kind: SHT_PROGBITS,
        ..Section::default()
    });
    elf_file(cpu, ET_REL, sections)
}

/// An archive whose index says that the first object defines `symbol`.
fn archive_of(objects: &[(&str, Vec<u8>)], symbol: &str) -> Vec<u8> {
    let mut bytes = archive::MAGIC.to_vec();
    let first_offset = (bytes.len() + archive::HEADER_SIZE as usize + 8 + symbol.len() + 1)
        .next_multiple_of(2) as u32;
    let index = [
        &1_u32.to_be_bytes(),
        &first_offset.to_be_bytes(),
        symbol.as_bytes(),
        &[0],
    ]
    .concat();
    for (name, data) in [("", index)].iter().chain(objects) {
        let header = format!(
            "{:<16}{:<12}{:<6}{:<6}{:<8}{:<10}`\n",
            format!("{name}/"),
            0,
            0,
            0,
            644,
            data.len()
        );
        bytes.extend_from_slice(header.as_bytes());
        bytes.extend_from_slice(data);
        bytes.resize(bytes.len().next_multiple_of(2), b'\n');
    }
    bytes
}
