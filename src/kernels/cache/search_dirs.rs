//! The directories in which a compiler may look for headers, and whose each is.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use crate::sys::paths;

/// The path in a form in which equal paths are equal text.
fn comparable(path: &str) -> Cow<'_, str> {
    if cfg!(windows) {
        return Cow::Owned(path.to_lowercase().replace('\\', "/"));
    }
    Cow::Borrowed(path)
}

/// What follows `dir` in `path`.
pub(super) fn within<'a>(path: &'a str, dir: &str) -> Option<&'a str> {
    let (start, rest) = path.split_at_checked(dir.len())?;
    let is_inside = matches!(rest.as_bytes(), [] | [b'/' | b'\\', ..]);
    if !is_inside || comparable(start) != comparable(dir) {
        return None;
    }
    Some(rest.get(1..).unwrap_or_default())
}

fn text_of(dir: &Path) -> String {
    let tidy: PathBuf = dir.components().collect();
    tidy.to_string_lossy().into_owned()
}

pub(in crate::kernels) struct SearchDirs {
    /// Those that the crate or its user gave.
    pub own: Vec<String>,
    /// The toolkit's and the host compiler's.
    pub installed: Vec<String>,
}

impl SearchDirs {
    pub(in crate::kernels) fn new(own: &[PathBuf], installed: &[PathBuf]) -> Self {
        let mut dirs = Self {
            own: Vec::new(),
            installed: Vec::new(),
        };
        for dir in installed {
            // gcc names a system header by its resolved path where that is shorter.
            for spelling in [text_of(dir), text_of(&paths::resolved(dir))] {
                if !dirs.installed.contains(&spelling) {
                    dirs.installed.push(spelling);
                }
            }
        }
        for dir in own.iter().map(|dir| text_of(dir)) {
            if !dirs.installed.contains(&dir) && !dirs.own.contains(&dir) {
                dirs.own.push(dir);
            }
        }
        dirs
    }

    pub(super) fn all(&self) -> impl Iterator<Item = &String> {
        self.own.iter().chain(&self.installed)
    }

    /// Whether the innermost of the directories that holds `path` is an installed one.
    pub(in crate::kernels) fn is_installed(&self, path: &str) -> bool {
        let longest_holder = |dirs: &[String]| {
            let mut longest = 0;
            for dir in dirs {
                if dir.len() > longest && within(path, dir).is_some() {
                    longest = dir.len();
                }
            }
            longest
        };
        longest_holder(&self.installed) > longest_holder(&self.own)
    }
}
