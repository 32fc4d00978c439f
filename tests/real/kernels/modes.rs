//! `CUDA_BUILD_KERNELS` and `DOCS_RS`.

use cuda_build::ErrorKind::BadSetting;

use super::{FILL, new_run, read};
use crate::support::*;

#[test]
fn only_an_unoptimised_profile_takes_fast() {
    let tree = Tree::new();
    let source = "__device__ int twice(int x) { return x + x; }
        __global__ void f(int *p) { for (int i = 0; i < 4; i++) p[i] = twice(i); }";
    let source = tree.write("a.cu", source);
    let ptx = |mode, profile, level| {
        let variables = [
            ("CUDA_BUILD_KERNELS", mode),
            ("PROFILE", profile),
            ("OPT_LEVEL", level),
        ];
        read(
            &new_run(&tree, &variables)
                .kernels()
                .file(&source)
                .ptx()
                .unwrap()[0],
        )
    };
    let optimised = ptx("", "debug", "0");
    assert_ne!(ptx(" Fast", "debug", "0"), optimised);
    assert_eq!(ptx("fast", "debug", "1"), optimised);
    assert_eq!(ptx("fast", "release", "3"), optimised);
    // A build dependency of a release build.
    assert_eq!(ptx("fast", "release", "0"), optimised);

    let cuda = new_run(&tree, &[("CUDA_BUILD_KERNELS", "quick")]);
    let words = ["CUDA_BUILD_KERNELS", "`fast`, `skip`"];
    assert_refused(cuda.kernels().file(&source).ptx(), BadSetting, &words);
}

#[test]
fn fast_builds_with_a_toolkit_that_lacks_it() {
    let tree = Tree::new();
    let variables = [
        ("CUDAARCHS", "80"),
        ("CUDA_BUILD_KERNELS", "fast"),
        ("OPT_LEVEL", "0"),
    ];
    let mut kernels = tree.real("conda-12.8-static", &variables).kernels();
    let ptx = kernels.file(tree.write("fill.cu", FILL)).ptx().unwrap();
    assert_has(&read(&ptx[0]), &[".entry fill"]);
}

#[test]
fn skip_lets_cargo_check_and_stops_the_link() {
    let tree = Tree::new();
    let script = r#"
        let mut kernels = cuda.probe()?.kernels();
        kernels.file("fill.cu").compile("fill")?;
        kernels.module("ptx.rs").ptx()?;
        kernels.module("fatbin.rs").fatbin()?;"#;
    tree.package("skipped-sys", script, "");
    let library = r#"
        pub mod ptx { include!(concat!(env!("OUT_DIR"), "/ptx.rs")); }
        pub mod fatbin { include!(concat!(env!("OUT_DIR"), "/fatbin.rs")); }"#;
    tree.write("skipped-sys/src/lib.rs", library);
    tree.package(
        "skipping",
        "",
        "[dependencies]\nskipped-sys.path = '../skipped-sys'",
    );
    let main =
        r#"fn main() { print!("{}{:?}", skipped_sys::ptx::FILL, skipped_sys::fatbin::FILL); }"#;
    tree.write("skipping/src/main.rs", main);
    let cargo = |command, mode| {
        let mut cargo = tree.cargo("skipping", installed("wheels-13.0"), command);
        cargo.env("CUDA_BUILD_KERNELS", mode);
        cargo
    };

    tree.write("skipped-sys/fill.cu", "not compiled");
    succeed(cargo("check", "skip").env_remove("CUDAARCHS"));
    assert_has(
        &fail(&mut cargo("build", "skip")),
        &["unset CUDA_BUILD_KERNELS=skip"],
    );

    tree.write("skipped-sys/fill.cu", FILL);
    assert_has(&succeed(&mut cargo("run", "")), &[".entry fill"]);
}

#[test]
fn skip_starts_no_compiler() {
    let tree = Tree::new();
    let variables = [
        ("CUDA_BUILD_KERNELS", "skip"),
        ("PATH", ""),
        ("NVCC_CCBIN", "missing"),
    ];
    let cuda = new_run(&tree, &variables);
    let mut kernels = cuda.kernels();
    kernels.file(tree.write("a.cu", "broken")).relocatable(true);
    kernels.compile("a").unwrap();
    assert_has(
        &read(&kernels.ptx().unwrap()[0]),
        &["CUDA_BUILD_KERNELS=skip"],
    );
}

#[test]
fn kernels_are_documented_with_no_toolkit() {
    let tree = Tree::new();
    let cuda = tree.probe(&[("DOCS_RS", "1")]).unwrap();
    let mut kernels = cuda.kernels();
    kernels
        .file(tree.write("fill.cu", FILL))
        .headers(["cutlass"]);
    kernels.for_files("fill.cu", |k| k.min_arch(80));
    assert!(kernels.left_out().unwrap().is_empty());
    assert!(!kernels.resolved_archs().unwrap().is_empty());
    kernels.relocatable(true).compile("fill").unwrap();
    kernels.module("ptx.rs").ptx().unwrap();
    kernels.module("cubin.rs").cubin().unwrap();

    let library = r#"
        pub mod ptx { include!("out/ptx.rs"); }
        pub mod cubin { include!("out/cubin.rs"); }"#;
    tree.write("lib.rs", library);
    succeed(
        clean_command("rustdoc")
            .arg("lib.rs")
            .current_dir(tree.path("")),
    );
    assert!(tree.path("doc/lib/ptx/constant.FILL.html").exists());
    assert!(tree.path("doc/lib/cubin/constant.FILL.html").exists());
}
