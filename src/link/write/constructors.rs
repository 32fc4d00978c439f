//! Runs the constructors that lld leaves out.
//!
//! NVIDIA's static compiler libraries for x86-64 list their constructors in `.ctors`. Other linkers move those to
//! `.init_array`. lld, which is Rust's default, does not, and today's C runtimes never read `.ctors`. The program then
//! links and starts, and NVRTC fails on every source.

use super::{
    SHF_ALLOC, SHF_EXECUTE, SHF_WRITE, SHT_PROGBITS, Section, Symbol, archive_of, group_object, put,
};
use crate::target::Cpu;

const SHT_RELA: u64 = 4;
const SHT_INIT_ARRAY: u64 = 14;
const R_X86_64_64: u64 = 1;
const R_X86_64_PC32: u64 = 2;

const FIRST: &str = "cuda_build_first_constructor";

/// Calls each pointer from the list's end down to its start.
const WALK: [&[u8]; 10] = [
    &[0x53],                         //       push rbx
    &[0x48, 0x8d, 0x1d, 0, 0, 0, 0], //       lea  rbx, [end]
    &[0x48, 0x8d, 0x05, 0, 0, 0, 0], // next: lea  rax, [start]
    &[0x48, 0x39, 0xc3],             //       cmp  rbx, rax
    &[0x76, 0x08],                   //       jbe  done
    &[0x48, 0x83, 0xeb, 0x08],       //       sub  rbx, 8
    &[0xff, 0x13],                   //       call [rbx]
    &[0xeb, 0xec],                   //       jmp  next
    &[0x5b],                         // done: pop  rbx
    &[0xc3],                         //       ret
];

/// Each entry is an offset, the index of a symbol, a kind and an addend.
fn relocations(name: &'static str, of_section: u64, entries: &[(u64, u64, u64, i64)]) -> Section {
    let mut data = Vec::new();
    for &(offset, symbol, kind, addend) in entries {
        put(
            &mut data,
            &[
                (offset, 8),
                (kind, 4),
                (symbol, 4),
                (addend.cast_unsigned(), 8),
            ],
        );
    }
    Section {
        name,
        kind: SHT_RELA,
        info: of_section,
        entry_size: 24,
        data,
        ..Section::default()
    }
}

/// An archive of two objects, whose names make lld put their empty `.ctors` at the two ends of all others. With any
/// other linker nothing lies between them. Several copies in one link fold into one.
pub(crate) fn constructor_runner() -> Vec<u8> {
    let section = |name, kind, flags, data| Section {
        name,
        kind,
        flags: SHF_ALLOC | flags,
        data,
        ..Section::default()
    };
    let boundary = || section(".ctors", SHT_PROGBITS, SHF_WRITE, Vec::new());
    let start = group_object(
        Cpu::X86_64,
        "cuda_build_ctors_start",
        vec![boundary()],
        &[Symbol::Global(FIRST, 2)],
    );
    let sections = vec![
        boundary(),
        section(
            ".text.cuda_build_ctors",
            SHT_PROGBITS,
            SHF_EXECUTE,
            WALK.concat(),
        ),
        relocations(
            ".rela.text.cuda_build_ctors",
            3,
            &[(4, 1, R_X86_64_PC32, -4), (11, 3, R_X86_64_PC32, -4)],
        ),
        section(".init_array", SHT_INIT_ARRAY, SHF_WRITE, vec![0; 8]),
        relocations(".rela.init_array", 5, &[(0, 2, R_X86_64_64, 0)]),
    ];
    let symbols = [
        Symbol::Local("cuda_build_run_constructors", 3),
        Symbol::Global(FIRST, 0),
    ];
    let end = group_object(Cpu::X86_64, "cuda_build_ctors_end", sections, &symbols);
    archive_of(&[("crtbeginC.o", start), ("crtendC.o", end)], FIRST)
}
