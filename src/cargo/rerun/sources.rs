//! The rules for a crate's own files: edits, renames, links that are pointed elsewhere, new files.
//!
//! A file that is renamed or linked into place keeps its old time. Only the directory that holds it
//! gets a new one, so each file is watched together with its directory.

mod rewritten;

use std::collections::{HashSet, VecDeque};
use std::fs;
use std::path::{Component, Path, PathBuf};
use std::time::SystemTime;

use rewritten::ScriptTime;

use super::when_created;
use crate::cargo::Build;
use crate::error::{Error, ErrorKind, Result};
use crate::sys::paths;

/// The longest path that Linux takes, without its final NUL.
const LONGEST_PATH: usize = 4095;

/// Each may take a directive of that length, so the deeper parts of a large tree are watched whole.
const DIRS_WATCHED_SINGLY: usize = 64;

/// The extensions of C, C++ and CUDA files.
const SOURCE_EXTENSIONS: [&str; 14] = [
    "c", "cc", "cpp", "cu", "cuh", "cxx", "def", "h", "hh", "hpp", "hxx", "inc", "inl", "ipp",
];

/// Whether the name is that of a C, C++ or CUDA file.
pub(crate) fn has_source_extension(name: &str) -> bool {
    let extension = name.rsplit_once('.').map(|(_, extension)| extension);
    extension.is_some_and(|extension| SOURCE_EXTENSIONS.contains(&extension))
}

/// Reruns the script when a file changes, is replaced, or is reached through another link.
pub(crate) fn watch_file(build: &Build, path: &Path) -> Result<()> {
    Watcher::new(build, SystemTime::now())?.file(path)
}

/// Reruns the script when a file that is missing appears.
pub(crate) fn watch_absent(build: &Build, path: &Path) -> Result<()> {
    let mut watcher = Watcher::new(build, SystemTime::now())?;
    watcher.absent(path)?;
    watcher.finish()
}

/// Reruns the script when a file is added, removed or renamed in or below a directory.
/// Hidden directories and target directories are left out.
pub(crate) fn watch_tree(build: &Build, top: &Path) -> Result<()> {
    let mut watcher = Watcher::new(build, SystemTime::now())?;
    if !cfg!(unix) && watcher.holds_out_dir(top) {
        let summary = format!("Cargo cannot watch {} for new sources", top.display());
        return Err(Error::new(ErrorKind::BadSetting, summary)
            .note("it holds the target directory, which changes in every build")
            .help("move the kernels into a directory of their own, or name them with `files`"));
    }
    let mut visited = HashSet::new();
    let mut pending = VecDeque::from([top.to_owned()]);
    while let Some(dir) = pending.pop_front() {
        if watcher.is_generated(&dir) {
            continue;
        }
        watcher.links_to(&dir)?;
        if !visited.insert(paths::resolved(&dir)) {
            continue;
        }
        if visited.len() > DIRS_WATCHED_SINGLY && !watcher.holds_out_dir(&dir) {
            build.cargo.watch(&dir)?;
            continue;
        }
        watcher.entries(&dir)?;
        for entry in fs::read_dir(&dir).into_iter().flatten().flatten() {
            let path = entry.path();
            let is_hidden = paths::name_of(&path).starts_with('.');
            if !is_hidden && path.is_dir() && !watcher.is_build_output(&path) {
                pending.push_back(path);
            }
        }
    }
    Ok(())
}

/// The outermost part of a missing path that is missing too: `a/b` for `a/b/c.h` if only `a`
/// exists.
pub(crate) fn first_missing(path: &Path) -> &Path {
    let mut missing = path;
    while let Some(parent) = missing.parent()
        && !parent.as_os_str().is_empty()
        && !parent.exists()
    {
        missing = parent;
    }
    missing
}

/// The directory of a file, which is `.` for a bare name.
pub(crate) fn parent_dir(path: &Path) -> &Path {
    match path.parent() {
        Some(parent) if !parent.as_os_str().is_empty() => parent,
        _ => Path::new("."),
    }
}

/// Watches many paths, and looks at each of their directories once.
pub(crate) struct Watcher<'a> {
    build: &'a Build,
    /// What Cargo joins relative paths to.
    package: PathBuf,
    out_dir: Option<PathBuf>,
    real_out_dir: Option<PathBuf>,
    script_time: ScriptTime,
    watched_dirs: HashSet<PathBuf>,
    followed: HashSet<PathBuf>,
    awaited: Vec<PathBuf>,
}

impl<'a> Watcher<'a> {
    /// `first_look` is when the first of the paths was read.
    pub(crate) fn new(build: &'a Build, first_look: SystemTime) -> Result<Self> {
        let package = match build.cx.undeclared("CARGO_MANIFEST_DIR") {
            Some(dir) => PathBuf::from(dir),
            None => std::env::current_dir()?,
        };
        let out_dir = build.cargo.out_dir().ok();
        Ok(Self {
            build,
            package,
            real_out_dir: out_dir.as_deref().map(paths::resolved),
            out_dir,
            script_time: ScriptTime::until(&build.cargo, first_look),
            watched_dirs: HashSet::new(),
            followed: HashSet::new(),
            awaited: Vec::new(),
        })
    }

