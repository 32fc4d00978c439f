//! `ar` archives: static libraries on every platform, and Windows' import libraries.

use super::{Reader, elf, integer, pe};
use crate::target::Platform;

pub(crate) const MAGIC: &[u8] = b"!<arch>\n";

pub(crate) const HEADER_SIZE: u64 = 60;

fn member_size(header: &[u8]) -> Option<u64> {
    std::str::from_utf8(header.get(48..58)?)
        .ok()?
        .trim()
        .parse()
        .ok()
}

/// The first member, if it lists the symbols of the others.
#[cfg(feature = "kernels")]
pub(super) fn index(reader: &Reader) -> Option<Vec<u8>> {
    let head = reader.bytes(0, MAGIC.len() as u64 + HEADER_SIZE)?;
    let header = head
        .strip_prefix(MAGIC)
        .filter(|header| header.starts_with(b"/"))?;
    reader.bytes(head.len() as u64, member_size(header)?)
}

/// Points the reader at the first real member from `next` on, passing over indexes, and advances `next`.
pub(super) fn enter_member(reader: &mut Reader, next: &mut u64) -> Option<()> {
    // An archive has at most two symbol indexes, one for ARM64EC and a name table.
    for _ in 0..5 {
        reader.start = 0;
        let header = reader.bytes(*next, HEADER_SIZE)?;
        let size = member_size(&header)?;
        reader.start = *next + HEADER_SIZE;
        *next = reader.start + size + size % 2;
        if header[0] != b'/' || header[1].is_ascii_digit() {
            return Some(());
        }
    }
    None
}

/// The platform of the first member.
pub(super) fn platform(reader: &mut Reader) -> Option<Platform> {
    enter_member(reader, &mut (MAGIC.len() as u64))?;
    let head = reader.bytes(0, 64)?;
    match head.as_slice() {
        [0x7f, b'E', b'L', b'F', ..] => elf::platform(&head),
        // Import descriptions and big objects put their machine after a signature and a version.
        [0, 0, 0xff, 0xff, ..] => pe::machine_platform(integer(&head, 6, 2)?),
        _ => pe::machine_platform(integer(&head, 0, 2)?),
    }
}
