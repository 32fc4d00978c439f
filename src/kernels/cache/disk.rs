//! What is at a path now. Digests are remembered, so that an unchanged file is not read again.

use std::collections::BTreeMap;
use std::ffi::CStr;
use std::fs::{self, File, Metadata};
use std::path::Path;
use std::sync::Mutex;
use std::time::{Duration, SystemTime};

use super::digest::{self, Digest};
use crate::sys::lock;

/// A file changed this recently could change again without its times showing it.
const SETTLING_TIME: Duration = Duration::from_secs(2);

/// Past this many files, only those that the current build had to read are kept.
const MEMORY_LIMIT: usize = 20_000;

/// The stamp of a file that had not settled, which no real stamp equals.
const UNSETTLED: Stamp = 0;

/// Stands for a file's size, times and inode.
pub(in crate::kernels) type Stamp = u128;

/// When a file last changed in any way. On Unix no tool can set this back.
#[cfg(unix)]
pub(super) fn changed_at(metadata: &Metadata) -> SystemTime {
    use std::os::unix::fs::MetadataExt;
    let since_1970 = Duration::new(
        metadata.ctime().unsigned_abs(),
        metadata.ctime_nsec() as u32,
    );
    SystemTime::UNIX_EPOCH + since_1970
}

/// When a file was last written or created.
#[cfg(not(unix))]
pub(super) fn changed_at(metadata: &Metadata) -> SystemTime {
    let created = metadata.created().unwrap_or(SystemTime::UNIX_EPOCH);
    modified_at(metadata).max(created)
}

pub(super) fn modified_at(metadata: &Metadata) -> SystemTime {
    metadata.modified().unwrap_or_else(|_| SystemTime::now())
}

fn nanos(time: SystemTime) -> u128 {
    let since_1970 = time.duration_since(SystemTime::UNIX_EPOCH);
    since_1970.unwrap_or_default().as_nanos()
}

/// Stays the same when the file is renamed or hard-linked.
pub(in crate::kernels) fn loose_stamp(metadata: &Metadata) -> Stamp {
    #[cfg(unix)]
    let inode = std::os::unix::fs::MetadataExt::ino(metadata);
    #[cfg(not(unix))]
    let inode = 0_u64;
    let modified = nanos(modified_at(metadata));
    digest::of_digests(&[modified, metadata.len().into(), inode.into()])
}

/// Also changes when a tool writes the file and then restores its time.
fn strict_stamp(loose: Stamp, metadata: &Metadata) -> Stamp {
    loose.wrapping_add(nanos(changed_at(metadata)))
}

/// What a path leads to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::kernels) enum Found {
    Nothing,
    /// With the digest of its content.
    File(Digest),
    Directory,
}

#[derive(Clone, Copy)]
struct Known {
    stamp: Stamp,
    digest: Digest,
    /// It was read in this run.
    is_new: bool,
}

#[derive(Default)]
pub(in crate::kernels) struct Disk {
    /// In an unoptimised build script, comparing long paths is much cheaper than hashing them.
    known: Mutex<BTreeMap<String, Known>>,
}

impl Disk {
    /// Reads what [`to_bytes`](Self::to_bytes) wrote.
    pub(super) fn from_bytes(mut bytes: &[u8]) -> Self {
        let mut known = Vec::new();
        while let Some(stamp) = digest::take(&mut bytes)
            && let Some(digest) = digest::take(&mut bytes)
            && let Ok(path) = CStr::from_bytes_until_nul(bytes)
            && let Ok(path) = path.to_str()
        {
            let entry = Known {
                stamp,
                digest,
                is_new: false,
            };
            known.push((path.to_owned(), entry));
            bytes = &bytes[path.len() + 1..];
        }
        Self {
            known: Mutex::new(BTreeMap::from_iter(known)),
        }
    }

    /// For each file a stamp, a digest, and the path as a C string. `None` if nothing is new.
    pub(super) fn to_bytes(&self) -> Option<Vec<u8>> {
        let known = lock(&self.known);
        known.values().find(|entry| entry.is_new)?;
        let mut bytes = Vec::new();
        for (path, entry) in known.iter() {
            if entry.is_new || known.len() < MEMORY_LIMIT {
                bytes.extend_from_slice(&digest::to_bytes(&[entry.stamp, entry.digest]));
                bytes.extend_from_slice(path.as_bytes());
                bytes.push(0);
            }
        }
        Some(bytes)
    }

    /// A file that cannot be read counts as nothing.
    pub(in crate::kernels) fn look(&self, path: &str) -> Found {
        match fs::metadata(path) {
            Ok(metadata) if metadata.is_dir() => Found::Directory,
            Ok(metadata) if metadata.is_file() => {
                let read = || digest::of_stream(File::open(path).ok()?).ok();
                let digest = self.remembered(path, &metadata, &read);
                digest.map_or(Found::Nothing, Found::File)
            }
            _ => Found::Nothing,
        }
    }

    /// A digest of the names in a directory.
    pub(super) fn listing(&self, dir: &str) -> Option<Digest> {
        let metadata = fs::metadata(dir).ok().filter(Metadata::is_dir)?;
        self.remembered(dir, &metadata, &|| {
            // A sum, as the names come in any order.
            let mut sum: Digest = 0;
            for entry in fs::read_dir(dir).ok()? {
                let name = entry.ok()?.file_name();
                sum = sum.wrapping_add(digest::of_content(name.as_encoded_bytes()));
            }
            Some(sum)
        })
    }

    /// Records an output that we have just written. Nobody else writes it, but it is moved about.
    pub(super) fn wrote(&self, path: &Path, digest: Digest) {
        if let Ok(metadata) = fs::metadata(path) {
            self.remember(&path.to_string_lossy(), loose_stamp(&metadata), digest);
        }
    }

    fn remembered(
        &self,
        path: &str,
        metadata: &Metadata,
        read: &dyn Fn() -> Option<Digest>,
    ) -> Option<Digest> {
        let loose = loose_stamp(metadata);
        let strict = strict_stamp(loose, metadata);
        let known = lock(&self.known).get(path).copied();
        if let Some(known) = known
            && (known.stamp == strict || known.stamp == loose)
        {
            return Some(known.digest);
        }
        let age = changed_at(metadata).elapsed();
        let has_settled = age.is_ok_and(|age| age > SETTLING_TIME);
        let digest = read()?;
        self.remember(path, if has_settled { strict } else { UNSETTLED }, digest);
        Some(digest)
    }

    fn remember(&self, path: &str, stamp: Stamp, digest: Digest) {
        let entry = Known {
            stamp,
            digest,
            is_new: true,
        };
        lock(&self.known).insert(path.to_owned(), entry);
    }
}
