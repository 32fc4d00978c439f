//! Reads the flags that were written by hand, in every spelling that the compilers take.

use std::path::{Path, PathBuf};

use super::Kernels;
use crate::sys::words;
use crate::toolchain::options::{self, take};

/// The flags without these options and their values.
pub(super) fn without(flags: &[String], options: &[&str]) -> Vec<String> {
    take(flags, options).1
}

/// Splits where the separator is not between double quotes, and keeps those.
fn split_outside_quotes(line: &str, is_separator: fn(char) -> bool) -> Vec<String> {
    let mut is_quoted = false;
    let pieces = line.split(|character: char| {
        is_quoted ^= character == '"';
        is_separator(character) && !is_quoted
    });
    words::owned(pieces.filter(|piece| !piece.is_empty()))
}

/// The items of a value that `nvcc` takes as a list.
fn items(value: &str) -> Vec<String> {
    words::owned(
        split_outside_quotes(value, |character| character == ',')
            .iter()
            .map(|item| words::unquote(item)),
    )
}

/// The items of all these options.
pub(super) fn items_of(flags: &[String], options: &[&str]) -> Vec<String> {
    take(flags, options)
        .0
        .iter()
        .flat_map(|value| items(value))
        .collect()
}

/// A variable's flags without the host compiler, with their quotes as they were.
pub(super) fn without_host_compiler(line: &str) -> String {
    without(
        &split_outside_quotes(line, char::is_whitespace),
        &options::HOST_COMPILER,
    )
    .join(" ")
}

/// The flags, then those in the options files that they name and those that they hand to the host compiler.
pub(super) fn expanded(mut flags: Vec<String>) -> Vec<String> {
    let (mut start, mut read) = (0, Vec::new());
    while start < flags.len() {
        let latest = &flags[start..];
        let for_host = items_of(latest, &["-Xcompiler", "--compiler-options"]);
        let mut more: Vec<String> = for_host
            .iter()
            .flat_map(|item| words::split_words(item))
            .collect();
        let mut files = items_of(latest, &["--options-file", "-optf"]);
        files.extend(
            latest
                .iter()
                .filter_map(|flag| flag.strip_prefix('@'))
                .map(str::to_owned),
        );
        for file in files {
            if Path::new(&file).is_file() && !read.contains(&file) {
                more.extend(words::split_words(&String::from_utf8_lossy(
                    &std::fs::read(&file).unwrap_or_default(),
                )));
                read.push(file);
            }
        }
        start = flags.len();
        flags.extend(more);
    }
    flags
}

/// The include directories among the flags, and the files that they name.
pub(super) fn paths_in(flags: &[String]) -> (Vec<PathBuf>, Vec<String>) {
    // A comma separates paths for `nvcc`, and is part of one for the other compilers, so both readings count.
    let readings = |value: &str| {
        let mut paths = items(value);
        paths.extend((paths.len() > 1).then(|| words::unquote(value).to_owned()));
        paths
    };
    let (dirs, others) = take(flags, &options::INCLUDE_DIR);
    let values = others.iter().flat_map(|flag| {
        std::iter::once(flag.as_str()).chain(flag.split_once('=').map(|(_, value)| value))
    });
    let named_files = values
        .flat_map(|value| readings(value.trim_start_matches('@')))
        .filter(|path| Path::new(path).is_file());
    (
        dirs.iter()
            .flat_map(|value| readings(value))
            .map(PathBuf::from)
            .collect(),
        named_files.collect(),
    )
}

/// The architectures that `-arch`, `-code` and `-gencode` name, as in `CUDAARCHS`, and all other flags. `None` if they
/// name none, or code that such a list cannot describe, as `arch=compute_80,code=sm_86`.
fn take_archs(flags: &[String]) -> Option<(String, Vec<String>)> {
    let (mut pairs, flags) = take(flags, &["-gencode", "--generate-code"]);
    let (mut arch, flags) = take(&flags, &["-arch", "--gpu-architecture"]);
    let (codes, flags) = take(&flags, &["-code", "--gpu-code"]);
    // Of several, `nvcc` takes the last.
    let mut list = arch.pop().unwrap_or_default();
    if !codes.is_empty() {
        pairs.push(format!("{},{}", std::mem::take(&mut list), codes.join(",")));
    }
    for pair in pairs {
        let mut names = words::identifiers(&pair).filter_map(|word| word.split_once('_'));
        let (_, level) = names.next()?;
        for name in names {
            list += &match name {
                ("sm", same) if same == level => format!(";{level}-real"),
                ("compute", same) if same == level => format!(";{level}-virtual"),
                _ => return None,
            };
        }
    }
    (!list.is_empty() && !list.starts_with("lto_")).then_some((list, flags))
}

impl Kernels {
    /// What a crate asks for in the compiler's words counts as if it had used the builder's.
    pub(super) fn settled(&self) -> Self {
        let mut settled = self.clone();
        let (switches, others) = take(&self.flags, &["-rdc", "--relocatable-device-code"]);
        // A value that means nothing stays, for the compiler to refuse.
        if let Some(Ok(relocatable)) = switches.last().map(|switch| switch.parse()) {
            (settled.relocatable, settled.flags) = (relocatable, others);
        }
        let asks_for_object = |flag: &String| flag == "-dc" || flag == "--device-c";
        settled.relocatable |= self.lto || self.flags.iter().any(asks_for_object);
        settled.flags.retain(|flag| !asks_for_object(flag));
        if let Some((archs, others)) = take_archs(&settled.flags) {
            settled
                .wishes
                .archs
                .get_or_insert_default()
                .push_str(&archs);
            settled.flags = others;
        }
        let (mut compilers, others) = take(&settled.flags, &options::HOST_COMPILER);
        (settled.host_compiler, settled.flags) = (compilers.pop(), others);
        settled
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn taking_options_loses_no_other_flag() {
        for line in
            crate::sys::random_texts(&["-I", "-x", "-xy", "=", " ", ",", "\"", "é", "-Xcompiler"])
        {
            let flags = words::owned(line.split(' '));
            assert_eq!(without(&flags, &["-z"]), flags);
            assert!(
                without(&flags, &["-x", "-I"])
                    .iter()
                    .all(|flag| flag != "-x" && !flag.starts_with("-I")),
                "{line}"
            );
            assert!(expanded(flags.clone()).starts_with(&flags), "{line}");
        }
    }
}
