//! The Windows machine that `scripts/wine/setup.sh` makes, and what the tests do on it.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use cuda_build::{Config, Environment, Kernels, Toolkit};

use crate::support::*;

pub(crate) const RUSTC: &str = r"C:\rust\bin\rustc.exe";
pub(crate) const VISUAL_STUDIO: &str = r"C:\Program Files\Microsoft Visual Studio\2022\Community";
/// The compiler's directory, below that of Visual Studio.
pub(crate) const TOOLSET: &str = r"VC\Tools\MSVC\14.44.35207";

/// A kernel that stores the macro `VALUE`, and a host function that gives it.
pub(crate) const KERNEL: &str = r#"
    extern "C" __global__ void store(int *to) { *to = VALUE; }
    #ifndef __CUDACC_RTC__
    extern "C" int value(int *to) { *to = VALUE; return 0; }
    #endif
"#;

pub(crate) fn cl() -> PathBuf {
    Path::new(VISUAL_STUDIO)
        .join(TOOLSET)
        .join(r"bin\Hostx64\x64\cl.exe")
}

/// The root of the CUDA 13.0 wheels.
pub(crate) fn wheels_13() -> PathBuf {
    installed("windows-13.0").join(r"nvidia\cu13")
}

pub(crate) fn text(path: &Path) -> &str {
    path.to_str().unwrap()
}

/// Copies a directory as hard links, so nothing in the copy may be edited.
pub(crate) fn link_all(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap() {
        let entry = entry.unwrap();
        let copy = to.join(entry.file_name());
        if entry.path().is_dir() {
            link_all(&entry.path(), &copy);
        } else {
            fs::hard_link(entry.path(), copy).unwrap();
        }
    }
}

/// A working CUDA 13.0 in the installer's layout, from the wheels' files.
pub(crate) fn installer(root: &Path) {
    link_all(&wheels_13(), root);
    fs::rename(root.join(r"bin\x86_64"), root.join(r"bin\x64")).unwrap();
    let nvvm = "nvvm64_40_0.dll";
    let nvvm_dir = root.join(r"nvvm\bin\x64");
    fs::create_dir(&nvvm_dir).unwrap();
    fs::rename(root.join(r"bin\x64").join(nvvm), nvvm_dir.join(nvvm)).unwrap();
}

/// One run of a build script, in this process. It writes only into the tree.
pub(crate) fn config(tree: &Tree, variables: &[(&str, &str)]) -> Config {
    fs::create_dir_all(tree.path("out")).unwrap();
    let mut environment = Environment::current()
        .system_root(tree.path(""))
        .var("HOST", WINDOWS)
        .var("TARGET", WINDOWS)
        .var("RUSTC", RUSTC)
        .var("CARGO_MANIFEST_DIR", tree.path("package"))
        .var("OUT_DIR", tree.path("out"))
        .var("CUDA_BUILD_CACHE_DIR", tree.path("cache"))
        .var("CUDAARCHS", "80");
    for (name, value) in variables {
        environment = environment.var(name, value);
    }
    let mut config = Config::new();
    config.environment(environment).cargo_metadata(false);
    config
}

/// The same with the CUDA 13.0 wheels, unless the variables name another toolkit.
#[track_caller]
pub(crate) fn probe(tree: &Tree, variables: &[(&str, &str)]) -> Toolkit {
    let wheels = wheels_13();
    let all = [&[("CUDA_PATH", text(&wheels))], variables].concat();
    config(tree, &all).probe().unwrap()
}

/// Writes [`KERNEL`] after a first line, as the package's only source.
pub(crate) fn write_kernel(tree: &Tree, first_line: &str) -> PathBuf {
    tree.write("package/k.cu", format!("{first_line}\n{KERNEL}"))
}

/// Checks the number that [`KERNEL`] stores when it is compiled to PTX.
#[track_caller]
pub(crate) fn assert_stores(kernels: &Kernels, value: u32) {
    let outputs = kernels.ptx().unwrap();
    let ptx = fs::read_to_string(&outputs[0]).unwrap();
    assert_has(&ptx, &[&format!(", {value};")]);
}

/// `rustc.exe` as Cargo would run it after these scripts. It writes the tree's `program.exe`.
pub(crate) fn rustc(tree: &Tree, scripts: &[&Toolkit], source: &str) -> Command {
    let mut command = clean_command(RUSTC);
    command
        .arg("--edition=2024")
        .arg(tree.write("program.rs", source));
    command.arg("-o").arg(tree.path("program.exe"));
    for cuda in scripts {
        for dir in search_dirs(cuda) {
            command.arg("-L").arg(dir);
        }
        for library in said(cuda, "rustc-link-lib") {
            command.arg("-l").arg(library);
        }
    }
    command
}

/// The directories that a script puts on the linker's path, and so on that of `cargo run`.
pub(crate) fn search_dirs(cuda: &Toolkit) -> Vec<PathBuf> {
    let lines = said(cuda, "rustc-link-search");
    lines
        .iter()
        .map(|line| line.replace("native=", "").into())
        .collect()
}

/// Links a program, and runs it as `cargo run` would. Gives what it printed.
#[track_caller]
pub(crate) fn link_and_run(tree: &Tree, scripts: &[&Toolkit], source: &str) -> String {
    succeed(&mut rustc(tree, scripts, source));
    let dirs = scripts.iter().flat_map(|cuda| search_dirs(cuda));
    let mut program = clean_command(tree.path("program.exe"));
    succeed(program.env("PATH", env::join_paths(dirs).unwrap()))
}

/// Builds a DLL from Rust source.
pub(crate) fn mock_dll(tree: &Tree, relative: &str, source: &str) -> PathBuf {
    let built = tree
        .path("mock")
        .join(tree.path(relative).file_name().unwrap());
    let mut rustc = clean_command(RUSTC);
    rustc.args(["--edition=2024", "--crate-type=cdylib"]);
    succeed(
        rustc
            .arg(tree.write("mock/mock.rs", source))
            .arg("-o")
            .arg(&built),
    );
    tree.write(relative, fs::read(built).unwrap())
}

/// Whether a file has this text among its bytes.
pub(crate) fn holds(file: &Path, piece: &str) -> bool {
    String::from_utf8_lossy(&fs::read(file).unwrap()).contains(piece)
}

/// Every file in a directory and below it.
pub(crate) fn files_below(dir: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in fs::read_dir(dir).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            files.extend(files_below(&path));
        } else {
            files.push(path);
        }
    }
    files
}

/// Runs a test in a process of its own, with a tree.
pub(crate) fn alone(test: impl FnOnce(&Tree)) {
    in_own_process("only", &[], || {
        let tree = Tree::new();
        test(&tree);
        // A directory in use cannot be deleted.
        env::set_current_dir(r"C:\").unwrap();
    });
}

/// For tests that run [`alone`].
pub(crate) fn set_variable(name: &str, value: impl AsRef<std::ffi::OsStr>) {
    // SAFETY: Windows locks the environment itself, so this is always sound there.
    unsafe { env::set_var(name, value) };
}
