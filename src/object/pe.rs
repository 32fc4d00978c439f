//! Windows' PE32+ images and COFF objects.

use super::{Reader, integer, string_at};
use crate::target::{Cpu, Os, Platform};

pub(crate) const MACHINES: [(Cpu, u64); 3] = [
    (Cpu::X86_64, 0x8664),
    (Cpu::Aarch64, 0xaa64),
    (Cpu::Other, 0x14c),
];

pub(super) fn machine_platform(machine: u64) -> Option<Platform> {
    MACHINES
        .iter()
        .find(|(_, number)| *number == machine)
        .map(|&(cpu, _)| Platform {
            cpu,
            os: Os::Windows,
        })
}

/// The headers from the signature on, with room for the section table.
fn headers(reader: &Reader) -> Option<Vec<u8>> {
    let offset = integer(&reader.bytes(0, 64)?, 0x3c, 4)?;
    reader
        .bytes(offset, 4096)
        .filter(|headers| headers.starts_with(b"PE\0\0"))
}

pub(super) fn platform(reader: &Reader) -> Option<Platform> {
    machine_platform(integer(&headers(reader)?, 4, 2)?)
}

pub(super) fn exports(reader: &Reader) -> Option<Vec<String>> {
    let headers = headers(reader)?;
    let (address, size) = (
        integer(&headers, 24 + 112, 4)?,
        integer(&headers, 24 + 116, 4)?,
    );
    let sections = headers.get(24 + integer(&headers, 20, 2)? as usize..)?;
    let offset = sections
        .chunks(40)
        .take(integer(&headers, 6, 2)? as usize)
        .find_map(|section| {
            let within = address.checked_sub(integer(section, 12, 4)?)?;
            (within < integer(section, 16, 4)?).then_some(integer(section, 20, 4)? + within)
        })?;
    // The directory's range holds its name table and the names too.
    let directory = reader.bytes(offset, size)?;
    let table = integer(&directory, 32, 4)?.checked_sub(address)? as usize;
    let mut names = Vec::new();
    for index in 0..integer(&directory, 24, 4)? as usize {
        names.push(string_at(
            &directory,
            integer(&directory, table + 4 * index, 4)?.checked_sub(address)?,
        )?);
    }
    Some(names)
}
