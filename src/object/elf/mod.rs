//! 64-bit little-endian ELF, which is what every CUDA platform on Linux uses.

pub(crate) mod format;

use std::path::Path;

use format::{DynamicEntry, FileHeader, ProgramHeader, SectionHeader, Symbol};

use super::reader::{Reader, string_at};
use crate::target::{Cpu, Os, Platform};

pub(super) const MAGIC: &[u8] = b"\x7fELF";

/// The magic number, the class and the byte order.
const KIND_LENGTH: usize = 6;

/// Far above any file name or run path.
const STRING_LIMIT: u64 = 64 << 10;

/// What a file tells the system's loader.
#[derive(Default)]
pub(crate) struct Dynamic {
    pub soname: Option<String>,
    pub needed: Vec<String>,
    /// `DT_RPATH`, which also serves the libraries that this file loads.
    pub rpath: Option<String>,
    /// `DT_RUNPATH`, which serves this file alone, and hides `rpath`.
    pub runpath: Option<String>,
}

/// Reads the dynamic segment. A file that has none, such as a DLL, says nothing.
pub(crate) fn dynamic(path: &Path) -> Dynamic {
    let read = || ElfFile::new(&Reader::open(path).ok()?)?.dynamic();
    read().unwrap_or_default()
}

/// The platform of a file that starts with [`MAGIC`].
pub(super) fn platform(reader: &Reader) -> Platform {
    let cpu = match ElfFile::new(reader) {
        Some(file) => format::cpu_of(file.header.e_machine),
        None => Cpu::Other,
    };
    Platform { cpu, os: Os::Linux }
}

pub(super) struct ElfFile<'a> {
    reader: &'a Reader,
    header: FileHeader,
}

impl<'a> ElfFile<'a> {
    pub(super) fn new(reader: &'a Reader) -> Option<Self> {
        let header = FileHeader::parse(&reader.bytes(0, FileHeader::SIZE as u64)?)?;
        if header.e_ident[..KIND_LENGTH] != format::IDENT[..KIND_LENGTH] {
            return None;
        }
        Some(Self { reader, header })
    }

    fn segments(&self) -> Option<Vec<ProgramHeader>> {
        let size = u64::from(self.header.e_phnum) * ProgramHeader::SIZE as u64;
        let table = self.reader.bytes(self.header.e_phoff, size)?;
        let mut segments = Vec::new();
        for record in table.chunks(ProgramHeader::SIZE) {
            segments.push(ProgramHeader::parse(record)?);
        }
        Some(segments)
    }

    fn sections(&self) -> Option<Vec<SectionHeader>> {
        let (offset, record_size) = (self.header.e_shoff, SectionHeader::SIZE as u64);
        let mut count = u64::from(self.header.e_shnum);
        if count == 0 && offset != 0 {
            // A count that does not fit the header is kept in the first section.
            count = SectionHeader::parse(&self.reader.bytes(offset, record_size)?)?.sh_size;
        }
        let table = self.reader.bytes(offset, count.checked_mul(record_size)?)?;
        let mut sections = Vec::new();
        for record in table.chunks(SectionHeader::SIZE) {
            sections.push(SectionHeader::parse(record)?);
        }
        Some(sections)
    }

    fn content(&self, section: &SectionHeader) -> Option<Vec<u8>> {
        self.reader.bytes(section.sh_offset, section.sh_size)
    }

    /// Whether it can be started, and not only loaded into a program.
    pub(super) fn is_program(&self) -> bool {
        const DT_FLAGS_1: u64 = 0x6fff_fffb;
        const DF_1_PIE: u64 = 0x0800_0000;
        let segments = self.segments().unwrap_or_default();
        let entries = self.dynamic_entries(&segments).unwrap_or_default();
        let is_interpreter = |segment: &ProgramHeader| segment.p_type == format::PT_INTERP;
        let says_pie =
            |entry: &DynamicEntry| entry.d_tag == DT_FLAGS_1 && entry.d_val & DF_1_PIE != 0;
        self.header.e_type == format::ET_EXEC
            || segments.iter().any(is_interpreter)
            || entries.iter().any(says_pie)
    }

    pub(super) fn is_loadable(&self) -> bool {
        matches!(self.header.e_type, format::ET_EXEC | format::ET_DYN)
    }

    /// The length that the headers promise: the end of their own tables and of all that a loader
    /// maps.
    pub(super) fn promised_length(&self) -> u64 {
        let header = &self.header;
        let segment_table = u64::from(header.e_phnum) * ProgramHeader::SIZE as u64;
        let section_table = u64::from(header.e_shnum) * SectionHeader::SIZE as u64;
        let mut end = header.e_phoff.saturating_add(segment_table);
        end = end.max(header.e_shoff.saturating_add(section_table));
        for segment in self.segments().unwrap_or_default() {
            if segment.p_type == format::PT_LOAD {
                end = end.max(segment.p_offset.saturating_add(segment.p_filesz));
            }
        }
        end
    }

