//! One source or header, read once and put into the form that NVRTC takes.

use std::fs;
use std::path::Path;

use crate::error::{Error, Result};
use crate::kernels::cache::digest::{self, Digest};
use crate::kernels::cache::directives::{self, Directives};

pub(super) struct SourceFile {
    pub path: String,
    /// Of the bytes on disk from which `text` was made.
    pub digest: Digest,
    pub text: Vec<u8>,
    pub directives: Directives,
}

impl SourceFile {
    pub(super) fn read(path: &str) -> Result<Self> {
        let bytes = fs::read(path).map_err(|cause| Error::io("read", Path::new(path), &cause))?;
        let digest = digest::of_content(&bytes);
        let text = with_plain_continuations(&with_plain_lines(decoded(bytes)));
        Ok(Self {
            path: path.to_owned(),
            digest,
            directives: directives::scan(&text),
            text,
        })
    }
}

/// NVRTC takes no byte-order mark. The host compilers behind nvcc take UTF-8's, and MSVC UTF-16's.
fn decoded(bytes: Vec<u8>) -> Vec<u8> {
    let from_utf16 = |bytes: &[u8], unit: fn([u8; 2]) -> u16| {
        let units: Vec<u16> = bytes.as_chunks().0.iter().copied().map(unit).collect();
        String::from_utf16_lossy(&units).into_bytes()
    };
    match &bytes[..] {
        [0xef, 0xbb, 0xbf, rest @ ..] => rest.to_vec(),
        [0xff, 0xfe, rest @ ..] => from_utf16(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => from_utf16(rest, u16::from_be_bytes),
        _ => bytes,
    }
}

/// Reads line ends and NULs as gcc does. NVRTC would stop at a NUL, and ignore a lone CR.
fn with_plain_lines(mut text: Vec<u8>) -> Vec<u8> {
    if text.contains(&b'\r') || text.contains(&0) {
        let mut plain = Vec::with_capacity(text.len());
        for (at, &byte) in text.iter().enumerate() {
            match byte {
                b'\r' if text.get(at + 1) == Some(&b'\n') => {}
                b'\r' => plain.push(b'\n'),
                0 => plain.push(b' '),
                _ => plain.push(byte),
            }
        }
        text = plain;
    }
    // The second ends the last line even if that is continued.
    text.extend_from_slice(b"\n\n");
    text
}

/// gcc continues a line also when spaces follow its backslash, and NVRTC does not.
fn with_plain_continuations(text: &[u8]) -> Vec<u8> {
    let mut plain = Vec::with_capacity(text.len());
    let mut start = 0;
    while start < text.len() {
        let end = directives::after(text, start, b'\\');
        plain.extend_from_slice(&text[start..end]);
        let is_blank = |byte: &&u8| matches!(byte, b' ' | b'\t');
        let after_blanks = end + text[end..].iter().take_while(is_blank).count();
        let ends_line = text.get(after_blanks) == Some(&b'\n');
        start = if ends_line { after_blanks } else { end };
    }
    plain
}
