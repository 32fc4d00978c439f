//! COFF, the format of Windows' objects and the core of its images. Names are those of Microsoft's
//! "PE Format".

use super::reader::{Fields, Reader};
use crate::target::{Cpu, Os, Platform};

const IMAGE_FILE_MACHINE_UNKNOWN: u16 = 0;
const IMAGE_FILE_MACHINE_I386: u16 = 0x14c;
const IMAGE_FILE_MACHINE_AMD64: u16 = 0x8664;
const IMAGE_FILE_MACHINE_ARM64: u16 = 0xaa64;

/// The section whose text is options for the linker.
pub(crate) const DIRECTIVES: [u8; 8] = *b".drectve";

/// Import descriptions and big objects start with this, then a version, and then their machine.
const ANONYMOUS_SIGNATURE: [u8; 4] = [0, 0, 0xff, 0xff];

pub(crate) fn machine_of(cpu: Cpu) -> u16 {
    match cpu {
        Cpu::X86_64 => IMAGE_FILE_MACHINE_AMD64,
        Cpu::Aarch64 => IMAGE_FILE_MACHINE_ARM64,
        Cpu::Ppc64le | Cpu::Other => IMAGE_FILE_MACHINE_UNKNOWN,
    }
}

/// The platform of the object or header at `offset`.
pub(super) fn platform(reader: &Reader, offset: u64) -> Option<Platform> {
    let head = reader.at_most(offset, FileHeader::SIZE as u64);
    let mut fields = Fields(&head);
    if head.starts_with(&ANONYMOUS_SIGNATURE) {
        let _signature = fields.u32()?;
        let _version = fields.u16()?;
    }
    let cpu = match fields.u16()? {
        IMAGE_FILE_MACHINE_AMD64 => Cpu::X86_64,
        IMAGE_FILE_MACHINE_ARM64 => Cpu::Aarch64,
        IMAGE_FILE_MACHINE_I386 => Cpu::Other,
        _ => return None,
    };
    Some(Platform {
        cpu,
        os: Os::Windows,
    })
}

#[derive(Default)]
pub(crate) struct FileHeader {
    pub machine: u16,
    pub number_of_sections: u16,
    pub time_date_stamp: u32,
    pub pointer_to_symbol_table: u32,
    pub number_of_symbols: u32,
    pub size_of_optional_header: u16,
    pub characteristics: u16,
}

impl FileHeader {
    pub(crate) const SIZE: usize = 20;

    pub(super) fn read(reader: &Reader, offset: u64) -> Option<Self> {
        let bytes = reader.bytes(offset, Self::SIZE as u64)?;
        let mut fields = Fields(&bytes);
        Some(Self {
            machine: fields.u16()?,
            number_of_sections: fields.u16()?,
            time_date_stamp: fields.u32()?,
            pointer_to_symbol_table: fields.u32()?,
            number_of_symbols: fields.u32()?,
            size_of_optional_header: fields.u16()?,
            characteristics: fields.u16()?,
        })
    }

    /// The offset and size of the section table, for a header that lies at `offset`.
    pub(super) fn section_table(&self, offset: u64) -> (u64, u64) {
        let start = offset + Self::SIZE as u64 + u64::from(self.size_of_optional_header);
        let size = u64::from(self.number_of_sections) * SectionHeader::SIZE as u64;
        (start, size)
    }

    pub(crate) fn write(&self, out: &mut Vec<u8>) {
        out.extend(self.machine.to_le_bytes());
        out.extend(self.number_of_sections.to_le_bytes());
        out.extend(self.time_date_stamp.to_le_bytes());
        out.extend(self.pointer_to_symbol_table.to_le_bytes());
        out.extend(self.number_of_symbols.to_le_bytes());
        out.extend(self.size_of_optional_header.to_le_bytes());
        out.extend(self.characteristics.to_le_bytes());
    }
}

#[derive(Default)]
pub(crate) struct SectionHeader {
    pub name: [u8; 8],
    pub virtual_size: u32,
    pub virtual_address: u32,
    pub size_of_raw_data: u32,
    pub pointer_to_raw_data: u32,
    pub pointer_to_relocations: u32,
    pub pointer_to_linenumbers: u32,
    pub number_of_relocations: u16,
    pub number_of_linenumbers: u16,
    pub characteristics: u32,
}

impl SectionHeader {
    pub(crate) const SIZE: usize = 40;

    pub(super) fn parse(bytes: &[u8]) -> Option<Self> {
        let mut fields = Fields(bytes);
        Some(Self {
            name: fields.array()?,
            virtual_size: fields.u32()?,
            virtual_address: fields.u32()?,
            size_of_raw_data: fields.u32()?,
            pointer_to_raw_data: fields.u32()?,
            pointer_to_relocations: fields.u32()?,
            pointer_to_linenumbers: fields.u32()?,
            number_of_relocations: fields.u16()?,
            number_of_linenumbers: fields.u16()?,
            characteristics: fields.u32()?,
        })
    }

    pub(crate) fn write(&self, out: &mut Vec<u8>) {
        out.extend(self.name);
        out.extend(self.virtual_size.to_le_bytes());
        out.extend(self.virtual_address.to_le_bytes());
        out.extend(self.size_of_raw_data.to_le_bytes());
        out.extend(self.pointer_to_raw_data.to_le_bytes());
        out.extend(self.pointer_to_relocations.to_le_bytes());
        out.extend(self.pointer_to_linenumbers.to_le_bytes());
        out.extend(self.number_of_relocations.to_le_bytes());
        out.extend(self.number_of_linenumbers.to_le_bytes());
        out.extend(self.characteristics.to_le_bytes());
    }
}

/// What an ordinary object tells the linker. Anonymous ones are not read.
pub(super) fn directives(object: &Reader) -> Option<String> {
    let header = FileHeader::read(object, 0)?;
    if header.machine == IMAGE_FILE_MACHINE_UNKNOWN {
        return None;
    }
    let (start, size) = header.section_table(0);
    for record in object.bytes(start, size)?.chunks(SectionHeader::SIZE) {
        if record.starts_with(&DIRECTIVES) {
            let section = SectionHeader::parse(record)?;
            let text = object.bytes(
                section.pointer_to_raw_data.into(),
                section.size_of_raw_data.into(),
            )?;
            return Some(String::from_utf8_lossy(&text).into_owned());
        }
    }
    None
}
