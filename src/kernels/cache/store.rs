//! A directory of entries that are written whole and checked when read. Any failure is a miss.
//!
//! An entry is the digest of its content, then the content. Nothing is locked: writers rename finished files into place.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::{Duration, SystemTime};

use super::digest::{self, Digest};
use crate::cargo::Build;
use crate::discovery::variables;
use crate::error::Result;

const DEFAULT_LIMIT: u64 = 2 << 30;

/// An entry's time says when it was last used, to this precision.
const USE_PRECISION: Duration = Duration::from_secs(3600);

/// What a small file really takes on disk.
const BLOCK: u64 = 4096;

pub(in crate::kernels) struct Cache {
    dir: PathBuf,
    limit: u64,
    has_grown: AtomicBool,
}

/// A name that no other thread or process uses at the same time.
pub(in crate::kernels) fn unique_name() -> String {
    static COUNT: AtomicUsize = AtomicUsize::new(0);
    let nanos = SystemTime::UNIX_EPOCH
        .elapsed()
        .unwrap_or_default()
        .subsec_nanos();
    format!(
        "{}-{}-{nanos}",
        std::process::id(),
        COUNT.fetch_add(1, Ordering::Relaxed)
    )
}

fn parse_size(text: &str) -> Option<u64> {
    let text = text.to_ascii_lowercase();
    let (number, unit) = text.split_at(text.find(char::is_alphabetic)?);
    let shift = 10
        * ["k", "m", "g", "t"]
            .iter()
            .position(|known| *known == unit.trim_end_matches('b').trim_end_matches('i'))?
        + 10;
    number
        .trim()
        .parse::<f64>()
        .ok()
        .filter(|number| *number >= 0.0)
        .map(|number| (number * (1_u64 << shift) as f64) as u64)
}

impl Cache {
    pub(in crate::kernels) fn open(build: &Build) -> Result<Self> {
        let cx = &build.cx;
        let limit = match cx.var("CUDA_BUILD_CACHE_SIZE") {
            Some(size) if size.value == "0" => 0,
            Some(size) => parse_size(&size.value).ok_or_else(|| {
                size.invalid("is not a size")
                    .help("write it with a unit, as `500M` or `10G`")
            })?,
            None => DEFAULT_LIMIT,
        };
        let dir = match cx.var("CUDA_BUILD_CACHE_DIR") {
            Some(setting)
                if Path::new(&setting.value).is_relative() && !setting.value.starts_with("~/") =>
            {
                return Err(setting
                    .invalid("is a relative path")
                    .note("each build script runs in its own package")
                    .help("make it absolute"));
            }
            Some(setting) => {
                let dir = variables::path(cx, &setting.value);
                // A read-only or full cache still serves what it has, but a file in the way is a mistake.
                if dir.ancestors().any(Path::is_file) {
                    return Err(setting
                        .invalid("is not a directory")
                        .help("correct it, or unset it"));
                }
                dir
            }
            None => build
                .cargo
                .target_dir()
                .unwrap_or(&build.cargo.out_dir()?)
                .join("cuda-build-cache"),
        };
        // Trimming deletes files, so it gets a directory that holds nothing of the user's.
        let dir = dir.join("kernels-v1");
        let _ = fs::create_dir_all(&dir);
        Ok(Self {
            dir,
            limit,
            has_grown: AtomicBool::new(false),
        })
    }

    fn path(&self, key: Digest, kind: &str) -> PathBuf {
        self.dir.join(format!("{key:032x}.{kind}"))
    }

    /// The entry's content as a stream that is not yet checked, and the digest that it must have.
    pub(in crate::kernels) fn entry(&self, key: Digest, kind: &str) -> Option<(File, Digest)> {
        let (mut file, mut digest) = (File::open(self.path(key, kind)).ok()?, [0; 16]);
        file.read_exact(&mut digest).ok()?;
        if file
            .metadata()
            .ok()?
            .modified()
            .ok()?
            .elapsed()
            .is_ok_and(|age| age > USE_PRECISION)
        {
            let _ = File::options()
                .append(true)
                .open(self.path(key, kind))
                .and_then(|file| file.set_modified(SystemTime::now()));
        }
        Some((file, Digest::from_le_bytes(digest)))
    }

    pub(in crate::kernels) fn read(&self, key: Digest, kind: &str) -> Option<Vec<u8>> {
        let ((mut file, digest), mut content) = (self.entry(key, kind)?, Vec::new());
        file.read_to_end(&mut content).ok()?;
        (digest::of_bytes(&content) == digest).then_some(content)
    }

    pub(in crate::kernels) fn write(
        &self,
        key: Digest,
        kind: &str,
        content: &[u8],
    ) -> io::Result<()> {
        self.write_stream(key, kind, digest::of_bytes(content), &mut &*content)
    }

    pub(in crate::kernels) fn write_stream(
        &self,
        key: Digest,
        kind: &str,
        digest: Digest,
        content: &mut dyn Read,
    ) -> io::Result<()> {
        let temporary = self.dir.join(unique_name());
        let mut write = || {
            let mut file = File::create_new(&temporary)?;
            file.write_all(&digest.to_le_bytes())?;
            io::copy(content, &mut file)?;
            drop(file);
            fs::rename(&temporary, self.path(key, kind))
        };
        self.has_grown.fetch_or(kind == "out", Ordering::Relaxed);
        write().inspect_err(|_| drop(fs::remove_file(&temporary)))
    }

    /// Deletes the entries that were used longest ago, and what killed builds left, until the cache is within its limit.
    pub(in crate::kernels) fn trim(&self) {
        if !self.has_grown.load(Ordering::Relaxed) {
            return;
        }
        let mut entries = Vec::new();
        for entry in fs::read_dir(&self.dir).into_iter().flatten().flatten() {
            if let Ok(metadata) = entry.metadata() {
                entries.push((
                    metadata.modified().ok(),
                    metadata.len().next_multiple_of(BLOCK),
                    entry.path(),
                ));
            }
        }
        entries.sort_by(|a, b| a.0.cmp(&b.0));
        let mut size: u64 = entries.iter().map(|(_, length, _)| length).sum();
        for (_, length, path) in entries {
            if size > self.limit && fs::remove_file(path).is_ok() {
                size -= length;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_need_a_unit() {
        assert_eq!(
            ["500M", "1.5 GiB", "2kb"].map(parse_size),
            [Some(500 << 20), Some(3 << 29), Some(2048)]
        );
        assert_eq!(
            ["500", "-1G", "G", "5 parsecs", "é"].map(parse_size),
            [None; 5]
        );
    }
}
