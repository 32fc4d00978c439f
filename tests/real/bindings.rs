//! Bindings to real headers compile, link and behave as the headers do.

mod family;

use std::fs;

use cuda_build::ErrorKind::{CompilerFailed, NotFound, UnknownName};
use cuda_build::{Error, Toolkit};

use crate::support::*;

const MAIN_SETS: [&str; 3] = ["cuda", "cudart", "nvrtc"];
const MAIN_HEADERS: &str = "
    #include <stdio.h>
    #include <cuda.h>
    #include <cuda_runtime_api.h>
    #include <nvrtc.h>";

fn generate(cuda: &Toolkit, sets: &[&str], header: &str) -> Result<String, Error> {
    let builder = cuda.bindgen(sets)?.header_contents("wrapper.h", header);
    Ok(builder.generate()?.to_string())
}

#[test]
fn the_main_headers_are_usable_as_generated() {
    let program = r#"
        #![allow(warnings)]
        include!("bindings.rs");
        fn main() { unsafe {
            let (mut major, mut minor, mut pointer) = (0, 0, 0);
            assert_eq!(nvrtcVersion(&mut major, &mut minor), nvrtcResult::NVRTC_SUCCESS);
            assert_eq!(cuMemAlloc(&mut pointer, 1), CUresult::CUDA_ERROR_NOT_INITIALIZED);
            std::hint::black_box((cudaMalloc as *const (), cudaGetDeviceProperties as *const ()));
            print!("{major} {:?}", cudaError(12345));
        } }"#;
    for (name, major) in [
        ("wheels-13.0", 13),
        ("conda-12.9", 12),
        ("wheels-12.9", 12),
        ("wheels-11.8", 11),
    ] {
        let tree = Tree::new();
        let cuda = tree.real(name, &[]);
        let bindings = generate(&cuda, &MAIN_SETS, MAIN_HEADERS).unwrap();
        for unwanted in ["fn printf", "fn malloc", "pub enum "] {
            assert!(!bindings.contains(unwanted), "{name} has {unwanted}");
        }
        tree.write("bindings.rs", bindings);
        cuda.link(MAIN_SETS).unwrap();
        succeed(&mut tree.rustc("rustc", &cuda, program));

        let staged = said(&cuda, "rustc-link-search")
            .join(":")
            .replace("native=", "");
        let path = format!("{staged}:{}", driver_dir().display());
        let printed = succeed(clean_command(tree.path("program")).env("LD_LIBRARY_PATH", path));
        assert_eq!(printed, format!("{major} cudaError(12345)"));
        let symbols = succeed(clean_command("nm").arg(tree.path("program")));
        assert_has(&symbols, &["U cuMemAlloc_v2\n"]);
    }
}

/// Sets share their directory, so each is known by its files' names. This shows that no name is
/// missing.
#[test]
fn a_set_gives_every_function_that_its_library_exports_and_its_headers_declare() {
    for (toolkit, set, headers) in [
        ("wheels-13.0", "cudart", "cuda_runtime.h"),
        ("wheels-13.0", "nvJitLink", "nvJitLink.h"),
        ("wheels-13.0", "nvvm", "nvvm.h"),
        ("wheels-13.0-math", "cublasLt", "cublasLt.h"),
        ("wheels-13.0-math", "curand", "curand.h"),
        ("wheels-13.0-math", "nccl", "nccl.h"),
    ] {
        let tree = Tree::new();
        let cuda = tree.real(toolkit, &[]);
        let header = format!("#include <{headers}>");
        let ours = generate(&cuda, &[set], &header).unwrap();
        let everything = cuda.bindgen([set]).unwrap().allowlist_function(".*");
        let everything = everything
            .header_contents("wrapper.h", &header)
            .generate_comments(false);
        let everything = everything.generate().unwrap().to_string();

        let mut nm = clean_command("nm");
        nm.args(["-D", "--defined-only", "-j", "--without-symbol-versions"]);
        let exports = succeed(nm.arg(cuda.dynamic_lib(set).unwrap().path()));
        let mut declared: Vec<String> = exports.lines().map(|name| format!("fn {name}(")).collect();
        declared.retain(|function| everything.contains(function));
        assert!(!declared.is_empty(), "{set}");
        declared.retain(|function| !ours.contains(function));
        assert_eq!(declared, [""; 0], "{set}");
    }
}

#[test]
fn comments_become_clean_documentation_and_no_doctests() {
    let tree = Tree::new();
    let bindings = generate(&tree.real("wheels-13.0", &[]), &MAIN_SETS, MAIN_HEADERS).unwrap();
    assert_has(&bindings, &["Initialize the CUDA driver API"]);
    let source = tree.write("bindings.rs", bindings);
    let rustdoc = || {
        let mut command = clean_command("rustdoc");
        command.arg("--edition=2024").arg(&source);
        command
    };
    assert_has(&succeed(rustdoc().arg("--test")), &["running 0 tests"]);
    let lints = ["-Drustdoc::all", "-Arustdoc::missing_crate_level_docs"];
    succeed(rustdoc().args(lints).arg("-o").arg(tree.path("doc")));
}

