//! What a user can read about a build: the log, the kernels' figures and the compilers' warnings.

use std::fmt::Write as _;
use std::fs::File;
use std::io::Write as _;
use std::path::Path;
use std::sync::Mutex;
use std::time::Instant;

use super::backend::usage::KernelUsage;
use crate::cargo::{Batch, Cargo};
use crate::error::{Error, Result};
use crate::sys::lock;

/// How much of one compiler's output becomes Cargo warnings. The log has it all.
const WARNING_LINES: usize = 40;

const USAGE_HEADING: &str =
    "registers  spill stores  spill loads    stack   shared  arch      file: kernel\n";

/// Which program gave a kernel's figures.
#[derive(Clone, Copy)]
pub(super) enum Reporter {
    Ptxas,
    /// It does not tell spills from the rest of the stack.
    Nvlink,
}

/// The two files that all calls of a script write to. A failure to write them fails no build.
pub(super) struct Log {
    started: Instant,
    events: Mutex<File>,
    usage: Mutex<File>,
}

impl Log {
    /// Empties the files in place, so that `tail -f` follows from one build to the next.
    pub(super) fn start(cargo: &Cargo) -> Result<Self> {
        let dir = cargo.work_dir("")?;
        let create = |name| {
            let path = dir.join(name);
            File::create(&path).map_err(|cause| Error::io("write", &path, &cause))
        };
        let mut usage = create("usage.txt")?;
        let _ = usage.write_all(USAGE_HEADING.as_bytes());
        Ok(Self {
            started: Instant::now(),
            events: Mutex::new(create("kernels.log")?),
            usage: Mutex::new(usage),
        })
    }

    /// A step of the build, which `cargo build -vv` shows too.
    pub(super) fn progress(&self, cargo: &Cargo, message: &str) {
        cargo.progress(message);
        let line = format!("{:7.1}s {message}\n", self.started.elapsed().as_secs_f64());
        let _ = lock(&self.events).write_all(line.as_bytes());
    }

    /// Text that only the log has room for.
    pub(super) fn detail(&self, text: &str) {
        let mut indented = String::new();
        for line in text.lines() {
            let _ = writeln!(indented, "           {line}");
        }
        if !indented.is_empty() {
            let _ = lock(&self.events).write_all(indented.as_bytes());
        }
    }

    /// What a compiler printed although it succeeded.
    pub(super) fn warnings(&self, cargo: &Cargo, text: &str) {
        self.detail(text);
        let lines = text.split(['\n', '\r']);
        let mut batch = Batch::default();
        for line in lines
            .filter(|line| !line.trim().is_empty())
            .take(WARNING_LINES)
        {
            batch.push("warning", line);
        }
        cargo.emit(batch);
    }

    /// Adds a row to the table of figures for each kernel of a file.
    pub(super) fn usage(&self, file: &Path, kernels: &[KernelUsage], reporter: Reporter) {
        let spilled = |bytes: u64| match reporter {
            Reporter::Ptxas => bytes.to_string(),
            Reporter::Nvlink => "-".to_owned(),
        };
        let mut rows = String::new();
        for kernel in kernels {
            let _ = writeln!(
                rows,
                "{:9}  {:>12}  {:>11}  {:7}  {:7}  {:8}  {}: {}",
                kernel.registers,
                spilled(kernel.spill_store_bytes),
                spilled(kernel.spill_load_bytes),
                kernel.stack_bytes,
                kernel.shared_bytes,
                if kernel.arch.is_empty() {
                    "-"
                } else {
                    &kernel.arch
                },
                file.display(),
                kernel.name,
            );
        }
        if !rows.is_empty() {
            let _ = lock(&self.usage).write_all(rows.as_bytes());
        }
    }
}
