//! Turns a compiler's failure into a report: its own words first, then the cause if we know it.

use super::run::Finished;
use crate::cargo::Build;
use crate::catalog;
use crate::error::{Error, ErrorKind};

/// The first errors are the ones that matter.
const LINE_LIMIT: usize = 200;

/// Pieces of output that must all be there, the cause, and the fix.
const KNOWN: &[(&[&str], &str, &str)] = &[
    (
        &["exception specification is incompatible", "pi"],
        "glibc 2.41 and later declare sinpi and cospi, which clash with the headers of CUDA 12 and older",
        "use CUDA 13, or a host compiler with an older sysroot, such as conda-forge's gxx_linux-64",
    ),
    (
        &["exception specification is incompatible", "rsqrt"],
        "glibc 2.42 and later declare rsqrt, which clashes with this toolkit's headers",
        "use a newer toolkit, or a host compiler with an older sysroot, such as conda-forge's gxx_linux-64",
    ),
    (&["Killed"], OUT_OF_MEMORY, FEWER_JOBS),
    (&["signal 9"], OUT_OF_MEMORY, FEWER_JOBS),
    (&["SIGKILL"], OUT_OF_MEMORY, FEWER_JOBS),
    (&["exit status: 137"], OUT_OF_MEMORY, FEWER_JOBS),
    (&["out of memory"], OUT_OF_MEMORY, FEWER_JOBS),
    (
        &["No space left on device"],
        "the disk is full",
        "free space in the target directory",
    ),
    (
        &["unsupported", "version"],
        "this nvcc does not accept the host compiler",
        "name an older one in NVCC_CCBIN",
    ),
    (
        &["requires separate compilation mode"],
        NOT_RELOCATABLE,
        RELOCATE,
    ),
    (&["Unresolved extern function"], NOT_RELOCATABLE, RELOCATE),
    (
        &["requires .target sm_"],
        "the code uses an instruction that one of the architectures lacks",
        "state the oldest that works with `min_arch`",
    ),
    (
        &["Undefined reference to '__cudaCDP"],
        "this toolkit's cudadevrt has no code for one of the architectures, as the one for ARM servers has none for Jetson",
        "leave that architecture out of CUDAARCHS, or use the toolkit that is made for it",
    ),
    (
        &["is not allowed when compiling for multiple GPU"],
        "a flag or a variable such as NVCC_APPEND_FLAGS adds an architecture, and this output holds one",
        "name the architecture in CUDAARCHS instead",
    ),
    (
        &["Unsupported .version"],
        "NVVM is newer than ptxas",
        "reinstall the toolkit's packages at one release",
    ),
    (
        &["NVRTC", "not open source file"],
        "NVRTC has no host headers",
        "include <cuda/std/...> instead, or use a toolkit with nvcc",
    ),
];
const OUT_OF_MEMORY: &str = "the compiler was killed, most likely for lack of memory";
const FEWER_JOBS: &str =
    "run fewer compilers with CUDA_BUILD_JOBS=1, or name fewer architectures in CUDAARCHS";
const NOT_RELOCATABLE: &str =
    "the code launches kernels from the device, or calls into another file";
const RELOCATE: &str = "add `.relocatable(true)`";

/// `summary` says what failed, and `command` how to repeat it.
pub(in crate::kernels) fn report(
    build: &Build,
    summary: &str,
    command: &str,
    finished: &Finished,
) -> Error {
    let mut text = format!(
        "{summary} ({})",
        finished.failure.as_deref().unwrap_or("no output")
    );
    let lines: Vec<&str> = finished.log.lines().collect();
    for line in lines.iter().take(LINE_LIMIT) {
        text += &format!("\n{line}");
    }
    if lines.len() > LINE_LIMIT {
        text += &format!("\n... and {} more lines", lines.len() - LINE_LIMIT);
    }
    let evidence = format!("{text}\n{}", finished.log);
    let error =
        Error::new(ErrorKind::CompilerFailed, text).note(format!("the command was: {command}"));
    if let Some(product) = catalog::product_missed_in(&evidence) {
        return match build.finder().header_dir(product) {
            Err(missing) => error.caused_by(&missing),
            Ok(_) => error.help(format!(
                "add `.include(cuda.header_dir({:?})?.path())`",
                product.name
            )),
        };
    }
    match KNOWN
        .iter()
        .find(|(signs, ..)| signs.iter().all(|sign| evidence.contains(sign)))
    {
        Some((_, cause, fix)) => error.note(*cause).help(*fix),
        None => error,
    }
}
