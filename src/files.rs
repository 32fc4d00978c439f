//! File system helpers whose errors name the path.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use crate::error::{Error, Result};
use crate::text;

/// A time before any build, for files of ours that Cargo watches.
pub(crate) fn long_ago() -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::from_secs(1_000_000_000)
}

/// The names in a directory; none if it cannot be read.
pub(crate) fn names_in(dir: &Path) -> Vec<String> {
    let mut names = Vec::new();
    for entry in fs::read_dir(dir).into_iter().flatten().flatten() {
        names.extend(entry.file_name().into_string());
    }
    names
}

pub(crate) fn name_of(path: &Path) -> &str {
    path.file_name()
        .and_then(|name| name.to_str())
        .unwrap_or_default()
}

pub(crate) fn dir_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

/// The path with its links resolved, for comparing. Windows gives a form that compilers refuse, so never pass it on.
pub(crate) fn resolved(path: &Path) -> PathBuf {
    fs::canonicalize(path).unwrap_or_else(|_| path.to_owned())
}

/// The directories under `base` that match a `/`-separated [pattern](text::matches), greatest version first.
pub(crate) fn matching_dirs(base: &Path, pattern: &str) -> Vec<PathBuf> {
    let mut found = vec![base.to_owned()];
    for part in pattern.split('/').filter(|part| *part != ".") {
        if !part.contains(['*', '#']) {
            for path in &mut found {
                path.push(part);
            }
            continue;
        }
        for dir in std::mem::take(&mut found) {
            let mut names = names_in(&dir);
            names.retain(|name| text::matches(part, name));
            text::sort_greatest_first(&mut names);
            for name in names {
                found.push(dir.join(name));
            }
        }
    }
    found.retain(|path| path.is_dir());
    found
}

/// Whether the last components of `path` match a `/`-separated pattern.
pub(crate) fn ends_with(path: &Path, pattern: &str) -> bool {
    let mut ancestors = path.ancestors();
    pattern.rsplit('/').all(|part| {
        ancestors
            .next()
            .is_some_and(|dir| text::matches(part, name_of(dir)))
    })
}

pub(crate) fn push_new(paths: &mut Vec<PathBuf>, path: PathBuf) {
    if !paths.contains(&path) {
        paths.push(path);
    }
}

pub(crate) fn create_dir(dir: &Path) -> Result<()> {
    fs::create_dir_all(dir).map_err(|cause| Error::io("create", dir, &cause))
}

/// Writes a file unless it has this content already. What was there is unlinked, as it may be a link into a toolkit.
pub(crate) fn write(path: &Path, content: &[u8]) -> Result<()> {
    let same_size = fs::symlink_metadata(path)
        .is_ok_and(|old| old.is_file() && old.len() == content.len() as u64);
    if same_size && fs::read(path).is_ok_and(|old| old == content) {
        return Ok(());
    }
    let _ = fs::remove_file(path);
    fs::write(path, content).map_err(|cause| Error::io("write", path, &cause))
}

/// Makes `original` reachable as `link`.
pub(crate) fn link(original: &Path, link: &Path) -> Result<()> {
    if fs::read_link(link).is_ok_and(|old| old == original) {
        return Ok(());
    }
    let _ = fs::remove_file(link);
    #[cfg(unix)]
    let made = std::os::unix::fs::symlink(original, link);
    // Symbolic links need a privilege on Windows, and hard links need one volume.
    #[cfg(not(unix))]
    let made = fs::hard_link(original, link).or_else(|_| fs::copy(original, link).map(drop));
    made.map_err(|cause| Error::io("create", link, &cause))
}
