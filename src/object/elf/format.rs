//! The records and constants of 64-bit little-endian ELF, named as in the System V ABI.

use crate::object::reader::Fields;
use crate::target::Cpu;

/// The magic number, then `ELFCLASS64`, `ELFDATA2LSB` and `EV_CURRENT`.
pub(crate) const IDENT: [u8; 16] = *b"\x7fELF\x02\x01\x01\0\0\0\0\0\0\0\0\0";

pub(crate) const ET_REL: u16 = 1;
pub(crate) const ET_EXEC: u16 = 2;
pub(crate) const ET_DYN: u16 = 3;

pub(crate) const PT_LOAD: u32 = 1;
pub(crate) const PT_DYNAMIC: u32 = 2;
pub(crate) const PT_INTERP: u32 = 3;

pub(crate) const SHN_UNDEF: u16 = 0;

pub(crate) const SHT_PROGBITS: u32 = 1;
pub(crate) const SHT_SYMTAB: u32 = 2;
pub(crate) const SHT_STRTAB: u32 = 3;
pub(crate) const SHT_RELA: u32 = 4;
pub(crate) const SHT_DYNAMIC: u32 = 6;
pub(crate) const SHT_NOTE: u32 = 7;
pub(crate) const SHT_DYNSYM: u32 = 11;
pub(crate) const SHT_INIT_ARRAY: u32 = 14;
pub(crate) const SHT_GROUP: u32 = 17;

pub(crate) const SHF_WRITE: u64 = 1;
pub(crate) const SHF_ALLOC: u64 = 2;
pub(crate) const SHF_EXECINSTR: u64 = 4;
pub(crate) const SHF_GROUP: u64 = 0x200;

pub(crate) const STB_LOCAL: u8 = 0;
pub(crate) const STB_GLOBAL: u8 = 1;
pub(crate) const STB_WEAK: u8 = 2;

pub(crate) const STT_NOTYPE: u8 = 0;
pub(crate) const STT_FUNC: u8 = 2;

pub(crate) const STV_DEFAULT: u8 = 0;
pub(crate) const STV_HIDDEN: u8 = 2;

pub(crate) const DT_NULL: u64 = 0;
pub(crate) const DT_NEEDED: u64 = 1;
pub(crate) const DT_STRTAB: u64 = 5;
pub(crate) const DT_SONAME: u64 = 14;
pub(crate) const DT_RPATH: u64 = 15;
pub(crate) const DT_RUNPATH: u64 = 29;

const EM_NONE: u16 = 0;
const EM_PPC64: u16 = 21;
const EM_X86_64: u16 = 62;
const EM_AARCH64: u16 = 183;

pub(crate) fn machine_of(cpu: Cpu) -> u16 {
    match cpu {
        Cpu::X86_64 => EM_X86_64,
        Cpu::Aarch64 => EM_AARCH64,
        Cpu::Ppc64le => EM_PPC64,
        Cpu::Other => EM_NONE,
    }
}

pub(super) fn cpu_of(e_machine: u16) -> Cpu {
    match e_machine {
        EM_X86_64 => Cpu::X86_64,
        EM_AARCH64 => Cpu::Aarch64,
        EM_PPC64 => Cpu::Ppc64le,
        _ => Cpu::Other,
    }
}

/// `Elf64_Ehdr`
#[derive(Default)]
pub(crate) struct FileHeader {
    pub e_ident: [u8; 16],
    pub e_type: u16,
    pub e_machine: u16,
    pub e_version: u32,
    pub e_entry: u64,
    pub e_phoff: u64,
    pub e_shoff: u64,
    pub e_flags: u32,
    pub e_ehsize: u16,
    pub e_phentsize: u16,
    pub e_phnum: u16,
    pub e_shentsize: u16,
    pub e_shnum: u16,
    pub e_shstrndx: u16,
}

impl FileHeader {
    pub(crate) const SIZE: usize = 64;

    pub(super) fn parse(bytes: &[u8]) -> Option<Self> {
        let mut fields = Fields(bytes);
        Some(Self {
            e_ident: fields.array()?,
            e_type: fields.u16()?,
            e_machine: fields.u16()?,
            e_version: fields.u32()?,
            e_entry: fields.u64()?,
            e_phoff: fields.u64()?,
            e_shoff: fields.u64()?,
            e_flags: fields.u32()?,
            e_ehsize: fields.u16()?,
            e_phentsize: fields.u16()?,
            e_phnum: fields.u16()?,
            e_shentsize: fields.u16()?,
            e_shnum: fields.u16()?,
            e_shstrndx: fields.u16()?,
        })
    }

