//! Keeps text intact on its way through `nvcc`.
//!
//! `nvcc` splits values at commas and pastes them into commands for a shell. What can be escaped
//! for both is escaped, and a path that cannot is refused.

use std::path::{Path, PathBuf};

use super::syntax::BACKSLASH_ESCAPES;
use crate::error::{Error, ErrorKind, Result};
use crate::sys::words::{self, escaped};
use crate::sys::{code_page, paths};

/// What the shell still acts on between the double quotes that `nvcc` writes.
const UNQUOTABLE: &[char] = if cfg!(windows) {
    &['"', '%']
} else {
    &['"', '$', '`', '\\']
};

/// What `nvcc` spoils in the path of an include directory.
const SPOILT_IN_INCLUDES: &[char] = if cfg!(windows) {
    &['\'', '$', ',']
} else {
    &['\'', '$', '`']
};

/// A path as `nvcc` can read it. After Windows' `\\?\`, it could not reach its tools through `..`.
fn ordinary_path(path: &Path) -> Result<&str> {
    let text = paths::text(dunce::simplified(path))?;
    if text.starts_with(r"\\?\") {
        let summary = format!("nvcc cannot work with the path {text}");
        return Err(Error::new(ErrorKind::BadSetting, summary)
            .help(r"use a shorter path, or write a network path as \\server\share"));
    }
    if !text.is_ascii() && code_page::to_ansi(text).is_none() {
        let summary = format!("the path {text} has letters outside this system's code page");
        return Err(Error::new(ErrorKind::BadSetting, summary)
            .note("nvcc would read each of them as `?`")
            .help("move the files, or turn on \"Use Unicode UTF-8\" in Windows' region settings"));
    }
    Ok(text)
}

/// A path that `nvcc` can put between double quotes for its shell.
pub(crate) fn checked_path(path: &Path) -> Result<&str> {
    let text = ordinary_path(path)?;
    let Some(character) = text.chars().find(|next| UNQUOTABLE.contains(next)) else {
        return Ok(text);
    };
    let summary = format!("nvcc cannot work with the `{character}` in the path {text}");
    Err(Error::new(ErrorKind::BadSetting, summary)
        .note("it hands paths to a shell without escaping them")
        .help("rename the file or directory"))
}

/// A path as one item of a list.
pub(in crate::toolchain) fn path_item(path: &Path) -> Result<String> {
    let text = checked_path(path)?;
    if text.contains(',') {
        return Ok(format!("\"{text}\""));
    }
    Ok(text.to_owned())
}

/// The argument that hands one word to the host compiler.
pub(crate) fn for_host(word: &str) -> String {
    let quoted = words::shell_word(word);
    if BACKSLASH_ESCAPES {
        return format!("-Xcompiler={}", escaped(&quoted, "\\,\""));
    }
    format!("-Xcompiler={quoted}")
}

/// The two kinds of include directory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::toolchain) enum Search {
    Own,
    System,
}

/// The arguments that make the compilers search these directories, in this order.
pub(in crate::toolchain) fn include_options(
    dirs: &[PathBuf],
    search: Search,
) -> Result<Vec<String>> {
    let (for_nvcc, for_preprocessor) = match search {
        Search::Own => ("-I", "-I"),
        Search::System if cfg!(windows) => ("-isystem=", "-I"),
        Search::System => ("-isystem=", "-isystem"),
    };
    // `nvcc` puts the host compiler's options before its own, so to keep the order, all go one way.
    let is_spoilt = |dir: &PathBuf| dir.to_string_lossy().contains(SPOILT_IN_INCLUDES);
    let bypasses_nvcc = dirs.iter().any(is_spoilt);
    let mut options = Vec::new();
    for dir in dirs {
        if bypasses_nvcc {
            // A last backslash would escape the quote after it.
            let text = ordinary_path(dir)?.trim_end_matches('\\');
            options.push(for_host(&format!("{for_preprocessor}{text}")));
        } else {
            options.push(format!("{for_nvcc}{}", path_item(dir)?));
        }
    }
    Ok(options)
}

/// What a Windows command line needs to keep the backslashes before a quote or at the end.
fn with_backslashes_doubled_before_quotes(text: &str) -> String {
    let mut pieces = Vec::new();
    for piece in text.split('"') {
        let last_backslashes = &piece[piece.trim_end_matches('\\').len()..];
        pieces.push(format!("{piece}{last_backslashes}"));
    }
    pieces.join("\"")
}

/// The argument that defines a macro, given as `NAME` or `NAME=value`.
pub(in crate::toolchain) fn define_option(define: &str) -> String {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"_=.-+".contains(&byte);
    if define.bytes().all(is_plain) {
        return format!("-D{define}");
    }
    // `nvcc` puts the macro between quotes and escapes those inside it, but nothing else.
    let for_shell = if cfg!(windows) {
        with_backslashes_doubled_before_quotes(define)
    } else {
        escaped(define, "\\$`")
    };
    format!("-D{}", escaped(&for_shell, "\\,\""))
}

#[cfg(test)]
mod tests {
    use super::super::syntax;
    use super::*;
    use crate::sys::random_texts;

    #[test]
    fn an_escaped_macro_reads_back_the_same() {
        for value in random_texts(&["\\", ",", "\"", "'", "$", "`", " ", "é", "x"]) {
            let define = format!("A={value};");
            assert_eq!(syntax::macros(&define_option(&define)[2..]), [define]);
        }
    }
}