    fn dynamic_entries(&self, segments: &[ProgramHeader]) -> Option<Vec<DynamicEntry>> {
        let segment = segments
            .iter()
            .find(|segment| segment.p_type == format::PT_DYNAMIC)?;
        let table = self.reader.bytes(segment.p_offset, segment.p_filesz)?;
        let mut entries = Vec::new();
        for record in table.chunks(DynamicEntry::SIZE) {
            let entry = DynamicEntry::parse(record)?;
            if entry.d_tag == format::DT_NULL {
                break;
            }
            entries.push(entry);
        }
        Some(entries)
    }

    pub(super) fn dynamic(&self) -> Option<Dynamic> {
        let segments = self.segments()?;
        let entries = self.dynamic_entries(&segments)?;
        let strings = entries
            .iter()
            .find(|entry| entry.d_tag == format::DT_STRTAB)?;
        let strings = offset_of(&segments, strings.d_val)?;
        let mut dynamic = Dynamic::default();
        for entry in &entries {
            // The table also holds every symbol's name, which can be megabytes, so it is not read
            // whole.
            let text = || {
                let offset = strings.checked_add(entry.d_val)?;
                self.reader.string(offset, STRING_LIMIT)
            };
            match entry.d_tag {
                format::DT_SONAME => dynamic.soname = text(),
                format::DT_NEEDED => dynamic.needed.push(text()?),
                format::DT_RPATH => dynamic.rpath = text(),
                format::DT_RUNPATH => dynamic.runpath = text(),
                _ => {}
            }
        }
        Some(dynamic)
    }

    /// The names of the wanted symbols in the table of this type. A file may lack the table.
    fn symbol_names(&self, table_type: u32, is_wanted: fn(&Symbol) -> bool) -> Option<Vec<String>> {
        let sections = self.sections()?;
        let Some(table) = sections
            .iter()
            .find(|section| section.sh_type == table_type)
        else {
            return Some(Vec::new());
        };
        let strings = self.content(sections.get(table.sh_link as usize)?)?;
        let mut names = Vec::new();
        for record in self.content(table)?.chunks(Symbol::SIZE) {
            let symbol = Symbol::parse(record)?;
            if is_wanted(&symbol) {
                names.push(string_at(&strings, symbol.st_name.into())?);
            }
        }
        Some(names)
    }

    pub(super) fn exports(&self) -> Option<Vec<String>> {
        self.symbol_names(format::SHT_DYNSYM, |symbol| {
            symbol.is_defined() && matches!(symbol.binding(), format::STB_GLOBAL | format::STB_WEAK)
        })
    }

    pub(super) fn undefined(&self) -> Option<Vec<String>> {
        self.symbol_names(format::SHT_SYMTAB, |symbol| {
            !symbol.is_defined() && symbol.binding() == format::STB_GLOBAL
        })
    }

    #[cfg(feature = "kernels")]
    pub(super) fn strong_definitions(&self) -> Option<Vec<String>> {
        self.symbol_names(format::SHT_SYMTAB, |symbol| {
            symbol.is_defined() && symbol.binding() == format::STB_GLOBAL
        })
    }

    /// The size of all sections of this name together.
    #[cfg(feature = "kernels")]
    pub(super) fn section_size(&self, name: &str) -> Option<u64> {
        /// An index that does not fit the header is kept in the first section.
        const SHN_XINDEX: u16 = 0xffff;
        let sections = self.sections()?;
        let names_index = match self.header.e_shstrndx {
            SHN_XINDEX => sections.first()?.sh_link as usize,
            index => usize::from(index),
        };
        let names = self.content(sections.get(names_index)?)?;
        let wanted = [name.as_bytes(), b"\0"].concat();
        let mut size = 0_u64;
        for section in &sections {
            if names.get(section.sh_name as usize..)?.starts_with(&wanted) {
                size = size.saturating_add(section.sh_size);
            }
        }
        Some(size)
    }
}

/// Where the byte that is loaded at `address` lies in the file.
fn offset_of(segments: &[ProgramHeader], address: u64) -> Option<u64> {
    for segment in segments {
        if segment.p_type == format::PT_LOAD
            && let Some(within) = address.checked_sub(segment.p_vaddr)
            && within < segment.p_filesz
        {
            return segment.p_offset.checked_add(within);
        }
    }
    None
}
