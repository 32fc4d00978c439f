// The library of the package under test. The test looks for the kernels in its rlib.
#![no_std]

/// A constant between a mark and NULs.
pub const fn marked(ptx: &str) -> [u8; 4096] {
    const MARK: &[u8] = b"<constant>";
    let mut bytes = [0; 4096];
    let (mark, rest) = bytes.split_at_mut(MARK.len());
    let (text, _) = rest.split_at_mut(ptx.len());
    mark.copy_from_slice(MARK);
    text.copy_from_slice(ptx.as_bytes());
    bytes
}

include!(concat!(env!("OUT_DIR"), "/items.rs"));
