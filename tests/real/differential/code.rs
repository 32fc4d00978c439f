//! Finds compiled code in the bytes of an rlib, an object or a PTX file.

use std::collections::BTreeSet;

/// The PTX of each source, and each text that host code holds.
pub(super) type Code = BTreeSet<String>;

/// PTX starts so, after its comments. In an object it ends at a NUL.
const PTX: &str = "\n.version ";
/// The sources put this before a string that tells how their host code was preprocessed.
const HOST: &str = "<host code>";
/// The package's library puts this before its own copy of each PTX constant, and a NUL after it.
const CONSTANT: &str = "<constant>";

/// The texts from each `start` to the next NUL.
fn texts_after(bytes: &[u8], start: &str) -> Vec<String> {
    let whole = String::from_utf8_lossy(bytes);
    let pieces = whole.split(start).skip(1);
    pieces
        .map(|piece| piece.split('\0').next().unwrap().to_owned())
        .collect()
}

/// nvcc and NVRTC differ in their comments.
fn without_comments(text: &str) -> String {
    let lines = text.lines().map(str::trim);
    let kept: Vec<&str> = lines
        .filter(|line| !line.is_empty() && !line.starts_with("//"))
        .collect();
    kept.join("\n")
}

/// For a PTX file, an object with uncompressed PTX, or an rlib with such objects.
pub(super) fn compiled(bytes: &[u8]) -> Code {
    let texts = [texts_after(bytes, PTX), texts_after(bytes, HOST)].concat();
    texts.iter().map(|text| without_comments(text)).collect()
}

/// For an rlib that embeds a generated module.
pub(super) fn embedded(bytes: &[u8]) -> Code {
    let constants = texts_after(bytes, CONSTANT);
    constants
        .iter()
        .flat_map(|constant| compiled(constant.as_bytes()))
        .collect()
}

/// For the report of a difference.
pub(super) fn lines_only_in(code: &Code, other: &Code) -> String {
    let others: BTreeSet<&str> = other.iter().flat_map(|text| text.lines()).collect();
    let lines = code.iter().flat_map(|text| text.lines());
    lines
        .filter(|line| !others.contains(line))
        .map(|line| format!("    {line}\n"))
        .collect()
}
