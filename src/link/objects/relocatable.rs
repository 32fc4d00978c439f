//! Builds an ELF object from sections, symbols and relocations.

use super::Strings;
use super::elf::{self, Section};
use crate::object::elf::format::{self, Symbol};
use crate::target::Cpu;

#[derive(Clone, Copy)]
pub(super) struct SectionIndex(u16);

#[derive(Clone, Copy)]
pub(super) struct SymbolIndex(u32);

/// `Elf64_Rela`, with `r_info` in its two halves.
pub(super) struct Relocation {
    pub r_offset: u64,
    pub r_type: u32,
    pub r_sym: SymbolIndex,
    pub r_addend: i64,
}

impl Relocation {
    const SIZE: usize = 24;

    fn write(&self, out: &mut Vec<u8>) {
        out.extend(self.r_offset.to_le_bytes());
        out.extend(self.r_type.to_le_bytes());
        out.extend(self.r_sym.0.to_le_bytes());
        out.extend(self.r_addend.to_le_bytes());
    }
}

// The tables come first, so that their indexes are known while the other sections are added.
const STRINGS_INDEX: u32 = 1;
const SYMBOLS_INDEX: u32 = 2;
const FIRST_FREE_INDEX: usize = 3;

pub(super) struct ElfObject {
    cpu: Cpu,
    strings: Strings,
    symbols: Vec<Symbol>,
    local_count: usize,
    sections: Vec<Section>,
    is_group: bool,
}

impl ElfObject {
    pub(super) fn new(cpu: Cpu) -> Self {
        Self {
            cpu,
            strings: Strings(vec![0]),
            symbols: vec![Symbol::default()],
            local_count: 1,
            sections: Vec::new(),
            is_group: false,
        }
    }

    /// An object whose sections form one COMDAT group: of all groups with this name, a linker keeps
    /// one. The name is also a local symbol at the start of `first`.
    pub(super) fn group(cpu: Cpu, name: &str, first: Section) -> (Self, SectionIndex, SymbolIndex) {
        const GRP_COMDAT: u32 = 1;
        let mut object = Self::new(cpu);
        // The group's section must come before its members.
        let flags = GRP_COMDAT.to_le_bytes().to_vec();
        object.add_section(Section::new(".group", format::SHT_GROUP, 0, flags));
        object.is_group = true;
        let section = object.add_section(first);
        let signature = object.define_local(name, section);
        let group = std::mem::take(&mut object.sections[0]);
        object.sections[0] = group.table(size_of::<u32>(), SYMBOLS_INDEX, signature.0);
        (object, section, signature)
    }

    pub(super) fn add_section(&mut self, mut section: Section) -> SectionIndex {
        let index = (FIRST_FREE_INDEX + self.sections.len()) as u16;
        if self.is_group {
            section.header.sh_flags |= format::SHF_GROUP;
            self.sections[0].data.extend(u32::from(index).to_le_bytes());
        }
        self.sections.push(section);
        SectionIndex(index)
    }

    fn add_symbol(&mut self, name: &str, binding: u8, st_other: u8, st_shndx: u16) -> SymbolIndex {
        self.symbols.push(Symbol {
            st_name: self.strings.add(name),
            st_info: Symbol::info(binding, format::STT_NOTYPE),
            st_other,
            st_shndx,
            ..Symbol::default()
        });
        SymbolIndex(self.symbols.len() as u32 - 1)
    }

    /// Names the start of a section for this object. ELF wants all such symbols before the others.
    pub(super) fn define_local(&mut self, name: &str, section: SectionIndex) -> SymbolIndex {
        debug_assert_eq!(self.local_count, self.symbols.len());
        self.local_count += 1;
        self.add_symbol(name, format::STB_LOCAL, format::STV_DEFAULT, section.0)
    }

    /// Names the start of a section for the whole link, but not for other modules.
    pub(super) fn define(&mut self, name: &str, section: SectionIndex) {
        self.add_symbol(name, format::STB_GLOBAL, format::STV_HIDDEN, section.0);
    }

    /// Like [`define`](Self::define), but gives way to any other definition.
    pub(super) fn define_weak(&mut self, name: &str, section: SectionIndex) {
        self.add_symbol(name, format::STB_WEAK, format::STV_HIDDEN, section.0);
    }

    /// A symbol that another file defines.
    pub(super) fn refer_to(&mut self, name: &str) -> SymbolIndex {
        let (binding, visibility) = (format::STB_GLOBAL, format::STV_DEFAULT);
        self.add_symbol(name, binding, visibility, format::SHN_UNDEF)
    }

    pub(super) fn relocate(&mut self, section: SectionIndex, relocations: &[Relocation]) {
        let mut data = Vec::new();
        for relocation in relocations {
            relocation.write(&mut data);
        }
        let target = &self.sections[usize::from(section.0) - FIRST_FREE_INDEX];
        let table = Section::new(&format!(".rela{}", target.name), format::SHT_RELA, 0, data);
        self.add_section(table.table(Relocation::SIZE, SYMBOLS_INDEX, section.0.into()));
    }

    pub(super) fn finish(self) -> Vec<u8> {
        let mut symbols = Vec::new();
        for symbol in &self.symbols {
            symbol.write(&mut symbols);
        }
        let symbols = Section::new(".symtab", format::SHT_SYMTAB, 0, symbols);
        let mut sections = vec![
            Section::new(".strtab", format::SHT_STRTAB, 0, self.strings.0),
            symbols.table(Symbol::SIZE, STRINGS_INDEX, self.local_count as u32),
        ];
        sections.extend(self.sections);
        // Without it, GNU ld makes the stack executable.
        let stack = Section::new(".note.GNU-stack", format::SHT_PROGBITS, 0, Vec::new());
        sections.push(stack);
        elf::file(self.cpu, format::ET_REL, sections)
    }
}
