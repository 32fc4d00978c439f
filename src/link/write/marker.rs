//! The archive that makes a link fail if it meets one for another toolkit.

use super::{
    SHF_ALLOC, SHT_PROGBITS, Section, Symbol, add_string, archive_of, group_object, machine, put,
};
use crate::object::pe;
use crate::target::{Cpu, Os, Platform};

/// An archive that links beside others with the same `value`, and makes the linker print `key` beside any other.
/// `unique` must differ between the archives of one link.
pub(crate) fn exclusive_marker(
    platform: Platform,
    key: &str,
    value: &str,
    unique: &str,
) -> Vec<u8> {
    let (object, symbol) = match platform.os {
        Os::Windows => (coff_marker(platform.cpu, key, value, unique), unique),
        _ => (elf_marker(platform.cpu, key, value), key),
    };
    archive_of(&[("toolkit.o", object)], symbol)
}

/// Defines the symbol `key` in a COMDAT group named `value`. Linkers keep one of equal groups, and report the symbol as
/// a duplicate if two groups remain. Unlike a linker script's `ASSERT`, this also works with mold.
fn elf_marker(cpu: Cpu, key: &str, value: &str) -> Vec<u8> {
    let byte = Section {
        name: ".rodata.cuda",
        kind: SHT_PROGBITS,
        flags: SHF_ALLOC,
        data: vec![0],
        ..Section::default()
    };
    group_object(cpu, value, vec![byte], &[Symbol::Global(key, 2)])
}

/// Holds what `#pragma detect_mismatch` compiles to, and one absolute symbol for the archive's index.
fn coff_marker(cpu: Cpu, key: &str, value: &str, symbol: &str) -> Vec<u8> {
    const LINKER_INFO_REMOVED: u64 = 0x0010_0a00;
    let directive = format!(" /FAILIFMISMATCH:\"{key}={value}\"");
    let size = directive.len() as u64;
    let mut object = Vec::new();
    put(
        &mut object,
        &[
            (machine(&pe::MACHINES, cpu), 2),
            (1, 2),
            (0, 4),
            (60 + size, 4),
            (1, 4),
            (0, 4),
        ],
    );
    object.extend_from_slice(b".drectve");
    put(
        &mut object,
        &[
            (0, 8),
            (size, 4),
            (60, 4),
            (0, 8),
            (0, 4),
            (LINKER_INFO_REMOVED, 4),
        ],
    );
    object.extend_from_slice(directive.as_bytes());
    put(
        &mut object,
        &[
            (0, 4),
            (4, 4),
            (0, 4),
            (0xffff, 2),
            (0, 2),
            (2, 1),
            (0, 1),
            (5 + symbol.len() as u64, 4),
        ],
    );
    add_string(&mut object, symbol);
    object
}
