//! The small files that linking needs and no toolkit ships. Writing them here needs no compiler for the target.

mod archive;
mod coff;
mod constructors;
mod elf;
mod markers;
mod relocatable;
mod stubs;

pub(super) use constructors::constructor_runner;
#[cfg(feature = "kernels")]
pub(super) use markers::unlinkable;
pub(super) use markers::{exclusive_marker, runtime_note};
pub(super) use stubs::{empty_functions, references, shared_stub};

/// A table of C strings, as ELF and COFF have them.
struct Strings(Vec<u8>);

impl Strings {
    /// Gives the text's offset.
    fn add(&mut self, text: &str) -> u32 {
        let offset = self.0.len() as u32;
        self.0.extend(text.as_bytes());
        self.0.push(0);
        offset
    }
}
