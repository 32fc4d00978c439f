//! A program has one CUDA runtime, of one toolkit.

use std::path::Path;

use cuda_build::{ErrorKind, Toolkit};

use super::{NO_DRIVER, SysCrate, dynamic_section, program_of, shared_library};
use crate::support::package::{LINKERS, program_calling};
use crate::support::*;

#[derive(Debug, PartialEq)]
enum Runtime {
    Static,
    Shared,
    Both,
    Neither,
}

fn runtime_of(program: &Path) -> Runtime {
    let symbols = succeed(clean_command("nm").arg("--defined-only").arg(program));
    let has_static = symbols.contains(" cudaRuntimeGetVersion\n");
    let has_shared = dynamic_section(program).contains("[libcudart.so");
    match (has_static, has_shared) {
        (true, false) => Runtime::Static,
        (false, true) => Runtime::Shared,
        (true, true) => Runtime::Both,
        (false, false) => Runtime::Neither,
    }
}

/// Links and runs a program with each linker, and checks the runtime that it gets.
fn assert_program_gets(tree: &Tree, cuda: &Toolkit, functions: &[&str], expected: &Runtime) {
    let source = program_calling(&[&["cudaRuntimeGetVersion"], functions].concat());
    for linker in LINKERS {
        succeed(tree.rustc("rustc", cuda, &source).arg(linker));
        assert_eq!(&runtime_of(&tree.path("program")), expected, "{linker}");
        let mut program = clean_command(tree.path("program"));
        let printed = succeed(program.env("LD_LIBRARY_PATH", super::staged_dir(cuda)));
        assert_has(&printed, &["cudaRuntimeGetVersion 0 12"]);
    }
}

#[test]
fn the_runtime_reports_its_toolkits_version() {
    let source = program_calling(&["cudaRuntimeGetVersion", "nvrtcVersion"]);
    for (name, number) in [
        ("wheels-13.0", 13000),
        ("wheels-12.9", 12090),
        ("conda-12.9", 12090),
    ] {
        for linkage in ["", "dynamic"] {
            let tree = Tree::new();
            let cuda = tree.real(name, &[("CUDA_BUILD_LINK", linkage)]);
            cuda.link(["cudart", "nvrtc"]).unwrap();
            let major = number / 1000;
            let expected = format!("cudaRuntimeGetVersion 0 {number}\nnvrtcVersion 0 {major}\n");
            assert_eq!(tree.link_and_run(&cuda, &source), expected);
        }
    }
}

#[test]
fn the_cuda_11_wheels_get_the_shared_runtime_as_they_have_no_other() {
    let tree = Tree::new();
    let cuda = tree.real("wheels-11.8", &[]);
    cuda.link(["cudart"]).unwrap();
    assert_eq!(linked(&cuda), "dylib=cudart");
    let printed = tree.link_and_run(&cuda, &program_calling(&["cudaGetDeviceCount"]));
    assert_has(&printed, &[&format!("cudaGetDeviceCount {NO_DRIVER} ")]);
}

#[test]
fn a_later_call_that_names_the_shared_form_decides_for_kernels_too() {
    let tree = Tree::new();
    let cuda = tree.real("conda-12.9", &[("CUDAARCHS", "80")]);
    let source = "__global__ void empty() {}
        extern \"C\" int launch() { empty<<<1, 1>>>(); return cudaGetLastError(); }";
    cuda.kernels()
        .file(tree.write("a.cu", source))
        .compile("first")
        .unwrap();
    cuda.link_dynamic(["cudart"]).unwrap();
    assert_program_gets(&tree, &cuda, &["launch"], &Runtime::Shared);
}

#[test]
fn the_named_form_decides_before_and_after_a_default() {
    type Call = fn(&Toolkit) -> cuda_build::Result<()>;
    let curand: Call = |cuda| cuda.link_static(["curand"]);
    let name_static: Call = |cuda| cuda.link_static(["cudart"]);
    let name_shared: Call = |cuda| cuda.link_dynamic(["cudart"]);
    for (setting, calls, expected) in [
        ("", [curand, name_shared], Runtime::Shared),
        ("", [name_shared, curand], Runtime::Shared),
        ("dynamic", [curand, name_static], Runtime::Static),
        ("dynamic", [name_static, curand], Runtime::Static),
    ] {
        let tree = Tree::new();
        let cuda = tree.real("conda-12.8-static", &[("CUDA_BUILD_LINK", setting)]);
        for call in calls {
            call(&cuda).unwrap();
        }
        assert_program_gets(&tree, &cuda, &["curandGetVersion"], &expected);
    }
}

