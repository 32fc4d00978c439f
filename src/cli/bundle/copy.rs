//! Copies files into a folder that may hold the user's own.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use crate::error::{Error, ErrorKind, Result};
use crate::sys::{files, paths};

pub(super) struct Transfer {
    pub from: PathBuf,
    pub to: PathBuf,
}

/// What is at a copy's destination.
#[derive(PartialEq)]
enum Existing {
    Nothing,
    Same,
    /// Another content, or a link, which would not travel with the folder.
    Different,
    Directory,
}

fn has_same_content(first: &Path, second: &Path) -> io::Result<bool> {
    const CHUNK: u64 = 1 << 20;
    let (first, second) = (File::open(first)?, File::open(second)?);
    if first.metadata()?.len() != second.metadata()?.len() {
        return Ok(false);
    }
    let (mut left, mut right) = (Vec::new(), Vec::new());
    loop {
        left.clear();
        right.clear();
        (&first).take(CHUNK).read_to_end(&mut left)?;
        (&second).take(CHUNK).read_to_end(&mut right)?;
        if left != right || left.is_empty() {
            return Ok(left == right);
        }
    }
}

impl Transfer {
    fn existing(&self) -> Result<Existing> {
        let unreadable = |cause| Error::io("read", &self.to, &cause);
        let metadata = match fs::symlink_metadata(&self.to) {
            Ok(metadata) => metadata,
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(Existing::Nothing),
            Err(cause) => return Err(unreadable(cause)),
        };
        Ok(if metadata.is_dir() {
            Existing::Directory
        } else if metadata.is_file()
            && has_same_content(&self.from, &self.to).map_err(unreadable)?
        {
            Existing::Same
        } else {
            Existing::Different
        })
    }

    /// The file appears whole or not at all, and a link in its place is replaced and not written
    /// through.
    fn make(&self) -> Result<()> {
        files::create_dir(paths::dir_of(&self.to))?;
        let mut partial = self.to.clone().into_os_string();
        partial.push(format!(".{}.partial", std::process::id()));
        let made = fs::copy(&self.from, &partial).and_then(|_| fs::rename(&partial, &self.to));
        made.map_err(|cause| {
            let _ = fs::remove_file(&partial);
            Error::io("write", &self.to, &cause)
        })
    }
}

/// Refuses two files that would have one name, and a file in the place of another one's directory.
fn check_names(copies: &[Transfer]) -> Result<()> {
    for (index, copy) in copies.iter().enumerate() {
        for earlier in &copies[..index] {
            let collide = copy.to.starts_with(&earlier.to) || earlier.to.starts_with(&copy.to);
            if collide && paths::resolved(&earlier.from) != paths::resolved(&copy.from) {
                let summary = format!(
                    "{} and {} both need the name {}",
                    earlier.from.display(),
                    copy.from.display(),
                    earlier.to.display()
                );
                return Err(Error::new(ErrorKind::BadSetting, summary).help("rename one of them"));
            }
        }
    }
    Ok(())
}

/// Makes all copies. If one would replace a file and may not, it makes none.
pub(super) fn all(copies: &[Transfer], may_overwrite: bool) -> Result<()> {
    check_names(copies)?;
    let mut wanted = Vec::new();
    let mut in_the_way = Vec::new();
    for copy in copies {
        let to = copy.to.display();
        match copy.existing()? {
            Existing::Same => {}
            Existing::Directory => {
                let summary = format!("{to} is a directory, and a file of that name is needed");
                return Err(Error::new(ErrorKind::Io, summary).help("choose another folder"));
            }
            Existing::Different if !may_overwrite => {
                in_the_way.push(format!("{to} is not a copy of {}", copy.from.display()));
            }
            Existing::Nothing | Existing::Different => wanted.push(copy),
        }
    }
    if !in_the_way.is_empty() {
        let summary =
            "the folder holds other files under names that are needed; nothing was copied";
        return Err(Error::new(ErrorKind::Io, summary)
            .with_notes(in_the_way)
            .help("pass --overwrite to replace them, or choose another folder"));
    }
    for copy in wanted {
        copy.make()?;
    }
    Ok(())
}
