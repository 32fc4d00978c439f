//! Reads small facts from ELF, PE and archive files without reading the files whole, and writes a few tiny ones.
//!
//! The `object` crate would do, but would nearly double the compile time of every build script that uses us.

pub(crate) mod archive;
pub(crate) mod elf;
pub(crate) mod pe;

use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use crate::target::Platform;

/// No table that we read comes near this; a larger one means a corrupt file.
const TABLE_LIMIT: u64 = 64 << 20;

/// An object file, possibly one inside an archive.
pub(crate) struct Reader {
    file: File,
    start: u64,
    length: u64,
}

impl Reader {
    pub(crate) fn open(path: &Path) -> Result<Self, String> {
        // Opening a pipe would block, so look first.
        let metadata = fs::metadata(path).map_err(|cause| format!("cannot be read: {cause}"))?;
        if !metadata.is_file() {
            return Err("is not a regular file".to_owned());
        }
        let file = File::open(path).map_err(|cause| format!("cannot be read: {cause}"))?;
        Ok(Self {
            file,
            start: 0,
            length: metadata.len(),
        })
    }

    /// Up to `count` bytes at `offset`; fewer at the end of the file.
    fn bytes(&self, offset: u64, count: u64) -> Option<Vec<u8>> {
        let offset = self.start.checked_add(offset)?;
        let count = count.min(self.length.checked_sub(offset)?);
        let mut bytes = vec![
            0;
            usize::try_from(count)
                .ok()
                .filter(|_| count <= TABLE_LIMIT)?
        ];
        (&self.file).seek(SeekFrom::Start(offset)).ok()?;
        (&self.file).read_exact(&mut bytes).ok()?;
        Some(bytes)
    }

    /// The whole file, if it is no longer than `limit`.
    pub(crate) fn whole(&self, limit: u64) -> Option<Vec<u8>> {
        if self.length <= limit {
            self.bytes(0, limit)
        } else {
            None
        }
    }
}

/// The little-endian integer of `size` bytes at `offset`.
fn integer(bytes: &[u8], offset: usize, size: usize) -> Option<u64> {
    let mut value = [0; 8];
    value[..size].copy_from_slice(bytes.get(offset..offset.checked_add(size)?)?);
    Some(u64::from_le_bytes(value))
}

fn string_at(table: &[u8], offset: u64) -> Option<String> {
    let text =
        std::ffi::CStr::from_bytes_until_nul(table.get(usize::try_from(offset).ok()?..)?).ok()?;
    Some(text.to_string_lossy().into_owned())
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Shared,
    Archive,
    Program,
    Bitcode,
}

/// Why a file cannot be used as what its name promises.
pub(crate) struct Unfit {
    pub reason: String,
    pub wrong_platform: bool,
}

/// Checks from its first bytes that a file is of this kind and, where it says, built for this platform.
pub(crate) fn check(path: &Path, kind: Kind, wanted: Platform) -> Result<(), Unfit> {
    let unfit = |reason: String| Unfit {
        reason,
        wrong_platform: false,
    };
    let mut reader = Reader::open(path).map_err(unfit)?;
    let head = reader.bytes(0, 64).unwrap_or_default();
    let platform = match (kind, head.as_slice()) {
        (_, []) => return Err(unfit("is empty".to_owned())),
        (Kind::Shared | Kind::Program, [0x7f, b'E', b'L', b'F', ..]) => elf::platform(&head),
        (Kind::Shared | Kind::Program, [b'M', b'Z', ..]) => pe::platform(&reader),
        (Kind::Archive, _) if head.starts_with(archive::MAGIC) => archive::platform(&mut reader),
        // Scripts and batch files are programs too, and bitcode has several wrappers.
        (Kind::Program | Kind::Bitcode, _) => None,
        (Kind::Shared, _) => return Err(unfit("is not a shared library".to_owned())),
        (Kind::Archive, _) => return Err(unfit("is not a static library".to_owned())),
    };
    match platform {
        // Windows on ARM runs x86 programs.
        Some(found) if found.os == wanted.os && kind == Kind::Program && cfg!(windows) => Ok(()),
        Some(found) if found != wanted => Err(Unfit {
            reason: format!("is built for {found}, not {wanted}"),
            wrong_platform: true,
        }),
        _ => Ok(()),
    }
}

