//! The link lines for each version and target.

use cuda_build::ErrorKind::{BadSetting, NotAvailable};

use crate::support::*;

fn machine(release: (u32, u32)) -> Tree {
    let (tree, major) = (Tree::new(), release.0);
    tree.installer("opt/cuda", release);
    tree.files(
        "opt/cuda/lib64",
        &format!("libcublas.so.{major} libcublasLt.so.{major} libnvvm.so.4 libcublas_static.a libcublasLt_static.a"),
    );
    tree.files(
        "opt/cuda/lib64",
        "libcusparse_static.a libnvJitLink_static.a libnvptxcompiler_static.a",
    );
    tree
}

#[test]
fn link_follows_the_setting_where_there_is_a_choice() {
    let tree = machine((12, 4));
    for (setting, expected) in [
        ("", "cudart_static dylib=cublas dylib=nvvm stdc++"),
        ("Dynamic", "dylib=cudart dylib=cublas dylib=nvvm"),
        (
            "static",
            "cublas_static cublasLt_static culibos cudart_static dylib=nvvm stdc++",
        ),
    ] {
        let cuda = tree.probe(&[("CUDA_BUILD_LINK", setting)]).unwrap();
        cuda.link(["cudart", "cublas", "nvvm"]).unwrap();
        assert_eq!(linked(&cuda), expected);
        assert!(
            said(&cuda, "rustc-link-search")
                .iter()
                .all(|dir| dir.starts_with(&format!("native={}", tree.text("out"))))
        );
    }
    assert_refused(
        tree.probe(&[("CUDA_BUILD_LINK", "both")])
            .unwrap()
            .link(["cudart"]),
        BadSetting,
        &["`static`"],
    );
}

#[test]
fn closures_depend_on_the_release() {
    for (release, expected) in [
        ((11, 8), "cusparse_static culibos cudart_static stdc++"),
        (
            (12, 4),
            "cusparse_static nvJitLink_static nvptxcompiler_static culibos cudart_static stdc++",
        ),
    ] {
        let tree = machine(release);
        let cuda = tree.probe(&[]).unwrap();
        cuda.link_static(["cusparse"]).unwrap();
        assert_eq!(linked(&cuda), expected);
    }
}

#[test]
fn one_crate_gets_one_runtime() {
    let tree = machine((12, 4));
    let cuda = tree.probe(&[]).unwrap();
    cuda.link_dynamic(["cudart"]).unwrap();
    cuda.link_static(["cublasLt"]).unwrap();
    assert_eq!(
        linked(&cuda),
        "dylib=cudart cublasLt_static culibos dylib=cudart stdc++"
    );
}

#[test]
fn msvc_has_no_culibos_and_no_static_math() {
    let tree = Tree::new();
    tree.headers("cuda/include", (12, 4));
    tree.files("cuda/lib/x64", "cudart_static.lib cublas.lib cuda.lib");
    tree.files("cuda/bin", "cublas64_12.dll");
    let cuda = tree
        .probe(&[
            ("TARGET", WINDOWS),
            ("CUDA_PATH", "@cuda"),
            ("CUDA_BUILD_LINK", "static"),
        ])
        .unwrap();
    cuda.link(["cublas", "cudart", "cuda"]).unwrap();
    assert_eq!(
        linked(&cuda),
        "dylib=cublas cudart_static dylib=cuda user32 ws2_32"
    );
    assert_refused(cuda.link_static(["cublas"]), NotAvailable, &[WINDOWS]);
    assert_refused(cuda.link(["nccl"]), NotAvailable, &[WINDOWS]);
}

#[test]
fn run_paths_are_of_real_libraries_only() {
    let tree = machine((12, 4));
    tree.files("opt/cuda/lib64/stubs", "libcuda.so libcufft.so");
    tree.files("a,b/lib", "libnccl.so.2");
    let cuda = tree.probe(&[("NCCL_HOME", "@a,b")]).unwrap();
    cuda.emit_rpath().unwrap();
    let own = format!(
        "-Wl,-rpath,{}",
        tree.text("opt/cuda/targets/x86_64-linux/lib")
    );
    assert_eq!(
        said(&cuda, "rustc-link-arg")[1..],
        [
            own,
            "-Xlinker".to_owned(),
            format!("-rpath={}", tree.text("a,b/lib"))
        ]
    );
}
