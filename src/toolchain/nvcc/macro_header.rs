//! Moves macros off a command line that they would make too long.
//!
//! `nvcc` hands each of its commands to a shell as one argument, which Linux limits to 128 KiB.
//! A response file does not help, as gcc copies its options into a variable with the same limit.

use std::path::PathBuf;

use crate::cargo::Build;
use crate::error::Result;
use crate::sys::{files, short_hash};
use crate::toolchain::options::{Options, Preprocessing};

/// Half of what Windows allows a whole command line.
const LENGTH_LIMIT: usize = 16 << 10;

/// Writes the macros as a header, if there are too many for a command line.
pub(super) fn write(build: &Build, options: &Options) -> Result<Option<PathBuf>> {
    let mut header = String::new();
    for step in &options.preprocessing {
        match step {
            Preprocessing::Define(define) => {
                let (name, value) = define.split_once('=').unwrap_or((define, "1"));
                // The comment keeps a last backslash from joining two lines.
                header += &format!("#define {name} {value} /**/\n");
            }
            Preprocessing::Undefine(name) => header += &format!("#undef {name}\n"),
            _ => {}
        }
    }
    if header.len() <= LENGTH_LIMIT {
        return Ok(None);
    }
    let dir = build.cargo.work_dir("options")?;
    let path = dir.join(format!("macros-{}.h", short_hash(&header)));
    files::write(&path, header.as_bytes())?;
    Ok(Some(path))
}
