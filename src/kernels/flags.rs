//! Reads the flags that were written by hand.

use std::path::{Path, PathBuf};

use crate::text;

/// The flags without these options and their values, whether written `-x=value` or `-x value`.
pub(super) fn without(flags: &[String], options: &[&str]) -> Vec<String> {
    let (mut kept, mut flags) = (Vec::new(), flags.iter());
    while let Some(flag) = flags.next() {
        let name = flag.split('=').next().unwrap_or(flag);
        if !options.contains(&name) {
            kept.push(flag.clone());
        } else if name == flag {
            flags.next();
        }
    }
    kept
}

/// A variable's flags without the host compiler, with their quotes as they were.
pub(super) fn without_host_compiler(line: &str) -> String {
    let mut is_quoted = false;
    let words = line.split(|character: char| {
        is_quoted ^= character == '"';
        character.is_whitespace() && !is_quoted
    });
    without(&text::owned(words.filter(|word| !word.is_empty())), &["-ccbin", "--compiler-bindir"]).join(" ")
}

/// The include directories among flags that were written by hand, and the files that they name.
pub(super) fn paths_in(flags: &[String]) -> (Vec<PathBuf>, Vec<String>) {
    const OPTIONS: [&str; 6] = ["-I", "--include-path", "-isystem", "--system-include", "-iquote", "-idirafter"];
    let pieces: Vec<&str> = flags.iter().flat_map(|flag| flag.split(['=', ','])).map(text::unquote).collect();
    let (mut dirs, mut named_files, mut lists_dirs) = (Vec::new(), Vec::new(), false);
    for piece in pieces {
        let option = OPTIONS.iter().find_map(|option| piece.strip_prefix(option));
        lists_dirs = option.is_some() || (lists_dirs && !piece.starts_with('-'));
        let path = option.unwrap_or(piece).trim_start_matches('@');
        if lists_dirs && !path.is_empty() {
            dirs.push(PathBuf::from(path));
        } else if Path::new(path).is_file() {
            named_files.push(path.to_owned());
        }
    }
    (dirs, named_files)
}