#[test]
fn a_shared_library_that_imports_the_runtime_shares_it_with_the_program() {
    let tree = Tree::new();
    let runtime = installed("conda-12.9").join("lib/libcudart.so.12");
    let source = "int cudaDriverGetVersion(int *);
        int ask(int *version) { return cudaDriverGetVersion(version); }";
    shared_library(
        &tree,
        "own/libasker.so.1",
        source,
        &[runtime.to_str().unwrap()],
    );
    let cuda = tree.real("conda-12.9", &[("CUDA_BUILD_ASKER_DIR", "@own")]);
    cuda.link(["cudart"]).unwrap();
    cuda.link_file(&cuda.find_library("asker").unwrap())
        .unwrap();
    assert_program_gets(&tree, &cuda, &["ask"], &Runtime::Shared);
}

#[test]
fn crates_that_name_different_forms_leave_one_runtime() {
    let with_static = SysCrate::new("fixed", "conda-12.9", &[], |_, cuda| {
        cuda.link_static(["cudart"]).unwrap()
    });
    let with_shared = SysCrate::new("loose", "conda-12.9", &[], |_, cuda| {
        cuda.link_dynamic(["cudart"]).unwrap()
    });
    let tree = Tree::new();
    let main = program_calling(&["cudaRuntimeGetVersion", "cudaGetDeviceCount"]);
    for crates in [[&with_static, &with_shared], [&with_shared, &with_static]] {
        for linker in LINKERS {
            succeed(program_of(&tree, &crates, &main).arg(linker));
            let runtime = runtime_of(&tree.path("program"));
            assert!(
                matches!(runtime, Runtime::Static | Runtime::Shared),
                "{runtime:?} with {linker}"
            );
        }
    }
}

#[test]
fn warning_guard_rails_let_two_toolkits_into_one_link() {
    let tree = Tree::new();
    let link = |_: &Tree, cuda: &Toolkit| cuda.link(["cudart"]).unwrap();
    for (setting, is_linked) in [("", false), ("warn", true)] {
        let variables = [("CUDA_BUILD_GUARD_RAILS", setting)];
        let old = SysCrate::new("old", "conda-12.9", &variables, link);
        let new = SysCrate::new("new", "wheels-13.0", &variables, link);
        let (succeeded, text) = outcome(&mut program_of(&tree, &[&old, &new], "fn main() {}"));
        assert_eq!(succeeded, is_linked, "{text}");
        assert_eq!(
            text.contains("different CUDA toolkits"),
            !is_linked,
            "{text}"
        );
    }
}

#[test]
fn kernels_are_refused_beside_a_static_c_library() {
    let tree = Tree::new();
    let cuda = tree.real(
        "wheels-13.0",
        &[("CARGO_CFG_TARGET_FEATURE", "crt-static,fxsr,sse,sse2")],
    );
    let mut kernels = cuda.kernels();
    kernels
        .file(tree.write("a.cu", "__global__ void empty() {}"))
        .archs([80]);
    assert_refused(
        kernels.compile("alone"),
        ErrorKind::Incompatible,
        &["crt-static"],
    );
    assert_eq!(linked(&cuda), "");
}

#[test]
fn a_static_library_names_what_the_c_link_must_add() {
    let tree = Tree::new();
    let cuda = tree.real("wheels-13.0", &[]);
    cuda.link(["cudart"]).unwrap();
    let source = r#"
        unsafe extern "C" { fn cudaRuntimeGetVersion(version: &mut i32) -> i32; }
        #[unsafe(no_mangle)]
        extern "C" fn version() -> i32 {
            let mut version = 0;
            unsafe { cudaRuntimeGetVersion(&mut version) };
            version
        }"#;
    let mut rustc = tree.rustc("rustc", &cuda, source);
    let printed = succeed(rustc.args(["--crate-type=staticlib", "--print=native-static-libs"]));
    let (_, list) = printed.split_once("native-static-libs: ").unwrap();

    let main = "int version(void); int main(void) { return version() != 13000; }";
    let runtime = cuda.static_lib("cudart").unwrap();
    let mut gcc = clean_command("gcc");
    gcc.arg(tree.write("main.c", main))
        .arg(tree.path("program"));
    gcc.arg("-L").arg(runtime.path().parent().unwrap());
    gcc.args(list.lines().next().unwrap().split(' '));
    succeed(gcc.arg("-o").arg(tree.path("c_program")));
    succeed(&mut clean_command(tree.path("c_program")));
}
