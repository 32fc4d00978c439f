//! The `cuda-build` command.

use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::machine::*;
use crate::support::*;

pub(crate) fn cuda_build(arguments: &[&str]) -> Command {
    let mut command = clean_command(env!("CARGO_BIN_EXE_cuda-build"));
    command.args(arguments).env("CUDA_PATH", wheels_13());
    command
}

#[test]
fn find_and_list_give_windows_paths() {
    let found = succeed(&mut cuda_build(&["find", "dynamic", "nvrtc"]));
    let nvrtc = wheels_13().join(r"bin\x86_64\nvrtc64_130_0.dll");
    assert_eq!(found.trim(), text(&nvrtc));

    let listed = succeed(&mut cuda_build(&["list", "--json"]));
    let list: Value = serde_json::from_str(&listed).unwrap();
    let root = serde_json::to_string(&wheels_13()).unwrap();
    assert_has(&list.to_string(), &[&root]);
}

/// This is how `cargo install --features cli` builds it, without `kernels`.
#[test]
fn the_doctor_finds_visual_studio_with_the_cli_feature_alone() {
    let program = Path::new(env!("CARGO_TARGET_TMPDIR")).join("cli-only.exe");
    assert!(
        program.exists(),
        "`scripts/wine.sh test` builds {program:?}"
    );

    let mut doctor = clean_command(std::path::absolute(program).unwrap());
    let report = succeed(doctor.arg("doctor").env("CUDA_PATH", wheels_13()));
    assert_has(&report, &["13.0", "MSVC 19.44", VISUAL_STUDIO]);
}

#[test]
fn the_doctor_reports_a_host_compiler_that_is_not_msvc() {
    let tree = Tree::new();
    // Any program that runs will do for g++.
    let gcc = tree.write(
        "g++.exe",
        std::fs::read(r"C:\windows\system32\hostname.exe").unwrap(),
    );

    let mut doctor = cuda_build(&["doctor"]);
    let report = fail(doctor.env("NVCC_CCBIN", format!("\"{}\"", gcc.display())));
    assert_has(&report, &["NVCC_CCBIN", "g++", "cl.exe"]);
}
