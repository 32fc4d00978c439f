//! What was at each path that a compile read, or could have read had a file been there.

use std::collections::HashSet;
use std::ffi::CStr;
use std::fs;
use std::path::Path;
use std::time::{Duration, SystemTime};

use super::Cache;
use super::digest::{self, Digest};
use super::disk::{self, Found};
use super::search_dirs::SearchDirs;
use crate::cargo::rerun::sources::parent_dir;

/// The coarsest step in which a file system counts time.
const COARSE_TICK: Duration = Duration::from_secs(2);

/// What was at a path.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::kernels) enum Seen {
    /// A file that the compiler read, with the digest of its content.
    Read(Digest),
    /// A file that a directive names, but that the compiler did not report.
    Named(Digest),
    Nothing,
    /// A directory, where a header could have been.
    Directory,
    /// An installed directory with these names, which stands for all that was sought in it.
    Listing(Digest),
    /// A directory that is no link, so that `..` after it leads back.
    NoLink,
}

impl Seen {
    fn encode(self) -> (u8, Digest) {
        match self {
            Self::Read(digest) => (b'r', digest),
            Self::Named(digest) => (b'n', digest),
            Self::Nothing => (b'-', 0),
            Self::Directory => (b'd', 0),
            Self::Listing(digest) => (b'l', digest),
            Self::NoLink => (b'.', 0),
        }
    }

    fn decode(tag: u8, digest: Digest) -> Option<Self> {
        match tag {
            b'r' => Some(Self::Read(digest)),
            b'n' => Some(Self::Named(digest)),
            b'-' => Some(Self::Nothing),
            b'd' => Some(Self::Directory),
            b'l' => Some(Self::Listing(digest)),
            b'.' => Some(Self::NoLink),
            _ => None,
        }
    }

    fn is_still_at(self, path: &str, cache: &Cache) -> bool {
        match self {
            Self::Read(digest) | Self::Named(digest) => {
                cache.disk.look(path) == Found::File(digest)
            }
            Self::Nothing => cache.disk.look(path) == Found::Nothing,
            Self::Directory => cache.disk.look(path) == Found::Directory,
            Self::Listing(digest) => cache.disk.listing(path) == Some(digest),
            Self::NoLink => is_plain_dir(Path::new(path)),
        }
    }
}

pub(super) fn is_plain_dir(path: &Path) -> bool {
    fs::symlink_metadata(path).is_ok_and(|metadata| metadata.is_dir())
}

pub(in crate::kernels) struct Observation {
    pub path: String,
    pub seen: Seen,
}

#[derive(Default)]
pub(in crate::kernels) struct Snapshot {
    pub observations: Vec<Observation>,
}

impl Snapshot {
    /// For each path a tag, a digest, and the path as a C string.
    pub(in crate::kernels) fn to_bytes(&self, cache: &Cache) -> Vec<u8> {
        let mut bytes = Vec::new();
        for Observation { path, seen } in &self.observations {
            let (tag, digest) = seen.encode();
            bytes.push(tag);
            bytes.extend_from_slice(&digest.to_le_bytes());
            bytes.extend_from_slice(cache.places.portable(path).as_bytes());
            bytes.push(0);
        }
        bytes
    }

    pub(in crate::kernels) fn from_bytes(mut bytes: &[u8], cache: &Cache) -> Option<Self> {
        let mut observations = Vec::new();
        while let Some(&tag) = bytes.split_off_first() {
            let seen = Seen::decode(tag, digest::take(&mut bytes)?)?;
            let path = CStr::from_bytes_until_nul(bytes).ok()?;
            bytes = &bytes[path.count_bytes() + 1..];
            let path = cache.places.local(path.to_str().ok()?);
            observations.push(Observation { path, seen });
        }
        Some(Self { observations })
    }

