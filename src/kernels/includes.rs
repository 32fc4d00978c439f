//! The files that a compile read, and the names under which a new file could take their place.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{MAIN_SEPARATOR_STR, Path, PathBuf};
use std::sync::Mutex;

use super::digest::{self, Digest, Digests};
use super::sources;
use crate::cargo::lock;
use crate::{files, order};

/// The prerequisites in a Makefile rule. gcc escapes spaces, `#` and `$`; nvcc only spaces.
pub(super) fn parse_depfile(text: &str) -> Vec<String> {
    let text =
        text.replace("\\\r\n", " ").replace("\\\n", " ").replace("\\ ", "\0").replace("\\#", "#").replace("$$", "$");
    let rule = text.lines().find(|line| !line.trim().is_empty()).unwrap_or_default();
    let prerequisites = rule.split_once(": ").map_or("", |(_, rest)| rest);
    prerequisites.split([' ', '\t']).filter(|word| !word.is_empty()).map(|word| word.replace('\0', " ")).collect()
}

/// A path in the one spelling that lists use. `nvcc` reaches its own headers through `bin/..`.
pub(super) fn listed(path: &Path) -> String {
    let path = sources::portable(path).to_string_lossy().into_owned();
    let shortened = path.replacen(&["", "bin", "..", ""].join(MAIN_SEPARATOR_STR), MAIN_SEPARATOR_STR, 1);
    if shortened != path && files::resolved(Path::new(&shortened)) == files::resolved(Path::new(&path)) {
        shortened
    } else {
        path
    }
}

/// The name in quotes or angle brackets at the start of the text.
pub(super) fn header_name(text: &str) -> Option<&str> {
    let text = text.trim_start();
    let end = if text.starts_with('<') { '>' } else { '"' };
    text.strip_prefix(['<', '"'])?
        .split_once(end)
        .map(|(name, _)| name)
        .filter(|name| !name.is_empty() && !name.contains('\n'))
}

/// What one compile depended on besides its source. Sources that include the same files share one list.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Includes {
    pub files: BTreeSet<String>,
    /// The directories of the crate's own files, where `#include "..."` looks first.
    pub own_dirs: BTreeSet<String>,
    /// The names that `__has_include` asked about.
    pub probed: BTreeSet<String>,
}

impl Includes {
    pub(super) fn to_text(&self) -> String {
        let sets = [("f", &self.files), ("d", &self.own_dirs), ("?", &self.probed)];
        sets.iter().flat_map(|(tag, set)| set.iter().map(move |item| format!("{tag}{item}\n"))).collect()
    }

    pub(super) fn from_text(text: &str) -> Self {
        let mut includes = Self::default();
        for line in text.lines() {
            match line.split_at_checked(1) {
                Some(("f", file)) => includes.files.insert(file.to_owned()),
                Some(("d", dir)) => includes.own_dirs.insert(dir.to_owned()),
                Some((_, name)) => includes.probed.insert(name.to_owned()),
                None => false,
            };
        }
        includes
    }

    /// Notes one of the crate's own files.
    pub(super) fn add_own(&mut self, path: &str) {
        let dir = files::dir_of(Path::new(path)).to_string_lossy();
        self.own_dirs.insert(if dir.is_empty() { ".".to_owned() } else { dir.into_owned() });
        let content = std::fs::read(path).unwrap_or_default();
        for after in String::from_utf8_lossy(&content).split("__has_include").skip(1) {
            self.probed
                .extend(after.split_once('(').and_then(|(_, argument)| header_name(argument)).map(str::to_owned));
        }
    }

    /// Every name that an `#include` may have used for these files.
    fn names<'a>(&'a self, dirs: &[&str]) -> Vec<&'a str> {
        let mut names: Vec<&str> = self.probed.iter().map(String::as_str).collect();
        for file in &self.files {
            for dir in dirs {
                let within = file.strip_prefix(dir).and_then(|rest| rest.strip_prefix(['/', '\\']));
                names.extend(within.or((*dir == "." && Path::new(file).is_relative()).then_some(file)));
            }
        }
        order::sort(&mut names);
        names.dedup();
        names
    }
}

