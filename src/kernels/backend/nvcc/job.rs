//! One source on its way through `nvcc`.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::AtomicBool;

use crate::cargo::Build;
use crate::error::Result;
use crate::kernels::backend::{Slots, run};
use crate::kernels::cache::text::Text;
use crate::kernels::cache::{Cache, Scratch};

pub(in crate::kernels) struct Job<'a> {
    pub build: &'a Build,
    pub cache: &'a Cache,
    pub source: &'a Path,
    pub scratch: &'a Scratch,
    pub slots: &'a dyn Slots,
    pub stop: &'a AtomicBool,
}

impl Job<'_> {
    pub(super) fn run(&self, command: &mut Command, product: &Path) -> Result<String> {
        let summary = format!("nvcc could not compile {}", self.source.display());
        run::run(self.build, command, &summary, product, self.stop)
    }

    /// A new directory for nvcc's intermediate files. `fatbinary` cannot take a comma in its path.
    pub(super) fn keep_dir(&self) -> Result<Scratch> {
        if self.scratch.path().to_string_lossy().contains(',') {
            return Scratch::new(&std::env::temp_dir());
        }
        Scratch::new(self.scratch.path())
    }
}

pub(in crate::kernels) struct Compiled {
    pub product: PathBuf,
    pub log: String,
    pub command: String,
    /// What the compiler read, if it left that behind.
    pub text: Option<Text>,
    /// The files that the assembler read, if it was asked.
    pub assembler_inputs: Option<Vec<String>>,
}
