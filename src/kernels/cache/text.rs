//! The key of a compile: a digest of its preprocessed text, for each architecture and the host.
//!
//! Line markers, empty lines and indentation are left out, so that editing a comment keeps the key.
//! They stay in wherever they could reach the code.

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use super::Cache;
use super::digest::{self, Digest};
use super::directives::after;
use crate::error::{Error, ErrorKind, Result};
use crate::sys::{code_page, paths};

/// What follows `__builtin_` in the functions that give the place of their caller.
const PLACE_BUILTINS: [&str; 4] = ["LINE", "COLUMN", "FILE", "source_location"];

/// Assembler directives that read a file behind the preprocessor's back.
const ASSEMBLER_INCLUDES: [&str; 2] = [".incbin", ".include "];

/// What one compile's preprocessor wrote.
pub(in crate::kernels) struct Text {
    pub digest: Digest,
    /// The files that the line markers name.
    pub files: BTreeSet<String>,
    /// The checkout or profile that strings in the code tie it to.
    pub location: Digest,
    /// The code depends on files that the text does not show, so it must not be cached.
    pub is_incomplete: bool,
}

impl Text {
    /// Reads the output of each pass. `keeps_lines` says that the options put lines in the code.
    pub(in crate::kernels) fn read(
        passes: &[PathBuf],
        keeps_lines: bool,
        cache: &Cache,
    ) -> Result<Self> {
        let mut digests = Vec::new();
        let mut files = BTreeSet::new();
        let mut strings = String::new();
        for path in passes {
            let bytes = fs::read(path).map_err(|cause| Error::io("read", path, &cause))?;
            let pass = Pass::new(&bytes, keeps_lines);
            digests.push(pass.digest);
            strings += &pass.strings;
            files.extend(pass.files);
        }
        for file in &files {
            check_legible(file)?;
        }
        Ok(Self {
            digest: digest::of_digests(&digests),
            files,
            location: cache.places.location_of(&strings),
            is_incomplete: ASSEMBLER_INCLUDES.iter().any(|word| strings.contains(word)),
        })
    }
}

/// A file whose path lost letters on its way through the compiler could never be watched.
fn check_legible(file: &str) -> Result<()> {
    if cfg!(windows) && file.contains('?') {
        let summary =
            format!("nvcc read {file}, which has letters outside this system's code page");
        return Err(Error::new(ErrorKind::BadSetting, summary)
            .help("move it, or turn on Windows's \"Use Unicode UTF-8\" setting"));
    }
    paths::text(Path::new(file)).map(drop)
}

/// The text for one architecture, or for the host.
struct Pass {
    digest: Digest,
    files: Vec<String>,
    /// The lines with a string in them that count for the digest.
    strings: String,
}

impl Pass {
    fn new(text: &[u8], keeps_lines: bool) -> Self {
        let (code, names) = without_layout(text);
        let readable = String::from_utf8_lossy(&code);
        let mut strings = lines_with_strings(&readable);
        let is_exact = keeps_lines || asks_for_place(&readable) || has_long_raw_string(&strings);
        let mut files = Vec::new();
        for name in names {
            if is_exact {
                strings += &String::from_utf8_lossy(name);
                strings.push('\n');
            }
            // The others are such as `<built-in>`, and gcc's note of the working directory.
            if !name.starts_with(b"<") && !name.ends_with(b"//") {
                files.push(code_page::from_ansi(&unescaped(name)));
            }
        }
        let digest = digest::of_content(if is_exact { text } else { &code });
        Self {
            digest,
            files,
            strings,
        }
    }
}

/// Splits a text into its lines of code, trimmed, and the names in its line markers.
fn without_layout(text: &[u8]) -> (Vec<u8>, HashSet<&[u8]>) {
    let mut code = Vec::with_capacity(text.len());
    let mut names = HashSet::new();
    let mut last_name: &[u8] = &[];
    let mut start = 0;
    while start < text.len() {
        // Over half of the lines are empty.
        if text[start] == b'\n' {
            start += 1;
            continue;
        }
        let end = after(text, start, b'\n');
        let line = text[start..end].trim_ascii();
        start = end;
        if let Some(name) = marker_name(line) {
            if name != last_name {
                names.insert(name);
                last_name = name;
            }
        } else if !line.is_empty() {
            code.extend_from_slice(line);
            code.push(b'\n');
        }
    }
    (code, names)
}

