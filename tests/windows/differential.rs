//! A short run of the differential test: random edits through `cargo.exe`, against plain `nvcc.exe`.

#[path = "../real/differential/change.rs"]
mod change;
#[path = "../real/differential/code.rs"]
mod code;
#[path = "../real/differential/edits.rs"]
mod edits;
#[path = "../real/differential/project.rs"]
#[allow(dead_code, reason = "objects are compared only on Linux")]
mod project;
#[path = "../real/differential/run.rs"]
mod run;

use std::path::{self, PathBuf};
use std::process::Command;

use project::{Machine, Output};

use crate::cargo;
use crate::machine::*;
use crate::support::*;

struct Wine;

impl Machine for Wine {
    fn is_unix(&self) -> bool {
        false
    }

    fn checkout(&self) -> String {
        text(&path::absolute(CHECKOUT).unwrap()).to_owned()
    }

    fn target_dir(&self) -> PathBuf {
        cargo::target_dir()
    }

    fn cargo(&self, tree: &Tree, package: &str, subcommand: &str) -> Command {
        cargo::cargo(tree, package, subcommand)
    }

    fn nvcc(&self) -> Command {
        let mut nvcc = clean_command(wheels_13().join(r"bin\nvcc.exe"));
        nvcc.arg("-ccbin").arg(cl());
        nvcc
    }
}

#[test]
fn ptx_equals_that_of_plain_nvcc() {
    run::sequences(Output::Ptx, 8, |_seed| Wine);
}

#[test]
fn ptx_from_nvrtc_equals_that_of_plain_nvcc() {
    run::sequences(Output::NvrtcPtx, 6, |_seed| Wine);
}
