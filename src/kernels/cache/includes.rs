//! The files that a compile read, and the names under which a new file could take their place.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{MAIN_SEPARATOR_STR, Path, PathBuf};
use std::sync::Mutex;

use super::digest::{self, Digest, Digests};
use crate::kernels::sources;
use crate::sys::{self, files, paths};

/// The prerequisites in a Makefile rule. gcc escapes spaces, `#` and `$`; nvcc only spaces.
pub(in crate::kernels) fn parse_depfile(text: &str) -> Vec<String> {
    let text = text
        .replace("\\\r\n", " ")
        .replace("\\\n", " ")
        .replace("\\ ", "\0")
        .replace("\\#", "#")
        .replace("$$", "$");
    let rule = text
        .lines()
        .find(|line| !line.trim().is_empty())
        .unwrap_or_default();
    let prerequisites = rule.split_once(": ").map_or("", |(_, rest)| rest);
    prerequisites
        .split([' ', '\t'])
        .filter(|word| !word.is_empty())
        .map(|word| word.replace('\0', " "))
        .collect()
}

/// A path in the one spelling that lists use. `nvcc` reaches its own headers through `bin/..`.
pub(in crate::kernels) fn listed(path: &Path) -> String {
    let path = sources::portable(path).to_string_lossy().into_owned();
    let shortened = path.replacen(
        &["", "bin", "..", ""].join(MAIN_SEPARATOR_STR),
        MAIN_SEPARATOR_STR,
        1,
    );
    if shortened != path
        && paths::resolved(Path::new(&shortened)) == paths::resolved(Path::new(&path))
    {
        shortened
    } else {
        path
    }
}

/// The name in quotes or angle brackets at the start of the text.
pub(in crate::kernels) fn header_name(text: &str) -> Option<&str> {
    let text = text.trim_start();
    let end = if text.starts_with('<') { '>' } else { '"' };
    text.strip_prefix(['<', '"'])?
        .split_once(end)
        .map(|(name, _)| name)
        .filter(|name| !name.is_empty() && !name.contains('\n'))
}

/// What one compile depended on besides its source. Sources that include the same files share one list.
#[derive(Debug, Default, PartialEq)]
pub(in crate::kernels) struct Includes {
    pub files: BTreeSet<String>,
    /// The directories of the crate's own files, where `#include "..."` looks first.
    pub own_dirs: BTreeSet<String>,
    /// The names that `__has_include` asked about.
    pub probed: BTreeSet<String>,
}

impl Includes {
    pub(in crate::kernels) fn to_text(&self) -> String {
        let sets = [
            ("f", &self.files),
            ("d", &self.own_dirs),
            ("?", &self.probed),
        ];
        sets.iter()
            .flat_map(|(tag, set)| set.iter().map(move |item| format!("{tag}{item}\n")))
            .collect()
    }

    pub(in crate::kernels) fn from_text(text: &str) -> Self {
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
    pub(in crate::kernels) fn add_own(&mut self, path: &str) {
        let dir = paths::dir_of(Path::new(path)).to_string_lossy();
        self.own_dirs.insert(if dir.is_empty() {
            ".".to_owned()
        } else {
            dir.into_owned()
        });
        let content = std::fs::read(path).unwrap_or_default();
        for after in String::from_utf8_lossy(&content)
            .split("__has_include")
            .skip(1)
        {
            self.probed.extend(
                after
                    .split_once('(')
                    .and_then(|(_, argument)| header_name(argument))
                    .map(str::to_owned),
            );
        }
    }

    /// Every name that an `#include` may have used for these files, with the position of each directory that is known
    /// to hold it.
    fn names<'a>(&'a self, dirs: &[&str]) -> Vec<(&'a str, Option<usize>)> {
        let mut names: Vec<_> = self
            .probed
            .iter()
            .map(|name| (name.as_str(), None))
            .collect();
        for file in &self.files {
            for (position, dir) in dirs.iter().enumerate() {
                if let Some(name) = within(file, dir)
                    .or((*dir == "." && Path::new(file).is_relative()).then_some(file))
                {
                    names.push((name, Some(position)));
                }
            }
        }
        names.sort();
        names
    }
}

fn within<'a>(path: &'a str, dir: &str) -> Option<&'a str> {
    let rest = path.strip_prefix(dir)?;
    matches!(rest.as_bytes(), [b'/' | b'\\', ..]).then(|| &rest[1..])
}

