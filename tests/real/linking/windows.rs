//! Windows' real libraries, as far as linkers on Linux can judge them.

use cuda_build::{ErrorKind, Toolkit};

use super::staged_dir;
use crate::support::*;

const WINDOWS_GNU: &str = "x86_64-pc-windows-gnu";

#[test]
fn an_archive_for_the_static_c_runtime_needs_crt_static() {
    let tree = Tree::new();
    let dir = installed("windows-ptxcompiler").join("nvidia/cu13/lib/x64");
    let with_features = |features| {
        let variables = [
            ("TARGET", WINDOWS),
            ("CARGO_CFG_TARGET_FEATURE", features),
            ("CUDA_BUILD_NVPTXCOMPILER_DIR", dir.to_str().unwrap()),
        ];
        tree.real("windows-13.0", &variables)
    };
    let usual = with_features("sse2");
    assert_refused(
        usual.link(["nvptxcompiler"]),
        ErrorKind::Incompatible,
        &["/MT", "+crt-static"],
    );
    usual.link_static(["cudart"]).unwrap();
    with_features("crt-static,sse2")
        .link(["nvptxcompiler"])
        .unwrap();
}

/// Links a DLL with MinGW's GNU ld, from the lines of these toolkits as rustc would pass them on.
fn link_with_mingw(tree: &Tree, toolkits: &[&Toolkit]) -> (bool, String) {
    let source = tree.write(
        "user.s",
        "call nvrtcVersion\ncall cudaMalloc\ncall cuInit\n",
    );
    let mut assembler = clean_command("x86_64-w64-mingw32-as");
    succeed(assembler.arg(source).arg("-o").arg(tree.path("user.o")));
    let mut linker = clean_command("x86_64-w64-mingw32-ld");
    linker.args(["--shared", "--entry=0", "-o"]);
    linker.args([tree.path("user.dll"), tree.path("user.o")]);
    for cuda in toolkits {
        linker.arg("-L").arg(staged_dir(cuda));
        for line in said(cuda, "rustc-link-lib") {
            let (kind, name) = line.split_once('=').unwrap();
            let option = format!("-l{name}");
            if kind.contains("whole-archive") {
                assert!(staged_dir(cuda).join(format!("lib{name}.a")).exists());
                linker.args(["--whole-archive", &option, "--no-whole-archive"]);
            } else {
                linker.arg(option);
            }
        }
    }
    outcome(&mut linker)
}

#[test]
fn the_gnu_target_links_dlls_and_refuses_two_toolkits() {
    let trees = [Tree::new(), Tree::new(), Tree::new()];
    let linked_in = |tree: &Tree, name: &str, libraries: &[&str]| {
        let cuda = tree.real(name, &[("TARGET", WINDOWS_GNU)]);
        cuda.link(libraries).unwrap();
        cuda
    };
    let first = linked_in(&trees[0], "windows-12.9", &["cudart", "nvrtc", "cuda"]);
    let same = linked_in(&trees[1], "windows-12.9", &["cudart"]);
    let other = linked_in(&trees[2], "windows-13.0", &["cudart"]);
    assert_refused(
        first.link_static(["cudart"]),
        ErrorKind::NotAvailable,
        &[WINDOWS_GNU],
    );

    let (succeeded, text) = link_with_mingw(&trees[0], &[&first, &same]);
    assert!(succeeded, "{text}");
    let imports = succeed(
        clean_command("objdump")
            .arg("-p")
            .arg(trees[0].path("user.dll")),
    );
    assert_has(
        &imports,
        &["nvrtc64_120_0.dll", "cudart64_12.dll", "nvcuda.dll"],
    );

    let (succeeded, text) = link_with_mingw(&trees[0], &[&first, &other]);
    assert!(
        !succeeded && text.contains("different CUDA toolkits"),
        "{text}"
    );
}

#[test]
fn a_dll_that_is_cut_short_is_refused() {
    let tree = Tree::new();
    let whole = installed("windows-13.0").join("nvidia/cu13/bin/x86_64/cudart64_13.dll");
    let whole = std::fs::read(whole).unwrap();
    tree.write("cut/cudart64_13.dll", &whole[..whole.len() / 2]);
    let variables = [("TARGET", WINDOWS), ("CUDA_BUILD_CUDART_DIR", "@cut")];
    let cuda = tree.real("windows-13.0", &variables);
    assert_refused(
        cuda.dynamic_lib("cudart"),
        ErrorKind::NotFound,
        &["is cut short"],
    );
}
