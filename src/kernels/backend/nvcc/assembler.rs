//! Asks the GNU assembler which files it read for `.incbin` and `.include`.

use std::fs;
use std::path::Path;

use crate::error::Result;
use crate::toolchain::{checked_path, for_host};

/// nvcc's arguments that make the assembler write its files to `list`.
pub(super) fn listing_arguments(list: &Path) -> Result<[String; 4]> {
    Ok(["-Xassembler", "--MD", "-Xassembler", checked_path(list)?].map(for_host))
}

/// The files in that list, without the compiler's temporary ones.
pub(super) fn listed_files(list: &Path) -> Option<Vec<String>> {
    let mut files = prerequisites(&fs::read_to_string(list).ok()?)?;
    files.retain(|file| Path::new(file).is_file());
    Some(files)
}

/// The names after the colon of a rule for `make`.
fn prerequisites(rule: &str) -> Option<Vec<String>> {
    let one_line = rule.replace("\\\n", " ").replace("$$", "$");
    let (_target, names) = one_line.split_once(": ")?;
    // No path has a NUL, so it can stand for the spaces inside a name.
    let names = names.replace("\\ ", "\0");
    let names = names.split_ascii_whitespace();
    Some(names.map(|name| name.replace('\0', " ")).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_keep_their_spaces_and_dollars() {
        let rule = "my\\ k.o: \\\n data/a\\ b.bin $$c.s \\\n /tmp/cc1.s\n";
        let names = ["data/a b.bin", "$c.s", "/tmp/cc1.s"];
        assert_eq!(prerequisites(rule).unwrap(), names);
    }
}
