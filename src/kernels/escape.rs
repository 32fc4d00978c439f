//! Keeps text intact on its way through `nvcc`, which splits option values at commas and pastes them into commands for a
//! shell. Macros are escaped for both, and paths that cannot be escaped are refused.

use std::path::Path;

use crate::error::{Error, ErrorKind, Result};
use crate::sys::paths;
use crate::sys::words::{self, escaped};

/// A path that `nvcc` can put between double quotes for its shell.
pub(super) fn checked_path(path: &Path) -> Result<&str> {
    let text = paths::text(path)?;
    let special: &[char] = if cfg!(windows) {
        &['"', '%']
    } else {
        &['"', '$', '`', '\\']
    };
    match text.chars().find(|character| special.contains(character)) {
        Some(character) => Err(Error::new(
            ErrorKind::BadSetting,
            format!("nvcc cannot work with the `{character}` in the path {text}"),
        )
        .note("it hands paths to a shell without escaping them")
        .help("rename the file or directory")),
        None => Ok(text),
    }
}

/// One word for the host compiler.
pub(super) fn for_host(word: &str) -> String {
    format!("-Xcompiler={}", escaped(&words::shell_word(word), "\\,\""))
}

pub(super) fn include_option(dir: &Path) -> Result<String> {
    Ok(match checked_path(dir)? {
        dir if dir.contains('\'') => for_host(&format!("-I{dir}")),
        dir if dir.contains(',') => format!("-I\"{dir}\""),
        dir => format!("-I{dir}"),
    })
}

pub(super) fn define_option(define: &str) -> String {
    if define
        .chars()
        .all(|character| words::is_identifier_char(character) || "=.-+".contains(character))
    {
        return format!("-D{define}");
    }
    let for_shell = if cfg!(windows) {
        define.to_owned()
    } else {
        escaped(define, "\\$`")
    };
    format!("-D{}", escaped(&for_shell, "\\,\""))
}
