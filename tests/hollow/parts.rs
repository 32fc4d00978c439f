//! Look-ups inside one toolkit, and of add-ons beside it.

use std::process::Command;

use cuda_build::ErrorKind::{BadSetting, Incompatible, NotAvailable, NotFound, UnknownName};
use cuda_build::{FoundVia, Search, catalog};

use crate::support::*;

fn machine() -> Tree {
    let tree = Tree::new();
    tree.installer("usr/local/cuda", (12, 4));
    tree
}

fn cudnn(tree: &Tree, include: &str, lib: &str) {
    tree.files(include, "cudnn.h");
    tree.write(
        &format!("{include}/cudnn_version.h"),
        "#define CUDNN_MAJOR 9\r\n#define CUDNN_MINOR 2\r\n#define CUDNN_PATCHLEVEL 1\r\n",
    );
    tree.files(lib, "libcudnn.so.9 libcudnn_ops.so.9");
}

#[test]
fn names_ignore_case_and_a_typo_gets_the_nearest() {
    let tree = machine();
    let cuda = tree.probe(&[]).unwrap();
    assert_eq!(cuda.dynamic_lib("NVRTC").unwrap().name(), "nvrtc");
    assert_eq!(
        cuda.static_lib("cudart_static").unwrap().found_via(),
        &FoundVia::StandardPrefix
    );
    assert_refused(cuda.dynamic_lib("cublaslite"), UnknownName, &["`cublasLt`"]);
    assert_refused(cuda.header_dir(""), UnknownName, &["header set"]);
    assert_refused(cuda.binary("nvc"), UnknownName, &["`nvcc`"]);
    assert_refused(
        cuda.dynamic_lib("cudadevrt"),
        NotAvailable,
        &["no shared form"],
    );
    assert!(
        catalog::dynamic_libs().count() >= 50
            && catalog::header_sets().count() >= 31
            && catalog::binaries().count() >= 16
    );
}

#[test]
fn a_gap_is_never_filled_from_elsewhere() {
    let tree = machine();
    tree.installer("usr/local/cuda-11.8", (11, 8));
    tree.files(
        "usr/local/cuda-11.8",
        "include/curand.h lib64/libcurand.so.10",
    );
    tree.files(
        "usr",
        "include/curand.h lib/x86_64-linux-gnu/libcurand.so.10",
    );
    let cuda = tree.probe(&[("CPATH", "@usr/include")]).unwrap();
    assert_refused(
        cuda.header_dir("curand"),
        NotFound,
        &[
            "curand.h",
            "libcurand-dev-12-4",
            "CUDA 11.8",
            "set CUDA_PATH=",
        ],
    );
    assert_refused(cuda.link(["cudart", "curand"]), NotFound, &["libcurand.so"]);
    assert!(
        cuda.directives()
            .iter()
            .all(|line| !line.contains("rustc-link"))
    );
    for variable in ["CUDA_LIBRARY_PATH", "CUDA_BUILD_CURAND_DIR"] {
        let named = tree
            .probe(&[(variable, "@usr/local/cuda-11.8/lib64")])
            .unwrap();
        assert_refused(
            named.dynamic_lib("curand"),
            Incompatible,
            &["is for CUDA 11.8", variable],
        );
    }
}

#[test]
fn unfit_files_are_listed_with_their_reasons() {
    let (tree, lib) = (machine(), "usr/local/cuda/lib64");
    tree.write(&format!("{lib}/libcufft.so"), "");
    tree.write(&format!("{lib}/libcufft.so.10"), "INPUT(x)");
    tree.link(&format!("{lib}/libcufft.so.11"), "libcufft.so.11");
    tree.link(&format!("{lib}/libcufft.so.12"), "gone");
    succeed(Command::new("mkfifo").arg(tree.path(&format!("{lib}/libcufft.so.13"))));
    let cuda = tree.probe(&[]).unwrap();
    assert_refused(
        cuda.dynamic_lib("cufft"),
        NotFound,
        &[
            "is empty",
            "not a shared library",
            "cannot be read",
            "not a regular file",
        ],
    );
    tree.files("aarch64", "libcufft.so.9 libcufft_static.a");
    tree.link(
        &format!("{lib}/libcufft_static.a"),
        tree.path("aarch64/libcufft_static.a"),
    );
    assert_refused(
        cuda.static_lib("cufft"),
        Incompatible,
        &["built for aarch64"],
    );
    tree.files(lib, "libcufft.so.8");
    assert!(
        cuda.dynamic_lib("cufft")
            .unwrap()
            .path()
            .ends_with("libcufft.so.8")
    );
}