/// The symbol that a function of the bindings links to.
fn symbol_of(bindings: &str, name: &str) -> String {
    let (before, _) = bindings.split_once(&format!("pub fn {name}(")).unwrap();
    let (_, attributes) = before.rsplit_once("extern \"C\" {").unwrap();
    match attributes.rsplit_once("link_name = \"") {
        Some((_, rest)) => rest.split('"').next().unwrap().replace("\\u{1}", ""),
        None => name.to_owned(),
    }
}

#[test]
fn macros_choose_the_symbol() {
    let tree = Tree::new();
    let cuda = tree.real("wheels-13.0-math", &[]);
    let header = "
        #define CUDA_API_PER_THREAD_DEFAULT_STREAM
        #include <cuda.h>
        #include <cublas_v2.h>
        #include <nccl.h>";
    let bindings = generate(&cuda, &["cuda", "cublas", "nccl"], header).unwrap();
    for (name, symbol) in [
        ("cublasSgemm", "cublasSgemm_v2"),
        ("cublasSgemm_64", "cublasSgemm_v2_64"),
        ("ncclAllReduce", "ncclAllReduce"),
        ("cuMemcpyHtoD", "cuMemcpyHtoD_v2_ptds"),
        ("cuLaunchKernel", "cuLaunchKernel_ptsz"),
        ("cuCtxCreate", "cuCtxCreate_v4"),
    ] {
        assert_eq!(symbol_of(&bindings, name), symbol);
    }
}

#[test]
fn a_gap_is_not_filled_from_cpath() {
    let other = installed("wheels-13.0-math").join("nvidia/cu13/include");
    in_own_process("CPATH", &[("CPATH", &other)], || {
        let tree = Tree::new();
        let cuda = tree.real("conda-12.9", &[("CPATH", other.to_str().unwrap())]);
        let bindings = generate(&cuda, &["cuda"], "#include <cuda.h>").unwrap();
        assert_has(&bindings, &["CUDA_VERSION: u32 = 12090"]);

        let included = generate(&cuda, &["cudart"], "#include <curand.h>");
        assert_refused(included, CompilerFailed, &["libcurand-dev"]);
        assert_refused(
            generate(&cuda, &["curand"], ""),
            NotFound,
            &["libcurand-dev"],
        );
        assert_refused(generate(&cuda, &["cudrat"], ""), UnknownName, &["`cudart`"]);
    });
}

#[test]
fn a_header_that_needs_another_package_leads_to_it() {
    let tree = Tree::new();
    let cuda = tree.real("wheels-skewed", &[]);
    let included = generate(&cuda, &["cudart"], "#include <cuda_fp16.h>");
    assert_refused(included, CompilerFailed, &["nv/target", "add \"cccl\""]);
    let named = generate(&cuda, &["cudart", "cccl"], "");
    assert_refused(named, NotFound, &["pip install", "cuda-toolkit[cccl,"]);
}

#[test]
fn only_the_crates_own_headers_are_watched() {
    let tree = Tree::new();
    let cuda = tree.real("wheels-13.0", &[]);
    tree.write("inner.h", "#include <nvrtc.h>");
    tree.write("wrapper.h", "#include \"inner.h\"");
    let builder = cuda.bindgen(["nvrtc"]).unwrap();
    let watched_before = said(&cuda, "rerun-if-changed").len();

    builder.header(tree.text("wrapper.h")).generate().unwrap();
    let watched = said(&cuda, "rerun-if-changed").split_off(watched_before);
    assert_eq!(watched, [tree.text("wrapper.h"), tree.text("inner.h")]);
}

#[test]
fn a_missing_libclang_names_its_package() {
    let tree = Tree::new();
    fs::create_dir(tree.path("empty")).unwrap();
    let assert_names_package = |what| {
        let cuda = tree.real("wheels-13.0", &[]);
        let bindings = generate(&cuda, &["cuda"], "#include <cuda.h>");
        assert_refused(bindings, NotFound, &[what, "libclang-dev"]);
    };
    in_own_process(
        "no libclang",
        &[("LIBCLANG_PATH", &tree.path("empty"))],
        || {
            assert_names_package("needs libclang");
        },
    );
    let no_headers = [
        ("BINDGEN_EXTRA_CLANG_ARGS", "-nostdinc".as_ref()),
        ("CLANG_PATH", "/bin/true".as_ref()),
    ];
    in_own_process("no stddef.h", &no_headers, || {
        assert_names_package("stddef.h")
    });
}
