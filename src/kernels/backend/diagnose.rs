//! Turns a compiler's failure into a report: its own words first, then the cause if we know it.

use std::fs;
use std::io::ErrorKind::{QuotaExceeded, StorageFull};
use std::path::Path;

use crate::cargo::Build;
use crate::catalog::{self, Origin, Product};
use crate::error::{Error, ErrorKind, Result};

/// The first errors are the ones that matter.
const LINE_LIMIT: usize = 200;

/// A failed tool deletes its temporary files, so a disk with less than this free was likely full.
const FREE_AFTER_FAILURE: usize = 4 << 20;

/// A failure that we recognise.
struct Known {
    /// Alternative sets of text. All of one set must be in the report.
    signs: &'static [&'static [&'static str]],
    cause: &'static str,
    fix: &'static str,
}

const CLASH: &str = "exception specification is incompatible";

const KNOWN: &[Known] = &[
    Known {
        signs: &[&[CLASH, "\"cospi"], &[CLASH, "\"sinpi"]],
        cause: "glibc 2.41 and later declare sinpi and cospi, which clash with the headers of \
                CUDA 12 and older",
        fix: "use CUDA 13, or a host compiler with an older sysroot, such as conda-forge's \
              gxx_linux-64",
    },
    Known {
        signs: &[&[CLASH, "\"rsqrt"]],
        cause: "glibc 2.42 and later declare rsqrt, which clashes with this toolkit's headers",
        fix: "use a newer toolkit, or a host compiler with an older sysroot, such as \
              conda-forge's gxx_linux-64",
    },
    Known {
        signs: &[
            &["Killed"],
            &["signal 9"],
            &["SIGKILL"],
            &["exit status: 137"],
            &["out of memory"],
        ],
        cause: "the compiler was killed, most likely for lack of memory",
        fix: "run fewer compilers with CUDA_BUILD_JOBS=1, or name fewer architectures in CUDAARCHS",
    },
    Known {
        signs: &[&["No space left on device"]],
        cause: "the disk is full",
        fix: "free space in the target directory and the temporary directory",
    },
    Known {
        signs: &[
            &["unsupported GNU version"],
            &["unsupported clang version"],
            &["unsupported Microsoft Visual Studio version"],
        ],
        cause: "this nvcc does not accept the host compiler",
        fix: "name an older one in NVCC_CCBIN",
    },
    Known {
        signs: &[
            &["requires separate compilation mode"],
            &["Unresolved extern function"],
        ],
        cause: "the code launches kernels from the device, or calls into another file",
        fix: "add `.relocatable(true)`",
    },
    Known {
        signs: &[&["requires .target sm_"]],
        cause: "the code uses an instruction that one of the architectures lacks",
        fix: "state the oldest that works with `min_arch`",
    },
    Known {
        signs: &[&["Undefined reference to '__cudaCDP"]],
        cause: "this toolkit's cudadevrt has no code for one of the architectures, as the one \
                for ARM servers has none for Jetson",
        fix: "leave that architecture out of CUDAARCHS, or use the toolkit that is made for it",
    },
    Known {
        signs: &[&["Undefined reference to", "SM Arch (", "not found in"]],
        cause: "the code may call into a file that lacks one of the caller's architectures",
        fix: "compile the file that defines the function for all architectures of its callers",
    },
    Known {
        signs: &[&["is not allowed when compiling for multiple GPU"]],
        cause: "a flag or a variable such as NVCC_APPEND_FLAGS adds an architecture, and this \
                output holds one",
        fix: "name the architecture in CUDAARCHS instead",
    },
    Known {
        signs: &[&["Unsupported .version"]],
        cause: "NVVM is newer than ptxas",
        fix: "reinstall the toolkit's packages at one release",
    },
    Known {
        signs: &[&["NVRTC", "not open source file"]],
        cause: "NVRTC has no host headers",
        fix: "include <cuda/std/...> instead, or use a toolkit with nvcc",
    },
];

fn known_cause(evidence: &str) -> Option<&'static Known> {
    let is_shown = |signs: &&[&str]| signs.iter().all(|sign| evidence.contains(sign));
    KNOWN.iter().find(|known| known.signs.iter().any(is_shown))
}

/// Fails if the disk is full, which a tool cannot report, as its messages go to that disk too.
pub(super) fn check_free_space(summary: &str, dir: &Path) -> Result<()> {
    let probe = dir.join("free-space");
    let written = fs::write(&probe, vec![1; FREE_AFTER_FAILURE]);
    let _ = fs::remove_file(&probe);
    match written {
        Err(cause) if matches!(cause.kind(), StorageFull | QuotaExceeded) => Err(Error::new(
            ErrorKind::Io,
            format!("{summary}: the disk is full"),
        )
        .note(format!("cannot write in {}: {cause}", dir.display()))
        .help("free space in the target directory")),
        _ => Ok(()),
    }
}

/// `summary` says what failed, `command` how to repeat it, and `log` what it printed.
pub(super) fn report(build: &Build, summary: &str, command: &str, log: &str) -> Error {
    let mut text = summary.to_owned();
    for line in log.lines().take(LINE_LIMIT) {
        text += &format!("\n{line}");
    }
    let left_out = log.lines().count().saturating_sub(LINE_LIMIT);
    if left_out > 0 {
        text += &format!("\n... and {left_out} more lines");
    }
    let error =
        Error::new(ErrorKind::CompilerFailed, text).note(format!("the command was: {command}"));
    if let Some(product) = catalog::product_missed_in(log) {
        return with_missing_header(build, error, product);
    }
    match known_cause(&format!("{summary}\n{log}")) {
        Some(known) => error.note(known.cause).help(known.fix),
        None => error,
    }
}

fn with_missing_header(build: &Build, error: Error, product: &'static Product) -> Error {
    let add = format!("add `.headers([{:?}])` to the kernels", product.name);
    match build.finder().header_dir(product) {
        Ok(_) => error.help(add),
        Err(missing) if product.origin == Origin::AddOn => {
            error.caused_by(&missing).help(format!("then {add}"))
        }
        Err(missing) => error.caused_by(&missing),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_clash_with_glibc_gets_its_own_cause() {
        let cause = |function: &str| {
            let log = format!(
                "nvcc could not compile api.cu\nmathcalls.h(206): error: {CLASH} with that of previous \
                 function \"{function}\" (declared at line 629 of crt/math_functions.h)"
            );
            known_cause(&log).map(|known| known.cause)
        };
        assert!(cause("rsqrtf").unwrap().contains("rsqrt"));
        assert!(cause("cospi").unwrap().contains("cospi"));
        assert_eq!(cause("my_function"), None);
    }
}
