//! Linking with `rustc.exe`, and running the result.

use std::path::Path;

use cuda_build::ErrorKind::NotAvailable;

use crate::machine::*;
use crate::support::package::program_calling;
use crate::support::*;

#[test]
fn the_wheels_of_cuda_12_link_in_both_forms() {
    let wheels = installed("windows-12.9");
    for linkage in ["static", "dynamic"] {
        let tree = Tree::new();
        let cuda = probe(
            &tree,
            &[("CUDA_PATH", text(&wheels)), ("CUDA_BUILD_LINK", linkage)],
        );
        cuda.link(["cudart"]).unwrap();
        cuda.link_dynamic(["nvrtc"]).unwrap();

        let source = program_calling(&["cudaDriverGetVersion", "nvrtcVersion"]);
        let printed = link_and_run(&tree, &[&cuda], &source);
        assert_has(&printed, &["cudaDriverGetVersion 0 0", "nvrtcVersion 0 12"]);
        let is_imported = holds(&tree.path("program.exe"), "cudart64_12.dll");
        assert_eq!(is_imported, linkage == "dynamic");
    }
}

#[test]
fn two_toolkits_in_one_program_are_refused_by_the_linker() {
    let (old, new) = (Tree::new(), Tree::new());
    let old_cuda = probe(&old, &[("CUDA_PATH", text(&installed("windows-12.9")))]);
    let new_cuda = probe(&new, &[]);
    old_cuda.link(["nvrtc"]).unwrap();
    new_cuda.link(["cudart"]).unwrap();

    let report = fail(&mut rustc(&new, &[&old_cuda, &new_cuda], "fn main() {}"));
    assert_has(&report, &["different", "toolkits"]);
}

#[test]
fn a_library_built_for_the_static_c_runtime_needs_crt_static() {
    let tree = Tree::new();
    let site = tree.path("site-packages");
    link_all(&installed("windows-13.0"), &site);
    link_all(&installed("windows-13.0-nvptxcompiler"), &site);
    let with_features = |features| {
        probe(
            &tree,
            &[
                ("CUDA_PATH", text(&site)),
                ("CARGO_CFG_TARGET_FEATURE", features),
            ],
        )
    };

    let refused = with_features("sse2").link_static(["nvptxcompiler"]);
    assert_has(
        &refused.unwrap_err().to_string(),
        &["nvptxcompiler", "+crt-static"],
    );
    let cuda = with_features("crt-static,sse2");
    cuda.link_static(["nvptxcompiler"]).unwrap();
    assert_has(&linked(&cuda), &["nvptxcompiler_static"]);
}

/// There is no standard library for this target here, so MinGW's linker gets what rustc would pass.
#[test]
fn the_gnu_target_links_shared_libraries() {
    let tree = Tree::new();
    let gnu = "x86_64-pc-windows-gnu";
    let cuda = probe(&tree, &[("HOST", gnu), ("TARGET", gnu)]);
    cuda.link(["cudart", "nvrtc"]).unwrap();

    let lld = Path::new(r"C:\rust\lib\rustlib")
        .join(WINDOWS)
        .join(r"bin\rust-lld.exe");
    let mut linker = clean_command(lld);
    linker.args([
        "-flavor",
        "gnu",
        "-m",
        "i386pep",
        "--shared",
        "--entry=nvrtcVersion",
    ]);
    linker
        .args(["--require-defined=cudaMalloc", "-o"])
        .arg(tree.path("a.dll"));
    let dirs = search_dirs(&cuda);
    for dir in &dirs {
        linker.arg("-L").arg(dir);
    }
    for line in said(&cuda, "rustc-link-lib") {
        let (kind, name) = line.rsplit_once('=').unwrap_or(("", &line));
        if kind.contains("verbatim") {
            linker.arg(format!("-l:{name}"));
        } else if kind.starts_with("static") {
            // rustc looks for these itself, under this name only.
            let archive = format!("lib{name}.a");
            let is_there = dirs.iter().any(|dir| dir.join(&archive).exists());
            assert!(is_there, "{archive} is not in {dirs:?}");
        } else {
            linker.arg(format!("-l{name}"));
        }
    }
    succeed(&mut linker);
    for dll in ["cudart64_13.dll", "nvrtc64_130_0.dll"] {
        assert!(holds(&tree.path("a.dll"), dll), "{dll} is not imported");
    }

    let fresh = probe(&tree, &[("HOST", gnu), ("TARGET", gnu)]);
    assert_refused(fresh.link_static(["cudart"]), NotAvailable, &[gnu]);
}
