//! Windows and ARM, from their real wheels. ARM programs run under qemu; Windows ones are only
//! linked.

use std::path::{Path, PathBuf};
use std::process::Command;

use cuda_build::ErrorKind::{CompilerFailed, Incompatible};
use cuda_build::Toolkit;

use crate::support::package::program_calling;
use crate::support::*;

/// The oldest Rust that we support, which has the standard libraries of both targets.
fn old_rustc() -> PathBuf {
    installed("rust-1.88").join("bin/rustc")
}

fn for_windows(tree: &Tree, name: &str) -> Toolkit {
    let rustc = old_rustc();
    let variables = [("TARGET", WINDOWS), ("RUSTC", rustc.to_str().unwrap())];
    tree.real(name, &variables)
}

/// The COFF linker that comes with Rust, set to make a DLL with no C runtime out of the libraries
/// that these toolkits have linked.
fn dll_linker(tree: &Tree, toolkits: &[&Toolkit]) -> Command {
    let sysroot = succeed(clean_command("rustc").args(["--print", "sysroot"]));
    let lld = Path::new(sysroot.trim()).join(format!("lib/rustlib/{LINUX}/bin/rust-lld"));
    let mut linker = clean_command(lld);
    linker.args(["-flavor", "link", "/dll", "/noentry"]);
    linker.args(["/nodefaultlib", "/machine:x64"]);
    linker.arg(format!("/out:{}", tree.text("a.dll")));
    for cuda in toolkits {
        let dir = said(cuda, "rustc-link-search")[0].replace("native=", "");
        for line in said(cuda, "rustc-link-lib") {
            let (kind, name) = line.split_once('=').unwrap();
            if kind.contains("whole") {
                linker.arg(format!("/wholearchive:{dir}/{name}.lib"));
            } else {
                linker.arg(format!("{dir}/{name}.lib"));
            }
        }
    }
    linker
}

#[test]
fn windows_wheels_give_their_dlls_and_not_the_decoys() {
    for (name, nvrtc_dll, has_nvvm) in [
        ("windows-13.0", "nvrtc64_130_0.dll", false),
        ("windows-12.9", "nvrtc64_120_0.dll", true),
    ] {
        let tree = Tree::new();
        let cuda = for_windows(&tree, name);
        let cudart = cuda.static_lib("cudart").unwrap();
        assert!(cudart.path().ends_with("lib/x64/cudart_static.lib"));

        let nvrtc = cuda.nvrtc();
        assert_eq!(nvrtc.library_name.as_deref(), Some(nvrtc_dll));
        assert_eq!(nvrtc.version.as_ref(), Some(cuda.version()));
        assert_eq!(nvrtc.nvvm, has_nvvm);
        assert!(nvrtc.lto_ir);

        let on_windows = tree.real(name, &[("TARGET", WINDOWS), ("HOST", WINDOWS)]);
        let ptxas = on_windows.binary("ptxas").unwrap();
        assert!(ptxas.path().ends_with("ptxas.exe"));

        let for_linux = tree.probe(&[("CUDA_PATH", installed(name).to_str().unwrap())]);
        assert_refused(for_linux, Incompatible, &[LINUX]);
    }
}

#[test]
fn windows_libraries_link_even_where_wheels_have_no_import_library() {
    let tree = Tree::new();
    let cuda = for_windows(&tree, "windows-12.9");
    cuda.link_dynamic(["cudart", "nvrtc", "cuda"]).unwrap();
    let mut linker = dll_linker(&tree, &[&cuda]);
    succeed(linker.args(["/include:nvrtcVersion", "/include:cudaMalloc"]));

    let imports = succeed(clean_command("objdump").arg("-p").arg(tree.path("a.dll")));
    assert_has(&imports, &["DLL Name: nvrtc64_120_0.dll"]);
    assert_has(&imports, &["DLL Name: cudart64_12.dll"]);
}

#[test]
fn two_windows_toolkits_in_one_program_fail_the_link() {
    let linking_cudart = |tree, name| {
        let cuda = for_windows(tree, name);
        cuda.link_dynamic(["cudart"]).unwrap();
        cuda
    };
    let trees = [Tree::new(), Tree::new(), Tree::new()];
    let first = linking_cudart(&trees[0], "windows-13.0");
    let same = linking_cudart(&trees[1], "windows-13.0");
    let other = linking_cudart(&trees[2], "windows-12.9");

    assert_eq!(succeed(&mut dll_linker(&trees[0], &[&first, &same])), "");
    let refusal = fail(&mut dll_linker(&trees[0], &[&first, &other]));
    assert_has(&refusal, &["different CUDA toolkits; set CUDA_PATH"]);
}

#[test]
fn an_arm_program_with_kernels_runs_under_qemu() {
    let tree = Tree::new();
    let (arm, host) = (installed("arm-13.0"), installed("wheels-13.0"));
    let host_alone = tree.probe(&[("TARGET", ARM), ("CUDA_PATH", host.to_str().unwrap())]);
    assert_refused(host_alone, Incompatible, &[ARM]);

    let prefixes = format!("{}:{}", arm.display(), host.display());
    let variables = [
        ("TARGET", ARM),
        ("CUDA_PATH_aarch64_unknown_linux_gnu", &prefixes),
        ("CUDAARCHS", "90"),
    ];
    let cuda = tree.real("wheels-13.0", &variables);
    assert!(cuda.static_lib("cudart").unwrap().path().starts_with(arm));

    let source = "__global__ void child() {}
        __global__ void parent() { child<<<1, 1>>>(); }
        extern \"C\" int launch() { parent<<<1, 1>>>(); return cudaGetLastError(); }";
    let mut kernels = cuda.kernels();
    kernels.file(tree.write("a.cu", source)).relocatable(true);
    let for_jetson = kernels.clone().archs([87]).compile("jetson");
    assert_refused(for_jetson, CompilerFailed, &["none for Jetson"]);
    kernels.compile("arm").unwrap();

    let program = program_calling(&["cudaRuntimeGetVersion", "launch"]);
    let mut rustc = tree.rustc(old_rustc(), &cuda, &program);
    succeed(rustc.args(["--target", ARM, "-Clinker=aarch64-linux-gnu-gcc"]));
    let mut qemu = clean_command("qemu-aarch64-static");
    qemu.args(["-L", "/usr/aarch64-linux-gnu"]);
    let printed = succeed(qemu.arg(tree.path("program")));
    assert_eq!(printed, "cudaRuntimeGetVersion 0 13000\nlaunch 35 0\n");
}
