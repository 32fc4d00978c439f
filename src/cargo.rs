//! Cargo's directives, as data first and as output second.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use crate::error::{Error, ErrorKind, Result};
use crate::{files, text};

/// A set of directives that is printed whole or not at all.
#[derive(Default)]
pub(crate) struct Batch(Vec<String>);

impl Batch {
    /// Adds `cargo:<key>=<value>`. One colon, because Cargo refuses two from packages that support Rust below 1.77.
    pub(crate) fn push(&mut self, key: &str, value: &str) {
        self.0.push(format!("cargo:{key}={value}"));
    }
}

#[derive(Debug, Default)]
struct Log {
    lines: Vec<String>,
    said_once: HashSet<String>,
}

/// Every directive of one search and its toolkit.
#[derive(Debug)]
pub(crate) struct Directives {
    print: bool,
    log: Mutex<Log>,
}

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A path as it can stand in a directive: Cargo starts a new directive at a newline and drops lines that are not UTF-8.
pub(crate) fn path_text(path: &Path) -> Result<&str> {
    // Unoptimised, a search for one character is many times faster than one for several.
    let is_plain = |text: &&str| {
        !text.contains('\n') && !text.contains('\r') && !text.contains(char::REPLACEMENT_CHARACTER)
    };
    path.to_str().filter(is_plain).ok_or_else(|| {
        Error::new(
            ErrorKind::BadSetting,
            format!("the path {path:?} holds a newline or is not UTF-8"),
        )
        .note("Cargo cannot be told about such a path")
        .help("rename the directory, or reach it through a link with a plain name")
    })
}

impl Directives {
    pub(crate) fn new(print: bool) -> Self {
        Self {
            print,
            log: Mutex::default(),
        }
    }

    pub(crate) fn lines(&self) -> Vec<String> {
        lock(&self.log).lines.clone()
    }

    pub(crate) fn emit(&self, batch: Batch) {
        if self.print && !batch.0.is_empty() {
            println!("{}", batch.0.join("\n"));
        }
        lock(&self.log).lines.extend(batch.0);
    }

    fn once(&self, key: &str, value: &str) {
        let line = format!("cargo:{key}={value}");
        if lock(&self.log).said_once.insert(line.clone()) {
            self.emit(Batch(vec![line]));
        }
    }

    /// A line for `cargo build -vv`, which Cargo does not interpret.
    #[cfg(feature = "kernels")]
    pub(crate) fn progress(&self, message: &str) {
        self.emit(Batch(
            message
                .lines()
                .map(|line| format!("cuda-build: {line}"))
                .collect(),
        ));
    }

    pub(crate) fn warn(&self, message: &str) {
        for line in message.lines() {
            self.once("warning", line);
        }
    }

    pub(crate) fn watch_variable(&self, name: &str) {
        if !name.contains(['\n', '\r']) {
            self.once("rerun-if-env-changed", name);
        }
    }

    pub(crate) fn watch(&self, path: &Path) -> Result<()> {
        self.once("rerun-if-changed", path_text(path)?);
        Ok(())
    }

    /// Watches an installed file, unless it is dated in the future, which would rerun the script on every build.
    pub(crate) fn watch_installed(&self, path: &Path) -> Result<()> {
        match fs::metadata(path).and_then(|metadata| metadata.modified()) {
            Ok(modified) if modified <= SystemTime::now() => self.watch(path),
            _ => Ok(()),
        }
    }

    /// Reruns the script when one of `paths`, none of which exists, appears.
    ///
    /// Cargo reruns on every build for a missing path, but passes over dangling links in a watched directory, and sees a
    /// link as new once it resolves. Only Unix lets everyone make links, so elsewhere this does nothing.
    pub(crate) fn watch_absent(&self, work_dir: &Path, paths: &[PathBuf]) -> Result<()> {
        if paths.is_empty() || !cfg!(unix) {
            return Ok(());
        }
        let dir = work_dir.join(text::short_hash(&format!("{paths:?}")));
        if !fs::metadata(&dir)
            .and_then(|metadata| metadata.modified())
            .is_ok_and(|time| time == files::long_ago())
        {
            files::create_dir(&dir)?;
            for (index, path) in paths.iter().enumerate() {
                files::link(path, &dir.join(index.to_string()))?;
            }
            fs::File::open(&dir)?.set_modified(files::long_ago())?;
        }
        self.watch(&dir)
    }
}
