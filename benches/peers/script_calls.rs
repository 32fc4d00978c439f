//! The other calls of a build script. Each is timed on a new `Toolkit`, which remembers nothing.

use std::time::Duration;

use cuda_build::{Result, Toolkit};

use crate::support::*;
use crate::timing::{median, once, report, sizes};

const TEN_ARCHITECTURES: &str = "50;52;60;61;70;75;80;86;89;90";

/// Ten libraries of [`large_toolkit`].
const MANY_LIBRARIES: [&str; 10] = [
    "cudart",
    "cublas",
    "cublasLt",
    "cudnn",
    "curand",
    "nccl",
    "nvrtc",
    "nvJitLink",
    "nvvm",
    "nvtx3interop",
];

/// The variables that make one toolkit of all CUDA 13 wheels, with cuDNN and NCCL beside it.
pub(crate) fn large_toolkit() -> [(&'static str, String); 3] {
    let text = |name| installed(name).display().to_string();
    let prefixes = format!("{}:{}", text("wheels-13.0"), text("wheels-13.0-math"));
    [
        ("CUDA_PATH", prefixes),
        ("CUDA_BUILD_CUDNN_DIR", text("cudnn-13")),
        ("CUDA_BUILD_NCCL_DIR", text("wheels-13.0-math")),
    ]
}

fn time<T>(variables: &[(&str, &str)], call: impl Fn(&Toolkit) -> Result<T>) -> Duration {
    median(9, || {
        let tree = Tree::new();
        let cuda = tree.real("wheels-13.0", variables);
        once(|| call(&cuda).unwrap())
    })
}

fn time_on_large_toolkit<T>(call: impl Fn(&Toolkit) -> Result<T>) -> Duration {
    let owned = large_toolkit();
    let variables = owned
        .each_ref()
        .map(|(name, value)| (*name, value.as_str()));
    time(&variables, call)
}

fn linking() {
    for names in [&MANY_LIBRARIES[..1], &MANY_LIBRARIES] {
        let count = names.len();
        let linking = time_on_large_toolkit(|cuda| cuda.link(names));
        report(&format!("link, {count} libraries"), linking, &[]);
        let listing = time_on_large_toolkit(|cuda| cuda.runtime_files(names));
        report(&format!("runtime_files, {count} libraries"), listing, &[]);
        let requiring = time_on_large_toolkit(|cuda| {
            let mut versions = names.iter().map(|name| cuda.require(name, "*"));
            versions.try_for_each(|version| version.map(drop))
        });
        report(&format!("require, {count} libraries"), requiring, &[]);
    }
    let driver = time(&[], |cuda| cuda.link(["cuda"]));
    report("link the driver, making a stub", driver, &[]);
    report("emit_rpath", time(&[], Toolkit::emit_rpath), &[]);
    report("nvrtc", time(&[], |cuda| Ok(cuda.nvrtc())), &[]);
}

fn other_build_tools() {
    let conda = installed("conda-12.8-static");
    let usual = [("CUDAARCHS", "80")];
    let large = [
        ("CUDA_PATH", conda.to_str().unwrap()),
        ("CUDAARCHS", TEN_ARCHITECTURES),
    ];
    for (size, variables) in [
        ("the compiler's wheels, 1 architecture", usual.as_slice()),
        ("all static libraries, 10 architectures", large.as_slice()),
    ] {
        let for_cmake = time(variables, Toolkit::cmake_defines);
        report(&format!("cmake_defines, {size}"), for_cmake, &[]);
        let for_cc = time(variables, |cuda| cuda.configure_cc(&mut cc::Build::new()));
        report(&format!("configure_cc, {size}"), for_cc, &[]);
    }
}

/// With `skip`, all that is left of a call is to sort out the files and their settings.
fn skipped_kernels(count: usize) {
    let tree = Tree::new();
    let workload = crate::workload::small_kernels(&tree, count);
    let patterns = count.div_ceil(10);
    let variables = [("CUDAARCHS", "80;90"), ("CUDA_BUILD_KERNELS", "skip")];
    let skipping = time(&variables, |cuda| {
        let mut kernels = cuda.kernels();
        kernels.dir(&workload.dir);
        for index in 0..patterns {
            kernels.for_files(&format!("scale_{index}.cu"), |files| files.min_arch(90));
        }
        kernels.module("ptx.rs").ptx()
    });
    let what = format!("skip, {count} files and {patterns} for_files patterns");
    report(&what, skipping, &[]);
}

pub(crate) fn run() {
    linking();
    other_build_tools();
    for count in sizes(200) {
        skipped_kernels(count);
    }
}
