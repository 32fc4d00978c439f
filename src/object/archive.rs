//! `ar` archives: static libraries on every platform, and Windows' import libraries.

use super::reader::{Fields, Reader};

pub(crate) const MAGIC: &[u8] = b"!<arch>\n";

/// `struct ar_hdr`, whose fields are text.
pub(crate) struct MemberHeader {
    ar_name: [u8; 16],
    _ar_date: [u8; 12],
    _ar_uid: [u8; 6],
    _ar_gid: [u8; 6],
    _ar_mode: [u8; 8],
    ar_size: [u8; 10],
}

impl MemberHeader {
    pub(crate) const SIZE: usize = 60;

    fn parse(bytes: &[u8]) -> Option<Self> {
        let mut fields = Fields(bytes);
        Some(Self {
            ar_name: fields.array()?,
            _ar_date: fields.array()?,
            _ar_uid: fields.array()?,
            _ar_gid: fields.array()?,
            _ar_mode: fields.array()?,
            ar_size: fields.array()?,
        })
    }

    fn size(&self) -> Option<u64> {
        str::from_utf8(&self.ar_size).ok()?.trim().parse().ok()
    }

    /// Symbol indexes and the table of long names start with a slash. So does a long name, but a
    /// number follows it.
    fn is_object(&self) -> bool {
        self.ar_name[0] != b'/' || self.ar_name[1].is_ascii_digit()
    }

    fn is_symbol_index(&self) -> bool {
        self.ar_name.starts_with(b"/ ")
    }
}

pub(super) struct Archive<'a> {
    reader: &'a Reader,
    /// The offset of the next member's header.
    next: u64,
}

impl<'a> Archive<'a> {
    pub(super) fn new(reader: &'a Reader) -> Option<Self> {
        let next = MAGIC.len() as u64;
        if reader.bytes(0, next)? != MAGIC {
            return None;
        }
        Some(Self { reader, next })
    }

    fn next_member(&mut self) -> Option<(MemberHeader, Reader)> {
        let header_size = MemberHeader::SIZE as u64;
        let header = MemberHeader::parse(&self.reader.bytes(self.next, header_size)?)?;
        let (start, size) = (self.next + header_size, header.size()?);
        let content = self.reader.part(start, size)?;
        self.next = (start + size).next_multiple_of(2);
        Some((header, content))
    }

    /// The next member that is no table. `None` at the end, and where the archive is damaged.
    pub(super) fn next_object(&mut self) -> Option<Reader> {
        loop {
            let (header, content) = self.next_member()?;
            if header.is_object() {
                return Some(content);
            }
        }
    }

    /// All objects, unless the archive is damaged.
    pub(super) fn objects(mut self) -> Option<Vec<Reader>> {
        let mut objects = Vec::new();
        while let Some(object) = self.next_object() {
            objects.push(object);
        }
        if self.next < self.reader.length() {
            return None;
        }
        Some(objects)
    }

    /// The names in the symbol index, with a NUL after each.
    pub(super) fn indexed_names(mut self) -> Option<String> {
        const WORD: u64 = 4;
        let (header, index) = self.next_member()?;
        if !header.is_symbol_index() {
            return None;
        }
        // A count and that many offsets come first. They are big-endian on every platform.
        let count = u32::from_be_bytes(Fields(&index.bytes(0, WORD)?).array()?);
        let start = WORD + WORD * u64::from(count);
        let names = index.bytes(start, index.length().checked_sub(start)?)?;
        String::from_utf8(names).ok()
    }
}