#[test]
fn add_ons_come_from_variables_environments_and_the_system() {
    let tree = machine();
    assert_refused(
        tree.probe(&[]).unwrap().dynamic_lib("cudnn"),
        NotFound,
        &["CUDA_BUILD_CUDNN_DIR"],
    );
    cudnn(&tree, "usr/include", "usr/lib/x86_64-linux-gnu");
    cudnn(&tree, "mine/include", "mine/lib");
    let wheel = "env/lib/python3.11/site-packages/nvidia/cudnn";
    cudnn(&tree, &format!("{wheel}/include"), &format!("{wheel}/lib"));
    for (variable, root) in [
        (("UNSET", ""), "usr"),
        (("VIRTUAL_ENV", "@env"), wheel),
        (("CUDA_BUILD_CUDNN_DIR", "@env"), wheel),
        (("CUDA_BUILD_CUDNN_DIR", "@mine"), "mine"),
        (("CUDNN_PATH", "@mine"), "mine"),
        (("CUDNN_LIB", "@mine/lib"), "mine"),
        (("CUDNN_LIBRARY", "@mine/lib/libcudnn.so.9"), "mine"),
        (("CUDNN_INCLUDE_DIR", "@mine/include"), "mine"),
    ] {
        let cuda = tree.probe(&[variable]).unwrap();
        for found in [
            cuda.dynamic_lib("cudnn").unwrap(),
            cuda.header_dir("cudnn").unwrap(),
        ] {
            assert!(
                found.path().starts_with(tree.path(root)),
                "{variable:?} {found:?}"
            );
            assert_eq!(found.version().unwrap().to_string(), "9.2.1");
        }
    }
    assert_refused(
        tree.probe(&[("CUDNN_PATH", "@gone")])
            .unwrap()
            .dynamic_lib("cudnn"),
        BadSetting,
        &["CUDNN_PATH"],
    );
    assert_refused(
        tree.probe(&[("CUDNN_PATH", "@env/lib/python3.11/site-packages/nvidia")])
            .unwrap()
            .dynamic_lib("cudnn"),
        NotFound,
        &["CUDNN_PATH"],
    );
}

#[test]
fn an_add_on_must_be_built_for_the_toolkits_major() {
    let (tree, site) = (machine(), "env/lib/python3.11/site-packages");
    tree.files(&format!("{site}/nvidia/nccl"), "lib/libnccl.so.2");
    tree.wheel_record(site, "nvidia_nccl_cu13-2.28.9");
    let cuda = tree.probe(&[("VIRTUAL_ENV", "@env")]).unwrap();
    assert_refused(
        cuda.dynamic_lib("nccl"),
        Incompatible,
        &["is for CUDA 13", "CUDA 12.4"],
    );
    tree.files("usr/lib64", "libnccl.so.2");
    assert_eq!(
        cuda.dynamic_lib("nccl").unwrap().path(),
        tree.path("usr/lib64/libnccl.so.2")
    );
}

#[test]
fn names_outside_the_catalogue_are_searched_too() {
    let tree = machine();
    tree.files(
        "trt",
        "lib/libnvinfer.so.8.6.1 lib/libnvinfer.so.10.3.0 lib/libnvinfer_static.a bin/trtexec",
    );
    tree.files("usr/local/cuda", "lib64/libnvnew.so.1 bin/cudafe++");
    let (cuda, search) = (
        tree.probe(&[]).unwrap(),
        Search::new("none").or("nvinfer").location(tree.path("trt")),
    );
    assert!(cuda.find_library("nvnew").is_ok() && cuda.find_binary("cudafe++").is_ok());
    assert_eq!(
        cuda.find_library(search.clone())
            .unwrap()
            .version()
            .unwrap()
            .major,
        10
    );
    assert_eq!(
        cuda.find_library(search.clone().version("<9"))
            .unwrap()
            .version()
            .unwrap()
            .minor,
        6
    );
    assert!(
        cuda.find_library(search.clone().statically())
            .unwrap()
            .path()
            .ends_with("libnvinfer_static.a")
    );
    assert_eq!(
        cuda.find_binary(search.clone().or("trtexec"))
            .unwrap()
            .found_via(),
        &FoundVia::Argument
    );
    assert_refused(
        cuda.find_library(search.version("9")),
        NotFound,
        &["none or nvinfer in version 9"],
    );
    assert_refused(cuda.find_library("../x"), BadSetting, &["location"]);
}