    pub(crate) fn write(&self, out: &mut Vec<u8>) {
        out.extend(self.e_ident);
        out.extend(self.e_type.to_le_bytes());
        out.extend(self.e_machine.to_le_bytes());
        out.extend(self.e_version.to_le_bytes());
        out.extend(self.e_entry.to_le_bytes());
        out.extend(self.e_phoff.to_le_bytes());
        out.extend(self.e_shoff.to_le_bytes());
        out.extend(self.e_flags.to_le_bytes());
        out.extend(self.e_ehsize.to_le_bytes());
        out.extend(self.e_phentsize.to_le_bytes());
        out.extend(self.e_phnum.to_le_bytes());
        out.extend(self.e_shentsize.to_le_bytes());
        out.extend(self.e_shnum.to_le_bytes());
        out.extend(self.e_shstrndx.to_le_bytes());
    }
}

/// The start of `Elf64_Phdr`.
pub(super) struct ProgramHeader {
    pub p_type: u32,
    _p_flags: u32,
    pub p_offset: u64,
    pub p_vaddr: u64,
    _p_paddr: u64,
    pub p_filesz: u64,
}

impl ProgramHeader {
    pub(super) const SIZE: usize = 56;

    pub(super) fn parse(bytes: &[u8]) -> Option<Self> {
        let mut fields = Fields(bytes);
        Some(Self {
            p_type: fields.u32()?,
            _p_flags: fields.u32()?,
            p_offset: fields.u64()?,
            p_vaddr: fields.u64()?,
            _p_paddr: fields.u64()?,
            p_filesz: fields.u64()?,
        })
    }
}

/// `Elf64_Shdr`
#[derive(Default)]
pub(crate) struct SectionHeader {
    pub sh_name: u32,
    pub sh_type: u32,
    pub sh_flags: u64,
    pub sh_addr: u64,
    pub sh_offset: u64,
    pub sh_size: u64,
    pub sh_link: u32,
    pub sh_info: u32,
    pub sh_addralign: u64,
    pub sh_entsize: u64,
}

impl SectionHeader {
    pub(crate) const SIZE: usize = 64;

    pub(super) fn parse(bytes: &[u8]) -> Option<Self> {
        let mut fields = Fields(bytes);
        Some(Self {
            sh_name: fields.u32()?,
            sh_type: fields.u32()?,
            sh_flags: fields.u64()?,
            sh_addr: fields.u64()?,
            sh_offset: fields.u64()?,
            sh_size: fields.u64()?,
            sh_link: fields.u32()?,
            sh_info: fields.u32()?,
            sh_addralign: fields.u64()?,
            sh_entsize: fields.u64()?,
        })
    }

    pub(crate) fn write(&self, out: &mut Vec<u8>) {
        out.extend(self.sh_name.to_le_bytes());
        out.extend(self.sh_type.to_le_bytes());
        out.extend(self.sh_flags.to_le_bytes());
        out.extend(self.sh_addr.to_le_bytes());
        out.extend(self.sh_offset.to_le_bytes());
        out.extend(self.sh_size.to_le_bytes());
        out.extend(self.sh_link.to_le_bytes());
        out.extend(self.sh_info.to_le_bytes());
        out.extend(self.sh_addralign.to_le_bytes());
        out.extend(self.sh_entsize.to_le_bytes());
    }
}

/// `Elf64_Sym`
#[derive(Default)]
pub(crate) struct Symbol {
    pub st_name: u32,
    pub st_info: u8,
    pub st_other: u8,
    pub st_shndx: u16,
    pub st_value: u64,
    pub st_size: u64,
}

impl Symbol {
    pub(crate) const SIZE: usize = 24;

    /// `ELF64_ST_INFO`
    pub(crate) fn info(binding: u8, kind: u8) -> u8 {
        (binding << 4) | kind
    }

    /// `ELF64_ST_BIND`
    pub(super) fn binding(&self) -> u8 {
        self.st_info >> 4
    }

    pub(super) fn is_defined(&self) -> bool {
        self.st_shndx != SHN_UNDEF
    }

    pub(super) fn parse(bytes: &[u8]) -> Option<Self> {
        let mut fields = Fields(bytes);
        Some(Self {
            st_name: fields.u32()?,
            st_info: fields.u8()?,
            st_other: fields.u8()?,
            st_shndx: fields.u16()?,
            st_value: fields.u64()?,
            st_size: fields.u64()?,
        })
    }

    pub(crate) fn write(&self, out: &mut Vec<u8>) {
        out.extend(self.st_name.to_le_bytes());
        out.push(self.st_info);
        out.push(self.st_other);
        out.extend(self.st_shndx.to_le_bytes());
        out.extend(self.st_value.to_le_bytes());
        out.extend(self.st_size.to_le_bytes());
    }
}

/// `Elf64_Dyn`
pub(crate) struct DynamicEntry {
    pub d_tag: u64,
    pub d_val: u64,
}

impl DynamicEntry {
    pub(crate) const SIZE: usize = 16;

    pub(super) fn parse(bytes: &[u8]) -> Option<Self> {
        let mut fields = Fields(bytes);
        Some(Self {
            d_tag: fields.u64()?,
            d_val: fields.u64()?,
        })
    }

    pub(crate) fn write(&self, out: &mut Vec<u8>) {
        out.extend(self.d_tag.to_le_bytes());
        out.extend(self.d_val.to_le_bytes());
    }
}
