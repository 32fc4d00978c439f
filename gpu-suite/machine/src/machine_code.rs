//! Compares the device code of two builds.

use std::collections::BTreeSet;
use std::process::Command;

use check::{Outcome, output_of};
use object::{Object, ObjectSection};

/// The instructions of one kernel.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Function {
    pub(crate) name: String,
    instructions: Vec<u8>,
}

/// All kernels of a static library.
pub(crate) fn functions(library: &[u8]) -> Outcome<BTreeSet<Function>> {
    let scratch = tempfile::tempdir()?;
    let cubins = scratch.path().join("cubins");
    std::fs::create_dir(&cubins)?;
    std::fs::write(scratch.path().join("library.a"), library)?;
    let mut extract = Command::new(check::own_folder()?.join("cuobjdump"));
    extract.args(["--extract-elf", "all", "../library.a"]);
    output_of(extract.current_dir(&cubins))?;

    let mut functions = BTreeSet::new();
    for entry in std::fs::read_dir(&cubins)? {
        let cubin = std::fs::read(entry?.path())?;
        for section in object::File::parse(cubin.as_slice())?.sections() {
            if let Some(name) = section.name()?.strip_prefix(".text.") {
                functions.insert(Function {
                    name: without_path_hashes(name),
                    instructions: section.data()?.to_vec(),
                });
            }
        }
    }
    Ok(functions)
}

/// nvcc names what is private to a file after a hash of the file's path, in eight digits.
pub(crate) fn without_path_hashes(text: &str) -> String {
    let mut pieces = text.split("_INTERNAL_");
    let mut rest = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        rest += piece.get(8..).unwrap_or_default();
    }
    rest
}
