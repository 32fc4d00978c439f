//! Puts gathered files into the form in which NVRTC finds them in memory.
//!
//! It finds a header there only by the very name in the `#include`. So each file gets a number as
//! its name, and each name that is used becomes a header of one line that includes that number.
//! Where one name stands for two files, the directive itself is given the number.

use std::collections::BTreeMap;
use std::ffi::CString;
use std::sync::Arc;

use super::file::SourceFile;
use super::library::{MemoryFile, Program};
use crate::error::{Error, ErrorKind, Result};
use crate::kernels::cache::directives::{Mention, Role};
use crate::sys::words;

/// A file's position in the list of all. The source has the first.
pub(super) type FileId = usize;

pub(super) struct Gathered {
    pub file: Arc<SourceFile>,
    /// Where `#include_next` goes on, among the include directories.
    pub next_dir: usize,
    /// The file that each of its mentions leads to.
    pub targets: Vec<Option<FileId>>,
}

/// NVRTC looks on disk beside a file's name, so all names lie in a directory that does not exist.
const NOWHERE: &str = "cuda-build-memory";

pub(super) fn name_of(id: FileId) -> String {
    format!("{NOWHERE}/{id}")
}

/// The source's name goes into those of internal symbols, so it must differ from other sources'.
pub(super) fn name_of_source(path: &str) -> String {
    let is_special = |letter: char| !letter.is_ascii_alphanumeric() && letter != '.';
    format!("{NOWHERE}/{}", path.replace(is_special, "_"))
}

fn c_string(text: impl Into<Vec<u8>>) -> Result<CString> {
    CString::new(text).map_err(|_| {
        Error::new(
            ErrorKind::BadSetting,
            "an option for NVRTC holds a NUL byte",
        )
    })
}

/// `meanings` gives the file that each name stands for, and `forced` the names to include first.
pub(super) fn assemble(
    files: &[Gathered],
    meanings: &BTreeMap<String, FileId>,
    arguments: &[String],
    forced: &[String],
) -> Result<Program> {
    let mut headers = Vec::new();
    for (name, &id) in meanings {
        let text = format!("#include \"{}\"\n", name_of(id));
        headers.push(MemoryFile {
            name: c_string(name.as_str())?,
            text: c_string(text)?,
        });
    }
    for (id, gathered) in files.iter().enumerate() {
        let text = c_string(text_of(gathered, meanings))?;
        headers.push(MemoryFile {
            name: c_string(name_of(id))?,
            text,
        });
    }
    let mut options = Vec::new();
    for option in arguments {
        options.push(c_string(option.as_str())?);
    }
    for name in forced {
        options.push(c_string(format!("--pre-include={name}"))?);
    }
    let source = MemoryFile {
        name: c_string(name_of_source(&files[0].file.path))?,
        text: c_string(text_of(&files[0], meanings))?,
    };
    Ok(Program {
        source,
        headers,
        options,
    })
}

/// The file as NVRTC gets it, under its real path for messages and `__FILE__`.
fn text_of(gathered: &Gathered, meanings: &BTreeMap<String, FileId>) -> Vec<u8> {
    let file = &gathered.file;
    let mut text = format!("#line 1 \"{}\"\n", words::escaped(&file.path, "\\\"")).into_bytes();
    let mut copied = 0;
    for (mention, &target) in file.directives.mentions.iter().zip(&gathered.targets) {
        // On Windows NVRTC takes a name to be in the ANSI code page, and would not find the others.
        let is_findable = mention.name.is_ascii() || target.is_none();
        let is_right = is_findable && meanings.get(&mention.name).copied() == target;
        if is_right || mention.role == Role::Indirect || mention.span.start < copied {
            continue;
        }
        text.extend_from_slice(&file.text[copied..mention.span.start]);
        text.extend_from_slice(redirected(mention, target).as_bytes());
        // Continued lines stay, so that the numbers of the later ones do.
        for _ in file.text[mention.span.clone()]
            .iter()
            .filter(|&&byte| byte == b'\n')
        {
            text.extend_from_slice(b"\\\n");
        }
        copied = mention.span.end;
    }
    text.extend_from_slice(&file.text[copied..]);
    text
}

/// What takes the place of a name that means another file elsewhere.
fn redirected(mention: &Mention, target: Option<FileId>) -> String {
    let name = match target {
        Some(id) => name_of(id),
        None => format!("{} (not found from here)", mention.name),
    };
    match mention.role {
        Role::Include | Role::IncludeNext => format!("include \"{name}\""),
        Role::Probe | Role::Indirect => format!("\"{name}\""),
    }
}
