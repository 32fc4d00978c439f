//! What the words that go to the host compiler mean to us. They are passed on as they are.

use std::path::PathBuf;

use crate::sys::words;

/// An option that the preprocessor acts on. The host compiler also preprocesses device code.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(in crate::toolchain) enum Preprocessing {
    Define(String),
    Undefine(String),
    IncludeDir(PathBuf),
    SystemDir(PathBuf),
    ForcedInclude(String),
}

type Constructor = fn(&str) -> Preprocessing;

/// The value of each may follow in the same word or in the next.
const PREPROCESSOR_OPTIONS: [(&str, Constructor); 9] = [
    ("-D", |value| Preprocessing::Define(value.into())),
    ("-U", |value| Preprocessing::Undefine(value.into())),
    ("-I", |value| Preprocessing::IncludeDir(value.into())),
    ("-iquote", |value| Preprocessing::IncludeDir(value.into())),
    ("-isystem", |value| Preprocessing::SystemDir(value.into())),
    ("-idirafter", |value| Preprocessing::SystemDir(value.into())),
    ("-external:I", |value| {
        Preprocessing::SystemDir(value.into())
    }),
    ("-include", |value| {
        Preprocessing::ForcedInclude(value.into())
    }),
    ("-FI", |value| Preprocessing::ForcedInclude(value.into())),
];

/// The starts of options that put line numbers and paths into the object.
const DEBUG_INFORMATION: [&str; 8] = [
    "-g",
    "-fsanitize",
    "-fprofile",
    "-ftest-coverage",
    "--coverage",
    "-Z7",
    "-Zi",
    "-ZI",
];

/// The starts of options that change the size or meaning of types, in device code too.
const LANGUAGE: [&str; 7] = [
    "-funsigned-char",
    "-fsigned-char",
    "-fshort-",
    "-fpack-struct",
    "-std",
    "-J",
    "-Zp",
];

/// A limit on response files, which may name each other.
const RESPONSE_FILE_LIMIT: usize = 64;

#[derive(Clone, Debug, Default)]
pub(in crate::toolchain) struct HostWords {
    /// With the content of each `@file` in its place.
    words: Vec<String>,
    pub(super) response_files: Vec<PathBuf>,
}

/// MSVC takes `/D` as it takes `-D`.
fn with_dash(word: &str) -> String {
    match word.strip_prefix('/') {
        Some(rest) if cfg!(windows) => format!("-{rest}"),
        _ => word.to_owned(),
    }
}

impl HostWords {
    pub(super) fn extend(&mut self, more: Vec<String>) {
        for word in more {
            let file = word.strip_prefix('@');
            let content = match file {
                Some(file) if self.response_files.len() < RESPONSE_FILE_LIMIT => {
                    std::fs::read(file).ok()
                }
                _ => None,
            };
            match (file, content) {
                (Some(file), Some(content)) => {
                    self.response_files.push(file.into());
                    self.extend(words::split_words(&String::from_utf8_lossy(&content)));
                }
                _ => self.words.push(word),
            }
        }
    }

    pub(super) fn all(&self) -> &[String] {
        &self.words
    }

    fn first_starting_with(&self, starts: &[&str]) -> Option<&str> {
        let is_wanted = |word: &&String| {
            let word = with_dash(word);
            starts.iter().any(|start| word.starts_with(start))
        };
        self.words.iter().find(is_wanted).map(String::as_str)
    }

    pub(super) fn preprocessing(&self) -> Vec<Preprocessing> {
        let mut found = Vec::new();
        let mut words = self.words.iter();
        while let Some(word) = words.next() {
            let word = with_dash(word);
            for (name, construct) in PREPROCESSOR_OPTIONS {
                match word.strip_prefix(name) {
                    Some("") => found.extend(words.next().map(|value| construct(value))),
                    Some(value) => found.push(construct(value)),
                    None => {}
                }
            }
        }
        found
    }

    pub(super) fn has_debug_information(&self) -> bool {
        self.first_starting_with(&DEBUG_INFORMATION).is_some()
    }

    pub(super) fn language_option(&self) -> Option<&str> {
        self.first_starting_with(&LANGUAGE)
    }

    pub(in crate::toolchain) fn has_lto(&self) -> bool {
        self.first_starting_with(&["-flto", "-GL"]).is_some()
    }

    /// Whether MSVC writes debug information to a file that all compiles share.
    pub(in crate::toolchain) fn has_program_database(&self) -> bool {
        self.first_starting_with(&["-Zi", "-ZI"]).is_some()
    }

    /// The options such as `-march=native`, which mean something else on each machine.
    pub(in crate::toolchain) fn native_options(&self) -> Vec<&String> {
        let is_native = |word: &&String| word.starts_with("-m") && word.contains("=native");
        self.words.iter().filter(is_native).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn preprocessor_options_are_found_with_and_without_a_space() {
        let mut host = HostWords::default();
        host.extend(words::split_words("-Wall -D A=1 -UB -isystem /a -I/b"));
        let expected = [
            Preprocessing::Define("A=1".into()),
            Preprocessing::Undefine("B".into()),
            Preprocessing::SystemDir("/a".into()),
            Preprocessing::IncludeDir("/b".into()),
        ];
        assert_eq!(host.preprocessing(), expected);
    }
}
