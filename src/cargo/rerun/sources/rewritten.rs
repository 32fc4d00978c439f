//! Recognises files that the script itself writes into the package in every run.
//!
//! They are always newer than the script's start, so watching them would rerun it for ever.

use std::fs;
use std::path::Path;
use std::time::SystemTime;

use crate::cargo::Cargo;
use crate::sys::{files, short_hash};

fn modified(path: &Path) -> Option<SystemTime> {
    fs::metadata(path).ok()?.modified().ok()
}

/// The part of this run in which the script may have written inputs of its own.
pub(super) struct ScriptTime {
    /// Unknown where Cargo does not run the script.
    start: Option<SystemTime>,
    end: SystemTime,
}

impl ScriptTime {
    pub(super) fn until(cargo: &Cargo, end: SystemTime) -> Self {
        let out_dir = cargo.out_dir().ok();
        let start = out_dir.and_then(|dir| modified(&dir.with_file_name("invoked.timestamp")));
        Self { start, end }
    }

    /// Whether Cargo will take the file for unchanged after this run.
    pub(super) fn is_older(&self, path: &Path) -> bool {
        modified(path).is_some_and(|time| time <= self.start.unwrap_or(self.end))
    }

    /// Whether a file or directory was written in this time, and with the same content in an
    /// earlier run too. Once could have been the user, saving at that moment.
    pub(super) fn is_rewritten(&self, cargo: &Cargo, path: &Path) -> bool {
        let Some(start) = self.start else {
            return false;
        };
        if !modified(path).is_some_and(|time| start < time && time <= self.end) {
            return false;
        }
        let Ok(notes) = cargo.work_dir("rewritten") else {
            return false;
        };
        let note = notes.join(short_hash(&path.to_string_lossy()));
        let content = content_hash(path);
        if fs::read_to_string(&note).is_ok_and(|earlier| earlier == content) {
            return modified(&note).is_some_and(|time| time <= start);
        }
        let _ = fs::write(&note, content);
        false
    }
}

fn content_hash(path: &Path) -> String {
    if let Ok(bytes) = fs::read(path) {
        return short_hash(&String::from_utf8_lossy(&bytes));
    }
    let mut names = files::names_in(path);
    names.sort();
    short_hash(&names.join("/"))
}
