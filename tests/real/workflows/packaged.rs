//! A program whose `-sys` crate, like cuda-build itself, comes from somewhere else.

use std::fs;
use std::process::Command;

use crate::support::package::{assert_does_nothing, commit_all, in_own_mounts, unpack_our_crate};
use crate::support::*;

const SYS_SCRIPT: &str = r#"fn main() -> cuda_build::Result<()> {
    let cuda = cuda_build::Config::new().probe()?;
    cuda.kernels().dir("kernels").relocatable(true).compile("far")?;
    cuda.kernels().dir("kernels").module("ptx.rs").ptx()?;
    cuda.link_dynamic(["nvrtc"])?;
    Ok(())
}"#;

const SYS_LIBRARY: &str = r#"
    include!(concat!(env!("OUT_DIR"), "/ptx.rs"));
    unsafe extern "C" {
        pub safe fn far_value() -> i32;
        pub safe fn nvrtcVersion(major: &mut i32, minor: &mut i32) -> i32;
    }"#;

const SYS_KERNEL: &str = r#"
    #include "far.h"
    __global__ void far(int *out) { *out = FAR; }
    extern "C" int far_value() { return FAR; }"#;

const PROGRAM_SCRIPT: &str = r#"fn main() -> cuda_build::Result<()> {
    let cuda = cuda_build::Config::new().probe()?;
    cuda.kernels().file("near.cu").module("ptx.rs").ptx()?;
    cuda.link_dynamic(["nvrtc"])?;
    cuda.emit_rpath()?;
    Ok(())
}"#;

const PROGRAM: &str = r#"
    include!(concat!(env!("OUT_DIR"), "/ptx.rs"));
    fn main() {
        let (mut major, mut minor) = (0, 0);
        far_sys::nvrtcVersion(&mut major, &mut minor);
        println!("host {}, NVRTC {major}\n{}\n{NEAR}", far_sys::far_value(), far_sys::FAR);
    }"#;

const EXPECTED: [&str; 3] = ["host 1111, NVRTC 13", ", 1111;", ", 2222;"];

fn write_manifest(tree: &Tree, dir: &str, name: &str, tail: &str) {
    let package = format!("[package]\nname = '{name}'\nversion = '0.1.0'\nedition = '2024'");
    tree.write(&format!("{dir}/Cargo.toml"), format!("{package}\n{tail}"));
}

/// The package `program`, and a repository with its two dependencies.
fn project() -> Tree {
    let tree = Tree::new();
    let ours = unpack_our_crate(&tree, "upstream");
    let build_dependency = |source: &str| {
        format!("[build-dependencies]\ncuda-build = {{ {source}, features = ['kernels'] }}")
    };

    let by_path = build_dependency(&format!("path = '../{ours}', version = '*'"));
    write_manifest(&tree, "upstream/far-sys", "far-sys", &by_path);
    tree.write("upstream/far-sys/build.rs", SYS_SCRIPT);
    tree.write("upstream/far-sys/src/lib.rs", SYS_LIBRARY);
    tree.write("upstream/far-sys/kernels/far.cu", SYS_KERNEL);
    tree.write("upstream/far-sys/kernels/far.h", "#define FAR 1111");
    let by_git = format!("git = {:?}", commit_all(&tree, "upstream"));

    // This gives it our lock file.
    tree.package("program", "", "");
    let tail = format!(
        "[dependencies]\nfar-sys = {{ {by_git} }}\n{}",
        build_dependency(&by_git)
    );
    write_manifest(&tree, "program", "program", &tail);
    tree.write("program/build.rs", PROGRAM_SCRIPT);
    tree.write("program/src/main.rs", PROGRAM);
    tree.write(
        "program/near.cu",
        "__global__ void near(int *out) { *out = 2222; }",
    );
    // Offline, Cargo does not clone even a local repository.
    succeed(cargo(&tree, "program", "fetch").env_remove("CARGO_NET_OFFLINE"));
    tree
}

/// With the target directory and the kernel cache in their usual places.
fn cargo(tree: &Tree, package: &str, arguments: &str) -> Command {
    let mut cargo = tree.cargo(package, installed("wheels-13.0"), arguments);
    cargo
        .env_remove("CARGO_TARGET_DIR")
        .env_remove("CUDA_BUILD_CACHE_DIR");
    cargo
}

#[test]
fn vendored_sources_build_in_a_read_only_tree() {
    let tree = project();
    let settings = cargo(&tree, "program", "vendor").output().unwrap();
    assert!(settings.status.success(), "{settings:?}");
    tree.write("program/.cargo/config.toml", settings.stdout);
    fs::remove_dir_all(tree.path("upstream")).unwrap();

    let read_only = |arguments: &str| {
        let mut cargo = cargo(&tree, "program", arguments);
        cargo
            .env("CARGO_TARGET_DIR", tree.path("target"))
            .env("CARGO_HOME", tree.path("empty home"));
        in_own_mounts(&cargo, r#"mount --bind -o ro . "$PWD"; cd "$PWD""#)
    };
    assert_has(&succeed(&mut read_only("run --frozen")), &EXPECTED);
    assert_does_nothing(&mut read_only("build --frozen"));
}

#[test]
fn an_installed_program_runs_without_its_sources_and_its_target_directory() {
    let tree = project();
    // From a repository, as from a registry, Cargo builds in a temporary directory.
    let url = commit_all(&tree, "program");
    let mut install = cargo(&tree, "", "install program --locked --root installed --git");
    succeed(install.arg(url).env_remove("CARGO_NET_OFFLINE"));
    for dir in ["program", "upstream"] {
        fs::remove_dir_all(tree.path(dir)).unwrap();
    }
    let printed = succeed(&mut clean_command(tree.path("installed/bin/program")));
    assert_has(&printed, &EXPECTED);
}

#[test]
fn cargo_chef_compiles_the_kernels_of_dependencies_in_its_own_layer() {
    let tree = project();
    let mut path = installed("cargo-chef").join("bin").into_os_string();
    path.push(":");
    path.push(std::env::var_os("PATH").unwrap());
    let chef = |dir: &str, step: &str| {
        let arguments = format!("chef {step} --recipe-path ../recipe.json");
        succeed(cargo(&tree, dir, &arguments).env("PATH", &path))
    };
    chef("program", "prepare");
    fs::create_dir(tree.path("image")).unwrap();
    assert_has(&chef("image", "cook"), &["Compiling far-sys"]);

    // A layer is a tar file, so each file comes back as a new one, with its time cut to seconds.
    let next_layer =
        "tar cf layer.tar image && rm -r image && tar xf layer.tar && cp -R program/. image";
    succeed(
        clean_command("sh")
            .args(["-c", next_layer])
            .current_dir(tree.path("")),
    );

    let printed = succeed(&mut cargo(&tree, "image", "run -v"));
    assert_has(&printed, &["Fresh far-sys"]);
    assert_has(&printed, &EXPECTED);
}
