//! Bindings to real headers compile, link and behave as the headers do.

use std::fs;

use cuda_build::ErrorKind::{CompilerFailed, NotFound, UnknownName};
use cuda_build::{Error, Toolkit};

use crate::support::*;

fn generate(cuda: &Toolkit, sets: &[&str], header: &str) -> Result<String, Error> {
    Ok(cuda
        .bindgen(sets)?
        .header_contents("wrapper.h", header)
        .generate()?
        .to_string())
}

#[test]
fn the_main_headers_are_usable_as_generated() {
    let program = r#"#![allow(warnings)] include!("bindings.rs");
        fn main() { unsafe {
            let (mut major, mut minor, mut pointer) = (0, 0, 0);
            assert_eq!(nvrtcVersion(&mut major, &mut minor), nvrtcResult::NVRTC_SUCCESS);
            std::hint::black_box((cudaMalloc as *const (), cudaGetDeviceProperties as *const ()));
            print!("{major} {:?} {:?}", cuMemAlloc(&mut pointer, 1) == CUresult::CUDA_ERROR_NOT_INITIALIZED, cudaError(12345));
        } }"#;
    for (name, major) in [
        ("wheels-13.0", 13),
        ("conda-12.9", 12),
        ("wheels-12.9", 12),
        ("wheels-11.8", 11),
    ] {
        let tree = Tree::new();
        let cuda = tree.real(name, &[]);
        let header = "#include <stdio.h>\n#include <cuda.h>\n#include <cuda_runtime_api.h>\n#include <nvrtc.h>";
        let bindings = generate(&cuda, &["cuda", "cudart", "nvrtc"], header).unwrap();
        assert!(
            !bindings.contains("fn printf")
                && !bindings.contains("fn malloc")
                && !bindings.contains("pub enum ")
        );
        tree.write("bindings.rs", bindings);
        cuda.link(["cuda", "cudart", "nvrtc"]).unwrap();
        succeed(&mut tree.rustc("rustc", &cuda, program));
        let path = format!(
            "{}:{}",
            said(&cuda, "rustc-link-search")[0].replace("native=", ""),
            driver_dir().display()
        );
        assert_eq!(
            succeed(clean_command(tree.path("program")).env("LD_LIBRARY_PATH", path)),
            format!("{major} true cudaError(12345)")
        );
        assert_has(
            &succeed(clean_command("nm").arg(tree.path("program"))),
            &["U cuMemAlloc_v2\n"],
        );
    }
}

#[test]
fn comments_become_clean_documentation_and_no_doctests() {
    let tree = Tree::new();
    let bindings = generate(
        &tree.real("wheels-13.0", &[]),
        &["cuda", "cudart", "nvrtc"],
        "#include <cuda.h>\n#include <cuda_runtime_api.h>\n#include <nvrtc.h>",
    )
    .unwrap();
    assert_has(&bindings, &["Initialize the CUDA driver API"]);
    let source = tree.write("bindings.rs", bindings);
    assert_has(
        &succeed(
            clean_command("rustdoc")
                .args(["--edition=2024", "--test"])
                .arg(&source),
        ),
        &["running 0 tests"],
    );
    succeed(
        clean_command("rustdoc")
            .args([
                "--edition=2024",
                "-Drustdoc::all",
                "-Arustdoc::missing_crate_level_docs",
                "-o",
            ])
            .args([tree.path("doc"), source]),
    );
}

#[test]
fn macros_choose_the_symbol() {
    let tree = Tree::new();
    let cuda = tree.real("wheels-13.0-math", &[]);
    let symbol_of = |bindings: &str, name: &str| {
        let before = bindings.split_once(&format!("pub fn {name}(")).unwrap().0;
        let attributes = before.rsplit_once("extern \"C\" {").unwrap().1;
        attributes
            .rsplit_once("link_name = \"")
            .map_or(name, |(_, rest)| rest.split('"').next().unwrap())
            .replace("\\u{1}", "")
    };
    let bindings = generate(
        &cuda,
        &["cublas", "nccl"],
        "#include <cublas_v2.h>\n#include <nccl.h>",
    )
    .unwrap();
    assert_eq!(
        ["cublasSgemm", "cublasSgemm_64", "ncclAllReduce"].map(|name| symbol_of(&bindings, name)),
        ["cublasSgemm_v2", "cublasSgemm_v2_64", "ncclAllReduce"]
    );
    let bindings = generate(
        &cuda,
        &["cuda"],
        "#define CUDA_API_PER_THREAD_DEFAULT_STREAM\n#include <cuda.h>",
    )
    .unwrap();
    assert_eq!(
        ["cuMemcpyHtoD", "cuLaunchKernel", "cuCtxCreate"].map(|name| symbol_of(&bindings, name)),
        [
            "cuMemcpyHtoD_v2_ptds",
            "cuLaunchKernel_ptsz",
            "cuCtxCreate_v4"
        ]
    );
}

#[test]
fn a_gap_is_not_filled_from_cpath() {
    let other = installed("wheels-13.0-math").join("nvidia/cu13/include");
    in_own_process("CPATH", &[("CPATH", &other)], || {
        let tree = Tree::new();
        let cuda = tree.real("conda-12.9", &[("CPATH", other.to_str().unwrap())]);
        assert_has(
            &generate(&cuda, &["cuda"], "#include <cuda.h>").unwrap(),
            &["CUDA_VERSION: u32 = 12090"],
        );
        assert_refused(
            generate(&cuda, &["cudart"], "#include <curand.h>"),
            CompilerFailed,
            &["libcurand-dev"],
        );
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
    assert_refused(
        generate(&cuda, &["cudart"], "#include <cuda_fp16.h>"),
        CompilerFailed,
        &["nv/target", "add \"cccl\""],
    );
    assert_refused(
        generate(&cuda, &["cudart", "cccl"], ""),
        NotFound,
        &["pip install", "cuda-toolkit[cccl,"],
    );
}

#[test]
fn only_the_crates_own_headers_are_watched() {
    let tree = Tree::new();
    let cuda = tree.real("wheels-13.0", &[]);
    let (inner, before) = (
        tree.write("inner.h", "#include <nvrtc.h>"),
        cuda.header_dir("nvrtc")
            .map(|_| said(&cuda, "rerun-if-changed"))
            .unwrap(),
    );
    cuda.bindgen(["nvrtc"])
        .unwrap()
        .header(
            tree.write("wrapper.h", "#include \"inner.h\"")
                .to_str()
                .unwrap(),
        )
        .generate()
        .unwrap();
    assert_eq!(
        said(&cuda, "rerun-if-changed")[before.len()..],
        [tree.text("wrapper.h"), inner.display().to_string()]
    );
}

#[test]
fn a_missing_libclang_names_its_package() {
    let tree = Tree::new();
    fs::create_dir(tree.path("empty")).unwrap();
    let assert_names_package = |what| {
        assert_refused(
            generate(
                &tree.real("wheels-13.0", &[]),
                &["cuda"],
                "#include <cuda.h>",
            ),
            NotFound,
            &[what, "libclang-dev"],
        )
    };
    in_own_process(
        "no libclang",
        &[("LIBCLANG_PATH", &tree.path("empty"))],
        || assert_names_package("needs libclang"),
    );
    in_own_process(
        "no stddef.h",
        &[
            ("BINDGEN_EXTRA_CLANG_ARGS", "-nostdinc".as_ref()),
            ("CLANG_PATH", "/bin/true".as_ref()),
        ],
        || assert_names_package("stddef.h"),
    );
}
