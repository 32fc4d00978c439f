//! Reads the flags that were written by hand, in every spelling that the compilers take.

use std::path::{Path, PathBuf};

use crate::text;

/// Their value may also follow with nothing between, as in `-Idir`.
const DIR_OPTIONS: [&str; 6] = ["-I", "--include-path", "-isystem", "--system-include", "-iquote", "-idirafter"];

/// The values of these options, whether written `-x=value` or `-x value`, and all other flags.
pub(super) fn take(flags: &[String], options: &[&str]) -> (Vec<String>, Vec<String>) {
    let (mut values, mut others, mut flags) = (Vec::new(), Vec::new(), flags.iter());
    while let Some(flag) = flags.next() {
        let is_whole_name =
            |option: &str, rest: &str| rest.is_empty() || rest.starts_with('=') || DIR_OPTIONS.contains(&option);
        match options.iter().find_map(|option| flag.strip_prefix(option).filter(|rest| is_whole_name(option, rest))) {
            Some("") => values.extend(flags.next().cloned()),
            Some(rest) => values.push(rest.strip_prefix('=').unwrap_or(rest).to_owned()),
            None => others.push(flag.clone()),
        }
    }
    (values, others)
}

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
    text::owned(pieces.filter(|piece| !piece.is_empty()))
}

/// The items of a value that `nvcc` takes as a list.
fn items(value: &str) -> Vec<String> {
    text::owned(split_outside_quotes(value, |character| character == ',').iter().map(|item| text::unquote(item)))
}

/// A variable's flags without the host compiler, with their quotes as they were.
pub(super) fn without_host_compiler(line: &str) -> String {
    without(&split_outside_quotes(line, char::is_whitespace), &["-ccbin", "--compiler-bindir"]).join(" ")
}

/// The flags, then those in the options files that they name and those that they hand to the host compiler.
pub(super) fn expanded(mut flags: Vec<String>) -> Vec<String> {
    let (mut start, mut read) = (0, Vec::new());
    while start < flags.len() {
        let (latest, mut more) = (&flags[start..], Vec::new());
        for value in take(latest, &["-Xcompiler", "--compiler-options"]).0 {
            more.extend(items(&value).iter().flat_map(|item| text::split_words(item)));
        }
        let mut files: Vec<String> =
            take(latest, &["--options-file", "-optf"]).0.iter().flat_map(|list| items(list)).collect();
        files.extend(latest.iter().filter_map(|flag| flag.strip_prefix('@')).map(str::to_owned));
        for file in files {
            if Path::new(&file).is_file() && !read.contains(&file) {
                more.extend(text::split_words(&String::from_utf8_lossy(&std::fs::read(&file).unwrap_or_default())));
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
        paths.extend((paths.len() > 1).then(|| text::unquote(value).to_owned()));
        paths
    };
    let (dirs, others) = take(flags, &DIR_OPTIONS);
    let values = others
        .iter()
        .flat_map(|flag| std::iter::once(flag.as_str()).chain(flag.split_once('=').map(|(_, value)| value)));
    let named_files =
        values.flat_map(|value| readings(value.trim_start_matches('@'))).filter(|path| Path::new(path).is_file());
    (dirs.iter().flat_map(|value| readings(value)).map(PathBuf::from).collect(), named_files.collect())
}

/// The architectures that `-arch`, `-code` and `-gencode` name, as in `CUDAARCHS`, and all other flags. `None` if they
/// name none, or code that such a list cannot describe, as `arch=compute_80,code=sm_86`.
pub(super) fn take_archs(flags: &[String]) -> Option<(String, Vec<String>)> {
    let (mut pairs, flags) = take(flags, &["-gencode", "--generate-code"]);
    let (mut arch, flags) = take(&flags, &["-arch", "--gpu-architecture"]);
    let (codes, flags) = take(&flags, &["-code", "--gpu-code"]);
    // Of several, `nvcc` takes the last.
    let mut list = arch.pop().unwrap_or_default();
    if !codes.is_empty() {
        pairs.push(format!("{},{}", std::mem::take(&mut list), codes.join(",")));
    }
    for pair in pairs {
        let mut names =
            pair.split(|character| !text::is_identifier_char(character)).filter_map(|word| word.split_once('_'));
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn taking_options_loses_no_other_flag() {
        for line in text::tests::random_texts(&["-I", "-x", "-xy", "=", " ", ",", "\"", "é", "-Xcompiler"]) {
            let flags = text::owned(line.split(' '));
            assert_eq!(without(&flags, &["-z"]), flags);
            assert!(
                without(&flags, &["-x", "-I"]).iter().all(|flag| flag != "-x" && !flag.starts_with("-I")),
                "{line}"
            );
            assert!(expanded(flags.clone()).starts_with(&flags), "{line}");
        }
    }
}
