//! Random edits through real `cargo build`. After each, the crate must hold the code that a fresh,
//! plain nvcc makes, and a further build must do nothing.
//!
//! `DIFFERENTIAL_STEPS` sets the number of edits in each test, and `DIFFERENTIAL_SEED` the first
//! seed. A failure prints its seed and its edits.

mod change;
mod code;
mod edits;
mod project;
mod run;

use std::path::{Path, PathBuf};
use std::process::Command;

use project::{Machine, Output};

use crate::support::*;

/// Sequences take turns with these toolkits, each given with the place of its nvcc.
const TOOLKITS: [(&str, &str); 2] = [
    ("wheels-13.0", "nvidia/cu13/bin/nvcc"),
    ("conda-12.9", "bin/nvcc"),
];

struct Linux {
    toolkit: PathBuf,
    nvcc: PathBuf,
}

impl Linux {
    fn for_seed(seed: u64) -> Self {
        let (name, nvcc) = TOOLKITS[seed as usize % TOOLKITS.len()];
        Self {
            toolkit: installed(name),
            nvcc: installed(name).join(nvcc),
        }
    }
}

impl Machine for Linux {
    fn is_unix(&self) -> bool {
        true
    }

    fn checkout(&self) -> String {
        CHECKOUT.to_owned()
    }

    /// One of its own, as each step would otherwise wait for the builds of other tests.
    fn target_dir(&self) -> PathBuf {
        Path::new(env!("CARGO_TARGET_TMPDIR")).join("differential")
    }

    fn cargo(&self, tree: &Tree, package: &str, subcommand: &str) -> Command {
        let mut cargo = tree.cargo(package, &self.toolkit, subcommand);
        cargo.env("CARGO_TARGET_DIR", self.target_dir());
        cargo
    }

    fn nvcc(&self) -> Command {
        clean_command(&self.nvcc)
    }
}

#[test]
fn ptx_equals_that_of_plain_nvcc() {
    run::sequences(Output::Ptx, 40, Linux::for_seed);
}

#[test]
fn objects_equal_those_of_plain_nvcc() {
    run::sequences(Output::Object, 25, Linux::for_seed);
}

#[test]
fn ptx_from_nvrtc_equals_that_of_plain_nvcc() {
    run::sequences(Output::NvrtcPtx, 25, Linux::for_seed);
}