/// The names that a shared library exports.
pub(crate) fn exports(path: &Path) -> Option<Vec<String>> {
    let reader = Reader::open(path).ok()?;
    elf::exports(&reader).or_else(|| pe::exports(&reader))
}

/// The strong global symbols that an ELF object, or the members of an archive, define.
#[cfg(feature = "kernels")]
pub(crate) fn strong_definitions(path: &Path) -> Option<Vec<String>> {
    let mut reader = Reader::open(path).ok()?;
    if let Some(names) = elf::strong_definitions(&reader) {
        return Some(names);
    }
    let (mut names, mut next) = (Vec::new(), archive::MAGIC.len() as u64);
    while archive::enter_member(&mut reader, &mut next).is_some() {
        names.extend(elf::strong_definitions(&reader)?);
    }
    Some(names)
}

/// Whether the name of a symbol in an archive's index holds this text.
#[cfg(feature = "kernels")]
pub(crate) fn index_mentions(path: &Path, text: &str) -> bool {
    let index = Reader::open(path)
        .ok()
        .and_then(|reader| archive::index(&reader));
    index.is_some_and(|index| String::from_utf8_lossy(&index).contains(text))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::link::write;
    use crate::target::{Cpu, Os};

    const LINUX: Platform = Platform {
        cpu: Cpu::X86_64,
        os: Os::Linux,
    };

    #[test]
    fn a_written_stub_reads_back() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let names = ["cuInit".to_owned(), "cuMemAlloc_v2".to_owned()];
        fs::write(
            file.path(),
            write::shared_stub(Cpu::X86_64, "libcuda.so.1", &names),
        )
        .unwrap();
        assert_eq!(exports(file.path()).unwrap(), names);
        assert_eq!(
            elf::dynamic(file.path()).soname.as_deref(),
            Some("libcuda.so.1")
        );
        assert!(check(file.path(), Kind::Shared, LINUX).is_ok());
        assert!(
            check(
                file.path(),
                Kind::Shared,
                Platform {
                    cpu: Cpu::Aarch64,
                    ..LINUX
                }
            )
            .is_err_and(|e| e.wrong_platform)
        );
    }

    #[test]
    fn damaged_files_never_yield_more_than_they_hold() {
        let mut pe = b"MZ".to_vec();
        pe.resize(0x3c, 0);
        pe.extend(b"\x40\0\0\0PE\0\0\x64\x86\x01\0");
        pe.resize(600, 1);
        let samples = [
            write::shared_stub(Cpu::X86_64, "liba.so.1", &["a".to_owned(), "b".to_owned()]),
            write::exclusive_marker(LINUX, "key", "value", "unique"),
            pe,
        ];
        let file = tempfile::NamedTempFile::new().unwrap();
        let mut rng = fastrand::Rng::with_seed(2);
        for round in 0..6000 {
            let mut bytes = samples[round % samples.len()].clone();
            for _ in 0..rng.usize(1..6) {
                let at = rng.usize(..bytes.len());
                bytes[at] = [0, 0xff, rng.u8(..)][rng.usize(..3)];
            }
            if rng.bool() {
                bytes.truncate(rng.usize(..bytes.len()));
            }
            fs::write(file.path(), &bytes).unwrap();
            let accepted =
                [Kind::Shared, Kind::Archive].map(|kind| check(file.path(), kind, LINUX).is_ok());
            assert_ne!(accepted, [true, true]);
            assert!(exports(file.path()).unwrap_or_default().len() <= bytes.len());
            assert!(elf::dynamic(file.path()).needed.len() <= bytes.len());
        }
    }
}