/// The file in gcc's `# 12 "v.h" 1` or MSVC's `#line 12 "v.h"`.
fn marker_name(line: &[u8]) -> Option<&[u8]> {
    match line {
        [b'#', b' ', b'0'..=b'9', ..] | [b'#', b'l', b'i', b'n', b'e', b' ', ..] => {
            let start = after(line, 0, b'"');
            let end = line.iter().rposition(|&byte| byte == b'"')?;
            line.get(start..end)
        }
        _ => None,
    }
}

/// Undoes the escapes of a C string. clang writes bytes beyond ASCII in octal.
fn unescaped(mut name: &[u8]) -> Vec<u8> {
    if !name.contains(&b'\\') {
        return name.to_vec();
    }
    let mut bytes = Vec::new();
    loop {
        let (byte, length) = match *name {
            [
                b'\\',
                high @ b'0'..=b'3',
                middle @ b'0'..=b'7',
                low @ b'0'..=b'7',
                ..,
            ] => ((high - b'0') * 64 + (middle - b'0') * 8 + (low - b'0'), 4),
            [b'\\', b't', ..] => (b'\t', 2),
            [b'\\', b'n', ..] => (b'\n', 2),
            [b'\\', escaped, ..] => (escaped, 2),
            [plain, ..] => (plain, 1),
            [] => return bytes,
        };
        bytes.push(byte);
        name = &name[length..];
    }
}

fn lines_with_strings(code: &str) -> String {
    let mut lines = String::new();
    let mut rest = code;
    while let Some(quote) = rest.find('"') {
        let start = rest[..quote].rfind('\n').map_or(0, |newline| newline + 1);
        let end = after(rest.as_bytes(), quote, b'\n');
        lines += &rest[start..end];
        rest = &rest[end..];
    }
    lines
}

fn asks_for_place(code: &str) -> bool {
    let mut builtins = code.split("__builtin_").skip(1);
    builtins.any(|rest| PLACE_BUILTINS.iter().any(|name| rest.starts_with(name)))
}

/// Whether a raw string runs on past the end of its line. Empty lines and indentation are part of it.
fn has_long_raw_string(lines: &str) -> bool {
    for line in lines.lines() {
        for rest in line.split("R\"").skip(1) {
            let Some((delimiter, content)) = rest.split_once('(') else {
                continue;
            };
            let is_raw = delimiter.len() <= 16 && !delimiter.contains([' ', ')', '\\']);
            if is_raw && !content.contains(&format!("){delimiter}\"")) {
                return true;
            }
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    fn digest(text: &str) -> Digest {
        Pass::new(text.as_bytes(), false).digest
    }

    #[test]
    fn layout_counts_only_where_it_can_reach_the_code() {
        let moved = |code: &str| format!("# 9 \"b.h\" 1\n\n  {}", code.replace('\n', "\n\n "));
        for code in [
            "int a;\nint b;",
            "f(R\"x(one line)x\");\nf(\"ERROR\", g());",
        ] {
            assert_eq!(digest(code), digest(&moved(code)), "{code}");
            assert_ne!(digest(code), Pass::new(moved(code).as_bytes(), true).digest);
        }
        for code in ["int a = __builtin_LINE();", "f(R\"x(two)\"\nlines)x\");"] {
            assert_ne!(digest(code), digest(&moved(code)), "{code}");
        }
        assert_ne!(digest("#pragma unroll 2\n"), digest("#pragma unroll 3\n"));
    }

    #[test]
    fn markers_of_all_compilers_give_their_files() {
        let text = "# 1 \"<built-in>\"\n# 1 \"/cwd//\"\n# 1 \"a \\\"b\\\".h\" 1 3\n  #line 2 \"C:\\\\t\\\\c.h\"\r\n";
        let mut files = Pass::new(text.as_bytes(), false).files;
        files.sort();
        assert_eq!(files, [r"C:\t\c.h", "a \"b\".h"]);
        assert_eq!(unescaped(br"\303\251.h"), "é.h".as_bytes());
    }
}
