//! Windows and ARM, from their real wheels. ARM programs run under qemu; Windows programs are only linked.

use std::path::{Path, PathBuf};

use cuda_build::ErrorKind::{CompilerFailed, Incompatible};
use cuda_build::Toolkit;

use crate::support::package::program_calling;
use crate::support::*;

/// The oldest Rust that we support, which has the standard libraries of both targets.
fn old_rustc() -> PathBuf {
    installed("rust-1.88").join("bin/rustc")
}

fn for_windows(tree: &Tree, name: &str) -> Toolkit {
    tree.real(
        name,
        &[
            ("TARGET", WINDOWS),
            ("RUSTC", old_rustc().to_str().unwrap()),
        ],
    )
}

/// The COFF linker that comes with Rust, on the libraries that these toolkits staged. Gives a DLL with no C runtime.
fn link_dll(tree: &Tree, toolkits: &[&Toolkit], symbols: &[&str]) -> (bool, String) {
    let sysroot = succeed(clean_command("rustc").args(["--print", "sysroot"]));
    let mut linker =
        clean_command(Path::new(sysroot.trim()).join(format!("lib/rustlib/{LINUX}/bin/rust-lld")));
    linker
        .args([
            "-flavor",
            "link",
            "/dll",
            "/noentry",
            "/nodefaultlib",
            "/machine:x64",
        ])
        .arg(format!("/out:{}", tree.text("a.dll")));
    linker.args(symbols.iter().map(|symbol| format!("/include:{symbol}")));
    for cuda in toolkits {
        let dir = said(cuda, "rustc-link-search")[0].replace("native=", "");
        for line in said(cuda, "rustc-link-lib") {
            let (kind, name) = line.split_once('=').unwrap();
            linker.arg(format!(
                "{}{dir}/{name}.lib",
                if kind.contains("whole") {
                    "/wholearchive:"
                } else {
                    ""
                }
            ));
        }
    }
    outcome(&mut linker)
}

#[test]
fn windows_wheels_give_their_dlls_and_not_the_decoys() {
    for (name, nvrtc, has_nvvm) in [
        ("windows-13.0", "nvrtc64_130_0.dll", false),
        ("windows-12.9", "nvrtc64_120_0.dll", true),
    ] {
        let tree = Tree::new();
        let cuda = for_windows(&tree, name);
        assert!(
            cuda.static_lib("cudart")
                .unwrap()
                .path()
                .ends_with("lib/x64/cudart_static.lib")
        );
        let snapshot = cuda.nvrtc();
        assert_eq!(
            (
                snapshot.library_name.unwrap().as_str(),
                snapshot.lto_ir,
                snapshot.nvvm
            ),
            (nvrtc, true, has_nvvm)
        );
        assert_eq!(snapshot.version.as_ref(), Some(cuda.version()));
        let on_windows = tree.real(name, &[("TARGET", WINDOWS), ("HOST", WINDOWS)]);
        assert!(
            on_windows
                .binary("ptxas")
                .unwrap()
                .path()
                .ends_with("ptxas.exe")
        );
        assert_refused(
            tree.probe(&[("CUDA_PATH", installed(name).to_str().unwrap())]),
            Incompatible,
            &[LINUX],
        );
    }
}

#[test]
fn windows_libraries_link_even_where_wheels_have_no_import_library() {
    let tree = Tree::new();
    let cuda = for_windows(&tree, "windows-12.9");
    cuda.link_dynamic(["cudart", "nvrtc", "cuda"]).unwrap();
    let (succeeded, text) = link_dll(&tree, &[&cuda], &["nvrtcVersion", "cudaMalloc"]);
    assert!(succeeded, "{text}");
    let imports = succeed(clean_command("objdump").arg("-p").arg(tree.path("a.dll")));
    assert_has(
        &imports,
        &["DLL Name: nvrtc64_120_0.dll", "DLL Name: cudart64_12.dll"],
    );
}

#[test]
fn two_windows_toolkits_in_one_program_fail_the_link() {
    let trees = [Tree::new(), Tree::new(), Tree::new()];
    let [first, same, other] = [
        (0, "windows-13.0"),
        (1, "windows-13.0"),
        (2, "windows-12.9"),
    ]
    .map(|(index, name)| {
        let cuda = for_windows(&trees[index], name);
        cuda.link_dynamic(["cudart"]).unwrap();
        cuda
    });
    assert_eq!(
        link_dll(&trees[0], &[&first, &same], &[]),
        (true, String::new())
    );
    let (succeeded, text) = link_dll(&trees[0], &[&first, &other], &[]);
    assert!(
        !succeeded && text.contains("different CUDA toolkits; set CUDA_PATH"),
        "{text}"
    );
}

#[test]
fn an_arm_program_with_kernels_runs_under_qemu() {
    let tree = Tree::new();
    let prefixes = format!(
        "{}:{}",
        installed("arm-13.0").display(),
        installed("wheels-13.0").display()
    );
    let variables = [
        ("TARGET", ARM),
        ("CUDA_PATH_aarch64_unknown_linux_gnu", &prefixes),
        ("CUDAARCHS", "90"),
    ];
    assert_refused(
        tree.probe(&[
            variables[0],
            ("CUDA_PATH", installed("wheels-13.0").to_str().unwrap()),
        ]),
        Incompatible,
        &[ARM],
    );
    let cuda = tree.real("wheels-13.0", &variables);
    let source = tree.write(
        "a.cu",
        "__global__ void child() {} __global__ void parent() { child<<<1, 1>>>(); }
        extern \"C\" int launch() { parent<<<1, 1>>>(); return cudaGetLastError(); }",
    );
    let mut kernels = cuda.kernels();
    kernels.file(source).relocatable(true);
    assert_refused(
        kernels.clone().archs([87]).compile("jetson"),
        CompilerFailed,
        &["none for Jetson"],
    );
    kernels.compile("arm").unwrap();
    assert!(
        cuda.static_lib("cudart")
            .unwrap()
            .path()
            .starts_with(installed("arm-13.0"))
    );
    let mut rustc = tree.rustc(
        old_rustc(),
        &cuda,
        &program_calling(&["cudaRuntimeGetVersion", "launch"]),
    );
    succeed(rustc.args(["--target", ARM, "-Clinker=aarch64-linux-gnu-gcc"]));
    let printed = succeed(
        clean_command("qemu-aarch64-static")
            .args(["-L", "/usr/aarch64-linux-gnu"])
            .arg(tree.path("program")),
    );
    assert_eq!(printed, "cudaRuntimeGetVersion 0 13000\nlaunch 35 0\n");
}
