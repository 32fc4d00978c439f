//! Digests of files, remembered so that an unchanged file is not read again.

use std::collections::HashMap;
use std::fs::{self, File, Metadata};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::Mutex;
use std::time::{Duration, SystemTime};

use xxhash_rust::xxh3::{Xxh3, xxh3_128};

use crate::sys;

pub(in crate::kernels) type Digest = u128;

/// A file changed this recently could change again without its times showing it.
const SETTLING_TIME: Duration = Duration::from_secs(2);

/// Past this, only the files that the current build had to read are kept.
const MEMORY_LIMIT: usize = 20_000;

pub(in crate::kernels) fn of_bytes(bytes: &[u8]) -> Digest {
    xxh3_128(bytes)
}

pub(in crate::kernels) fn of_stream(mut stream: impl Read) -> io::Result<Digest> {
    let (mut hasher, mut buffer) = (Xxh3::new(), vec![0; 1 << 16]);
    loop {
        match stream.read(&mut buffer)? {
            0 => return Ok(hasher.digest128()),
            length => hasher.update(&buffer[..length]),
        }
    }
}

/// Tells a compiler's programs apart without reading their hundreds of megabytes, and without their times, which every
/// reinstallation changes. A script is read whole.
pub(in crate::kernels) fn of_program(path: &Path) -> Digest {
    const SAMPLE: u64 = 4 << 10;
    let read = || {
        let mut file = File::open(path)?;
        let (length, mut samples) = (file.metadata()?.len(), Vec::new());
        if length <= 16 * SAMPLE {
            return of_stream(file);
        }
        for offset in [0, length / 2, length - SAMPLE] {
            file.seek(SeekFrom::Start(offset))?;
            (&file).take(SAMPLE).read_to_end(&mut samples)?;
        }
        Ok(of_bytes(&samples) ^ Digest::from(length))
    };
    read().unwrap_or_default()
}

/// When a file last changed in any way. On Unix no tool can set this back.
pub(in crate::kernels) fn changed_at(metadata: &Metadata) -> SystemTime {
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        SystemTime::UNIX_EPOCH
            + Duration::new(
                metadata.ctime().unsigned_abs(),
                metadata.ctime_nsec() as u32,
            )
    }
    #[cfg(not(unix))]
    metadata
        .modified()
        .unwrap_or_else(|_| SystemTime::now())
        .max(metadata.created().unwrap_or(SystemTime::UNIX_EPOCH))
}

fn stamp(metadata: &Metadata) -> u128 {
    let nanos = |time: SystemTime| {
        time.duration_since(SystemTime::UNIX_EPOCH)
            .unwrap_or_default()
            .as_nanos()
    };
    #[cfg(unix)]
    let inode = std::os::unix::fs::MetadataExt::ino(metadata);
    #[cfg(not(unix))]
    let inode = 0_u64;
    nanos(changed_at(metadata))
        ^ (metadata.modified().map_or(0, nanos) << 17)
        ^ (u128::from(metadata.len()) << 64)
        ^ (u128::from(inode) << 88)
}

#[derive(Clone, Copy)]
struct Known {
    /// Zero for a file that had not settled.
    stamp: u128,
    digest: Digest,
    is_new: bool,
    has_changed: bool,
}

#[derive(Default)]
pub(in crate::kernels) struct Digests {
    known: Mutex<HashMap<String, Known>>,
}

impl Digests {
    /// Reads what [`to_bytes`](Self::to_bytes) wrote: for each file a stamp, a digest, and the path as a C string.
    pub(in crate::kernels) fn from_bytes(mut bytes: &[u8]) -> Self {
        let mut known = HashMap::new();
        while let Some((stamp, rest)) = bytes.split_first_chunk()
            && let Some((digest, rest)) = rest.split_first_chunk()
            && let Ok(path) = std::ffi::CStr::from_bytes_until_nul(rest)
        {
            let entry = Known {
                stamp: u128::from_le_bytes(*stamp),
                digest: u128::from_le_bytes(*digest),
                is_new: false,
                has_changed: false,
            };
            known.insert(path.to_string_lossy().into_owned(), entry);
            bytes = &rest[path.count_bytes() + 1..];
        }
        Self {
            known: Mutex::new(known),
        }
    }

    /// `None` if nothing is new since it was read.
    pub(in crate::kernels) fn to_bytes(&self) -> Option<Vec<u8>> {
        let known = sys::lock(&self.known);
        known.values().find(|entry| entry.is_new)?;
        let mut bytes = Vec::new();
        for (path, entry) in known
            .iter()
            .filter(|(_, entry)| entry.is_new || known.len() < MEMORY_LIMIT)
        {
            bytes.extend_from_slice(
                &[
                    &entry.stamp.to_le_bytes(),
                    &entry.digest.to_le_bytes(),
                    path.as_bytes(),
                    &[0],
                ]
                .concat(),
            );
        }
        Some(bytes)
    }

    /// The digest of what the file holds now, or `None` if it cannot be read.
    pub(in crate::kernels) fn of(&self, path: &str) -> Option<Digest> {
        let metadata = fs::metadata(path).ok().filter(Metadata::is_file)?;
        let stamp = stamp(&metadata);
        if let Some(known) = sys::lock(&self.known)
            .get(path)
            .filter(|known| known.stamp == stamp)
        {
            return Some(known.digest);
        }
        let has_settled = changed_at(&metadata)
            .elapsed()
            .is_ok_and(|age| age > SETTLING_TIME);
        let digest = of_stream(File::open(path).ok()?).ok()?;
        self.remember(path, if has_settled { stamp } else { 0 }, digest);
        Some(digest)
    }

    /// Records a file that we have just written, and that nobody else writes.
    pub(in crate::kernels) fn wrote(&self, path: &str, digest: Digest) {
        self.remember(
            path,
            fs::metadata(path).map_or(0, |metadata| stamp(&metadata)),
            digest,
        );
    }

    fn remember(&self, path: &str, stamp: u128, digest: Digest) {
        let mut known = sys::lock(&self.known);
        let has_changed = known
            .get(path)
            .is_some_and(|old| old.has_changed || old.digest != digest);
        known.insert(
            path.to_owned(),
            Known {
                stamp,
                digest,
                is_new: true,
                has_changed,
            },
        );
    }

    /// Whether the file differs from what an earlier build saw.
    pub(in crate::kernels) fn has_changed(&self, path: &str) -> bool {
        sys::lock(&self.known)
            .get(path)
            .is_some_and(|known| known.has_changed)
    }
}
