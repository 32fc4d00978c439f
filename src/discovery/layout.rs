//! Applies a row of [`layouts`](super::layouts) to a directory.

use std::path::{Path, PathBuf};

pub(crate) use super::layouts::ADD_ON;
use super::layouts::{INSTALLER, LAYOUTS};
use crate::environment::Context;
use crate::sys::{paths, patterns};

/// Who installed the files. That decides where their versions are recorded and how more are
/// installed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Packaging {
    /// One directory for all wheels of a major, from CUDA 13 on.
    Wheels,
    /// One directory for each wheel, shared by CUDA 11 and 12.
    SplitWheels,
    Conda,
    Distribution,
    Nvidia,
}

type Patterns = &'static [&'static str];

#[derive(Debug)]
pub(crate) struct Layout {
    pub name: &'static str,
    pub packaging: Packaging,
    /// The layout applies only where the root's path ends like this.
    pub(super) named: &'static str,
    /// If there are any, one of these directories must exist too.
    pub(super) holds: Patterns,
    pub(super) include: Patterns,
    pub(super) lib: Patterns,
    pub(super) dll: Patterns,
    pub(super) bin: Patterns,
    pub(super) bitcode: Patterns,
}

/// The directories of an installation that exist, in search order.
#[derive(Clone, Debug, Default)]
pub(crate) struct Dirs {
    pub include: Vec<PathBuf>,
    pub lib: Vec<PathBuf>,
    /// Where shared libraries are: the same as `lib`, except on Windows.
    pub shared: Vec<PathBuf>,
    pub bin: Vec<PathBuf>,
    pub bitcode: Vec<PathBuf>,
}

/// A directory that a layout is applied to.
#[derive(Clone, Debug)]
pub(crate) struct Prefix {
    /// As the user reaches it, so that switching a link is noticed.
    pub path: PathBuf,
    /// Its one spelling, for comparing.
    pub real: PathBuf,
    /// The `targets/*` directory that a setting named.
    pub target_dir: Option<String>,
}

impl Prefix {
    pub(crate) fn new(path: PathBuf) -> Self {
        Self {
            real: paths::resolved(&path),
            path,
            target_dir: None,
        }
    }

    /// Text that is equal for all spellings of one directory.
    pub(crate) fn identity(&self) -> String {
        let real = self.real.to_string_lossy();
        // Some network drives keep the letter case that they were asked with.
        if cfg!(windows) {
            real.to_lowercase()
        } else {
            real.into_owned()
        }
    }

    /// The directory under `targets` to use.
    pub(crate) fn target_dir(&self, cx: &Context) -> Option<&'static str> {
        let mut present = cx.target.toolkit_dirs().to_vec();
        present.retain(|name| self.path.join("targets").join(name).is_dir());
        let named = self.target_dir.as_deref();
        if let Some(name) = present.iter().find(|name| Some(**name) == named) {
            return Some(name);
        }
        // Only ARM has two: the servers' first, then Jetson's.
        if present.len() > 1 && cx.system_path("etc/nv_tegra_release").exists() {
            return present.pop();
        }
        present.first().copied()
    }

    /// A pattern that starts with `..` climbs from the real directory, not from a link to it.
    fn matching_dirs(&self, mut pattern: &str) -> Vec<PathBuf> {
        let mut base: &Path = if pattern.starts_with("../") {
            &self.real
        } else {
            &self.path
        };
        while let Some(rest) = pattern.strip_prefix("../") {
            base = paths::dir_of(base);
            pattern = rest;
        }
        patterns::matching_dirs(base, pattern)
    }
}

impl Layout {
    pub(crate) fn of(prefix: &Prefix) -> &'static Self {
        let layout = LAYOUTS.iter().find(|layout| layout.applies_to(prefix));
        layout.unwrap_or(&INSTALLER)
    }

    fn applies_to(&self, prefix: &Prefix) -> bool {
        if !patterns::ends_with(&prefix.real, self.named) {
            return false;
        }
        let exists = |pattern: &&str| !prefix.matching_dirs(pattern).is_empty();
        self.holds.is_empty() || self.holds.iter().any(exists)
    }

    /// The `site-packages` directory, if this is a layout of wheels.
    pub(crate) fn site<'a>(&self, prefix: &'a Prefix) -> Option<&'a Path> {
        match self.packaging {
            Packaging::Wheels => prefix.real.parent()?.parent(),
            Packaging::SplitWheels => prefix.real.parent(),
            _ => None,
        }
    }

    /// Adds the directories that exist under `prefix`.
    pub(crate) fn add_dirs(
        &self,
        cx: &Context,
        prefix: &Prefix,
        major: Option<u64>,
        dirs: &mut Dirs,
    ) {
        let expander = Expander::new(cx, prefix, major);
        expander.add(self.include, &mut dirs.include);
        expander.add(self.lib, &mut dirs.lib);
        expander.add(self.bin, &mut dirs.bin);
        expander.add(self.bitcode, &mut dirs.bitcode);
        if cx.target.is_windows() {
            expander.add(self.dll, &mut dirs.shared);
        } else {
            dirs.shared.clone_from(&dirs.lib);
        }
    }
}

/// Turns patterns into the directories that exist under one prefix.
struct Expander<'a> {
    prefix: &'a Prefix,
    /// Each placeholder with its value, if it has one here.
    placeholders: [(&'static str, Option<String>); 6],
}

impl<'a> Expander<'a> {
    fn new(cx: &Context, prefix: &'a Prefix, major: Option<u64>) -> Self {
        let target = &cx.target;
        let windows_dir = target.is_windows().then(|| target.windows_dir());
        let any_major = major.map_or_else(|| "##".to_owned(), |major| major.to_string());
        let placeholders = [
            ("{target}", prefix.target_dir(cx).map(str::to_owned)),
            ("{win}", windows_dir.map(str::to_owned)),
            ("{multiarch}", Some(target.multiarch())),
            ("{cpu}", target.triple.split('-').next().map(str::to_owned)),
            ("{major}", Some(any_major)),
            ("{name}", Some(paths::name_of(&prefix.real).to_owned())),
        ];
        Self {
            prefix,
            placeholders,
        }
    }

    fn add(&self, rows: Patterns, dirs: &mut Vec<PathBuf>) {
        for row in rows {
            let mut alternatives = row.split('|').map(|pattern| self.existing(pattern));
            let first_that_exists = alternatives.find(|found| !found.is_empty());
            for dir in first_that_exists.unwrap_or_default() {
                paths::push_new(dirs, dir);
            }
        }
    }

    fn existing(&self, pattern: &str) -> Vec<PathBuf> {
        let Some(pattern) = self.filled_in(pattern) else {
            return Vec::new();
        };
        let mut found = self.prefix.matching_dirs(&pattern);
        if pattern.starts_with('*') {
            // `nvidia/cu13` lies among the split wheels' directories, but is another toolkit.
            let is_other_toolkit = |dir: &Path| patterns::ends_with(dir, "nvidia/cu##");
            found.retain(|dir| !dir.ancestors().take(3).any(is_other_toolkit));
        }
        found
    }

    /// `None` if the pattern has a placeholder without a value.
    fn filled_in(&self, pattern: &str) -> Option<String> {
        let mut pattern = pattern.to_owned();
        for (placeholder, value) in &self.placeholders {
            // The first test is only for speed: most patterns have no placeholder.
            if pattern.as_bytes().contains(&b'{') && pattern.contains(placeholder) {
                pattern = pattern.replace(placeholder, value.as_ref()?);
            }
        }
        Some(pattern)
    }
}