/// The directories that a compiler searches.
#[derive(Default)]
pub(in crate::kernels) struct SearchPath {
    /// Those that the crate or its user gave.
    pub own: Vec<String>,
    /// The toolkit's and the host compiler's.
    pub installed: Vec<String>,
    listings: Mutex<HashMap<String, HashSet<String>>>,
}

/// What the included files are like now.
pub(in crate::kernels) struct State {
    pub digest: Digest,
    /// The paths in the crate's own directories at which a new file would be included instead.
    pub shadows: Vec<PathBuf>,
}

impl SearchPath {
    /// gcc reports a system header by its resolved path where that is shorter, so installed directories get both forms.
    pub(in crate::kernels) fn new(own: Vec<String>, installed_dirs: &[PathBuf]) -> Self {
        let mut installed: Vec<String> = Vec::new();
        for dir in installed_dirs
            .iter()
            .flat_map(|dir| [dir.clone(), paths::resolved(dir)])
            .map(|dir| listed(&dir))
        {
            if !installed.contains(&dir) {
                installed.push(dir);
            }
        }
        Self {
            own,
            installed,
            listings: Mutex::default(),
        }
    }

    pub(in crate::kernels) fn is_installed(&self, path: &str) -> bool {
        let is_in = |dirs: &[String]| dirs.iter().any(|dir| within(path, dir).is_some());
        is_in(&self.installed) && !is_in(&self.own)
    }

    /// Digests the files' content, and which of their names exist in which directory. `None` if one is gone.
    pub(in crate::kernels) fn state(
        &self,
        includes: &Includes,
        digests: &Digests,
    ) -> Option<State> {
        let mut summary = Vec::new();
        for file in &includes.files {
            summary.extend_from_slice(&digests.of(file)?.to_le_bytes());
        }
        let others = includes
            .own_dirs
            .iter()
            .filter(|dir| !self.own.contains(dir));
        let own: Vec<&str> = others.chain(&self.own).map(String::as_str).collect();
        let dirs: Vec<&str> = own
            .iter()
            .copied()
            .chain(self.installed.iter().map(String::as_str))
            .collect();
        let mut listings = sys::lock(&self.listings);
        for dir in &dirs {
            if !listings.contains_key(*dir) {
                listings.insert(
                    (*dir).to_owned(),
                    files::names_in(Path::new(dir))
                        .iter()
                        .map(|name| name.to_lowercase())
                        .collect(),
                );
            }
        }
        let listings: Vec<&HashSet<String>> = dirs.iter().map(|dir| &listings[*dir]).collect();
        let (names, mut shadows, mut start) = (includes.names(&dirs), Vec::new(), 0);
        // Most names share their first component, as `bits/` or `cuda/`, and most directories lack it.
        let first_of = |name: &str| name.find('/').unwrap_or(name.len());
        while let Some(&(name, _)) = names.get(start) {
            let first = &name[..first_of(name)];
            let count = names[start..]
                .iter()
                .take_while(|(other, _)| &other[..first_of(other)] == first)
                .count();
            let lower = first.to_lowercase();
            for (position, dir) in dirs.iter().enumerate() {
                if !first.starts_with('.')
                    && !first.is_empty()
                    && !listings[position].contains(&lower)
                {
                    shadows.extend((position < own.len()).then(|| Path::new(dir).join(first)));
                    continue;
                }
                for (index, holders) in names[start..start + count]
                    .chunk_by(|a, b| a.0 == b.0)
                    .enumerate()
                {
                    let path = || Path::new(dir).join(holders[0].0);
                    if holders.iter().any(|holder| holder.1 == Some(position)) || path().exists() {
                        summary.extend_from_slice(
                            &[position, start, index].map(usize::to_le_bytes).concat(),
                        );
                    } else if position < own.len() {
                        shadows.push(path());
                    }
                }
            }
            start += count;
        }
        Some(State {
            digest: digest::of_bytes(&summary),
            shadows,
        })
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
        assert_eq!(
            parse_depfile("k.o: k.cu \\\n a\\#$$.h\n\na.h:\n"),
            ["k.cu", "a#$.h"]
        );
    }

    #[test]
    fn escaped_paths_read_back() {
        for body in crate::sys::random_texts(&["a", " ", "é", ":", "/", "#"]) {
            let path = format!("/{body}.h");
            assert_eq!(
                parse_depfile(&format!(
                    "k.o: {}\n",
                    path.replace(' ', "\\ ").replace('#', "\\#")
                )),
                [path]
            );
        }
    }
}
