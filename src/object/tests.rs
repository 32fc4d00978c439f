//! The test program itself is the sample: a real ELF file that every machine has.

use std::fs;

use super::*;
use crate::target::Target;

fn own_program() -> std::path::PathBuf {
    std::env::current_exe().unwrap()
}

#[test]
fn a_program_tells_its_kind_and_imports() {
    assert_eq!(kind_of(&own_program()), Some(Kind::Program));
    assert!(imports(&own_program()).contains(&"libc.so.6".to_owned()));
    assert!(check(&own_program(), Kind::Shared, Target::native().platform).is_ok());
}

#[test]
fn a_file_that_is_cut_anywhere_is_refused() {
    let copy = tempfile::NamedTempFile::new().unwrap();
    let mut length = fs::copy(own_program(), copy.path()).unwrap() - 1;
    while length >= elf::MAGIC.len() as u64 {
        copy.as_file().set_len(length).unwrap();
        let unfit = check(copy.path(), Kind::Shared, Target::native().platform).unwrap_err();
        assert!(unfit.reason.contains("cut short"), "{}", unfit.reason);
        length = length * 2 / 3;
    }
}