    /// Like [`watch_file`].
    pub(crate) fn file(&mut self, path: &Path) -> Result<()> {
        if self.is_generated(path) {
            return Ok(());
        }
        if !self.script_time.is_rewritten(&self.build.cargo, path) {
            self.build.cargo.watch(path)?;
        }
        self.entries(parent_dir(path))?;
        self.dirs_above(parent_dir(path))?;
        self.links_to(path)
    }

    /// Notices that a directory inside the package is swapped for another.
    /// The package's top is left out, as programs and editors put unrelated files there.
    fn dirs_above(&mut self, dir: &Path) -> Result<()> {
        let inside = dir.strip_prefix(&self.package).unwrap_or(dir);
        // Elsewhere each would be watched with all that is below it.
        if !cfg!(unix) || inside.is_absolute() {
            return Ok(());
        }
        for above in inside.ancestors().skip(1) {
            if above.file_name().is_none() {
                break;
            }
            self.entries(above)?;
        }
        Ok(())
    }

    /// Like [`watch_absent`], once [`finish`](Self::finish) is called.
    pub(crate) fn absent(&mut self, path: &Path) -> Result<()> {
        if self.is_generated(path) {
            return Ok(());
        }
        let missing = first_missing(path);
        let dir = parent_dir(missing);
        self.links_to(dir)?;
        // Unrelated files come and go in a package's top directory and in those above it.
        let is_busy = dir
            .components()
            .all(|part| matches!(part, Component::CurDir))
            || self.package.starts_with(dir)
            || dir.ends_with("..");
        if cfg!(unix) && (is_busy || missing.is_symlink()) {
            self.awaited.push(self.package.join(missing));
            return Ok(());
        }
        self.entries(dir)
    }

    /// Reruns the script when any link on the way to `path` is pointed elsewhere.
    pub(crate) fn links_to(&mut self, path: &Path) -> Result<()> {
        for part in path.ancestors() {
            if !self.followed.insert(part.to_owned()) {
                break;
            }
            let Ok(target) = fs::read_link(part) else {
                continue;
            };
            // Cargo looks at the time of a link to a directory, but not of a link to a file.
            if part.is_dir() {
                self.entries(part)?;
            } else {
                self.entries(parent_dir(part))?;
            }
            self.links_to(&parent_dir(part).join(target))?;
        }
        Ok(())
    }

    pub(crate) fn finish(mut self) -> Result<()> {
        self.awaited.sort();
        self.awaited.dedup();
        when_created(&self.build.cargo, &self.awaited)
    }

    /// Reruns the script when a name is added to a directory or removed from it.
    ///
    /// Cargo watches a directory with all that is below it. That is right for one that holds only
    /// sources, but another may hold the target directory, or a file that the script writes, and
    /// then the script would run in every build.
    fn entries(&mut self, dir: &Path) -> Result<()> {
        if !self.watched_dirs.insert(dir.to_owned()) || self.is_generated(dir) {
            return Ok(());
        }
        if self.script_time.is_rewritten(&self.build.cargo, dir) {
            return Ok(());
        }
        if cfg!(unix) && !self.holds_only_old_sources(dir) {
            return self.build.cargo.watch(&self.without_contents(dir)?);
        }
        if self.holds_out_dir(dir) {
            return Ok(());
        }
        self.build.cargo.watch(dir)
    }

    /// A spelling of the directory under which Cargo sees its time, and none of its contents.
    ///
    /// It is padded with slashes to the longest path that there can be, so the path of anything
    /// inside is too long, and Cargo passes over what it cannot read. A Cargo that removed the
    /// padding would rerun too often, never too seldom.
    fn without_contents(&self, dir: &Path) -> Result<PathBuf> {
        // Cargo makes paths inside the package relative, which would drop the padding.
        let dir = match dir.strip_prefix(&self.package) {
            Ok(inside) if inside.as_os_str().is_empty() => Path::new("."),
            Ok(inside) => inside,
            Err(_) => dir,
        };
        let name = paths::text(dir)?;
        let (start, used) = if dir.is_absolute() {
            ("", name.len())
        } else {
            ("./", self.package.join("./").as_os_str().len() + name.len())
        };
        let padding = "/".repeat(LONGEST_PATH.saturating_sub(used));
        Ok(PathBuf::from(format!("{start}{padding}{name}")))
    }

    /// What the script writes is newer than its start, so watching that would rerun it every time.
    fn is_generated(&self, path: &Path) -> bool {
        let path = self.package.join(path);
        let mut out_dirs = self.out_dir.iter().chain(&self.real_out_dir);
        out_dirs.any(|dir| path.starts_with(dir))
    }

    fn holds_only_old_sources(&self, dir: &Path) -> bool {
        let Ok(mut entries) = fs::read_dir(dir) else {
            return false;
        };
        let is_old_source = |entry: fs::DirEntry| {
            has_source_extension(&entry.file_name().to_string_lossy())
                && entry.file_type().is_ok_and(|kind| kind.is_file())
                && self.script_time.is_older(&entry.path())
        };
        entries.all(|entry| entry.is_ok_and(is_old_source))
    }

    fn holds_out_dir(&self, dir: &Path) -> bool {
        let out_dir = self.real_out_dir.as_deref();
        out_dir.is_some_and(|out_dir| out_dir.starts_with(paths::resolved(dir)))
    }

    fn is_build_output(&self, dir: &Path) -> bool {
        let is_ours = |target: &Path| paths::resolved(target) == paths::resolved(dir);
        dir.join("CACHEDIR.TAG").exists() || self.build.cargo.target_dir().is_some_and(is_ours)
    }
}