    /// Moves what lies in installed directories into a snapshot of its own.
    pub(in crate::kernels) fn take_installed(&mut self, dirs: &SearchDirs) -> Self {
        let installed = self
            .observations
            .extract_if(.., |observation| dirs.is_installed(&observation.path));
        Self {
            observations: installed.collect(),
        }
    }

    /// Says what is no longer as it was, if anything.
    pub(in crate::kernels) fn first_change(&self, cache: &Cache) -> Option<String> {
        for Observation { path, seen } in &self.observations {
            if seen.is_still_at(path, cache) {
                continue;
            }
            return Some(match seen {
                Seen::Nothing => format!("{path} is new"),
                _ => format!("{path} changed"),
            });
        }
        None
    }
}

/// Tells whether paths have been left alone since a compile started.
///
/// A snapshot is taken after the compile, so only then does it show what the compiler saw.
pub(super) struct Stillness<'a> {
    started: SystemTime,
    cache: &'a Cache,
    dirs: &'a SearchDirs,
    checked: HashSet<&'a Path>,
}

impl<'a> Stillness<'a> {
    pub(super) fn since(started: SystemTime, cache: &'a Cache, dirs: &'a SearchDirs) -> Self {
        Self {
            started,
            cache,
            dirs,
            checked: HashSet::new(),
        }
    }

    pub(super) fn holds_for(&mut self, snapshot: &'a Snapshot) -> bool {
        for Observation { path, seen } in &snapshot.observations {
            let is_still = match seen {
                // A hard link, as package managers make, moves the change time and changes nothing.
                _ if self.dirs.is_installed(path) => self.was_not_written(Path::new(path)),
                Seen::Nothing => self.was_never_there(Path::new(path)),
                _ => self.was_not_touched(Path::new(path)),
            };
            if !is_still {
                return false;
            }
        }
        true
    }

    fn is_before_start(&self, time: SystemTime) -> bool {
        let since_1970 = time.duration_since(SystemTime::UNIX_EPOCH);
        let is_coarse = since_1970.is_ok_and(|since| since.subsec_nanos() == 0);
        let latest = if is_coarse { time + COARSE_TICK } else { time };
        latest < self.started
    }

    fn was_not_written(&self, path: &Path) -> bool {
        let Ok(metadata) = fs::metadata(path) else {
            return true;
        };
        let modified = disk::modified_at(&metadata);
        // Archives can date their files in the future, which no write does.
        self.is_before_start(modified) || modified > SystemTime::now() + COARSE_TICK
    }

    /// A file that was there for a while leaves its trace in the time of its directory.
    fn was_never_there(&mut self, path: &'a Path) -> bool {
        let dir = parent_dir(path);
        // The outputs of other sources arrive there all the time.
        if self.cache.places.is_generated(dir) {
            return true;
        }
        self.was_not_written(dir) && self.was_not_touched(dir)
    }

    /// Neither the file nor anything on the way to it was written, renamed or linked anew.
    pub(super) fn was_not_touched(&mut self, path: &'a Path) -> bool {
        for part in path.ancestors() {
            if !self.checked.insert(part) {
                break;
            }
            if !self.is_in_its_old_place(part) {
                return false;
            }
        }
        true
    }

    fn is_in_its_old_place(&self, path: &Path) -> bool {
        let Ok(metadata) = fs::symlink_metadata(path) else {
            return path.as_os_str().is_empty();
        };
        let changed = disk::changed_at(&metadata);
        // A new entry moves both times of a directory. Renaming it moves only the change time.
        let only_entries_changed = metadata.is_dir() && changed == disk::modified_at(&metadata);
        if !only_entries_changed && !self.is_before_start(changed) {
            return false;
        }
        match fs::read_link(path) {
            Ok(target) => {
                let target = parent_dir(path).join(target);
                path.exists()
                    && target
                        .ancestors()
                        .all(|part| self.is_in_its_old_place(part))
            }
            Err(_) => true,
        }
    }
}