/// The directories that a compiler searches.
#[derive(Default)]
pub(super) struct SearchPath {
    /// Those that the crate or its user gave.
    pub own: Vec<String>,
    /// The toolkit's and the host compiler's.
    pub installed: Vec<String>,
    listings: Mutex<HashMap<String, HashSet<String>>>,
}

/// What the included files are like now.
pub(super) struct State {
    pub digest: Digest,
    /// The paths in the crate's own directories at which a new file would be included instead.
    pub shadows: Vec<PathBuf>,
}

impl SearchPath {
    /// gcc reports a system header by its resolved path where that is shorter, so installed directories get both forms.
    pub(super) fn new(own: Vec<String>, installed_dirs: &[PathBuf]) -> Self {
        let mut installed: Vec<String> = Vec::new();
        for dir in installed_dirs.iter().flat_map(|dir| [dir.clone(), files::resolved(dir)]).map(|dir| listed(&dir)) {
            if !installed.contains(&dir) {
                installed.push(dir);
            }
        }
        Self { own, installed, listings: Mutex::default() }
    }

    pub(super) fn is_installed(&self, path: &str) -> bool {
        let is_in = |dirs: &[String]| {
            dirs.iter().any(|dir| path.strip_prefix(dir.as_str()).is_some_and(|rest| rest.starts_with(['/', '\\'])))
        };
        is_in(&self.installed) && !is_in(&self.own)
    }

    /// Digests the files' content, and which of their names exist in which directory. `None` if one is gone.
    pub(super) fn state(&self, includes: &Includes, digests: &Digests) -> Option<State> {
        let mut summary = Vec::new();
        for file in &includes.files {
            summary.extend_from_slice(&digests.of(file)?.to_le_bytes());
        }
        let others = includes.own_dirs.iter().filter(|dir| !self.own.contains(dir));
        let own: Vec<&str> = others.chain(&self.own).map(String::as_str).collect();
        let dirs: Vec<&str> = own.iter().copied().chain(self.installed.iter().map(String::as_str)).collect();
        let names: Vec<(&str, &str)> =
            includes.names(&dirs).into_iter().map(|name| (name.split('/').next().unwrap_or(name), name)).collect();
        let (mut shadows, mut listings) = (Vec::new(), lock(&self.listings));
        for (position, dir) in dirs.iter().enumerate() {
            let listed = listings
                .entry((*dir).to_owned())
                .or_insert_with(|| files::names_in(Path::new(dir)).iter().map(|name| name.to_lowercase()).collect());
            let mut last: Option<(&str, bool)> = None;
            for (index, &(first, name)) in names.iter().enumerate() {
                let is_new = last.is_none_or(|(known, _)| known != first);
                if is_new {
                    last = Some((
                        first,
                        first.starts_with('.') || first.is_empty() || listed.contains(&first.to_lowercase()),
                    ));
                }
                let may_exist = last.is_some_and(|(_, may_exist)| may_exist);
                if may_exist && Path::new(dir).join(name).exists() {
                    summary.extend_from_slice(&[position.to_le_bytes(), index.to_le_bytes()].concat());
                } else if position < own.len() && (may_exist || is_new) {
                    shadows.push(Path::new(dir).join(if may_exist { name } else { first }));
                }
            }
        }
        Some(State { digest: digest::of_bytes(&summary), shadows })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn depfiles_of_both_compilers_are_read() {
        assert_eq!(
            parse_depfile("a b.o : k.cu \\\r\n    C:/x\\ y/a.h \\\r\n    b.h\r\n"),
            ["k.cu", "C:/x y/a.h", "b.h"]
        );
        assert_eq!(parse_depfile("k.o: k.cu \\\n a\\#$$.h\n\na.h:\n"), ["k.cu", "a#$.h"]);
    }

    #[test]
    fn escaped_paths_read_back() {
        for body in crate::text::tests::random_texts(&["a", " ", "é", ":", "/", "#"]) {
            let path = format!("/{body}.h");
            assert_eq!(parse_depfile(&format!("k.o: {}\n", path.replace(' ', "\\ ").replace('#', "\\#"))), [path]);
        }
    }
}
