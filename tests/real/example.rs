//! example-sys, built with Cargo outside the checkout.

use std::fs;
use std::path::Path;

use crate::support::package::{LINKERS, assert_does_nothing, dependency};
use crate::support::*;

/// A copy of example-sys named `<name>-sys`, and the program `name`, which is its example.
fn example_and_program(tree: &Tree, name: &str, our_line: &str) {
    let example = Path::new(CHECKOUT).join("example-sys");
    tree.package(
        &format!("{name}-sys"),
        "",
        &format!("[lib]\nname = 'example_sys'\n[build-dependencies]\n{our_line}"),
    );
    succeed(
        clean_command("cp")
            .arg("-r")
            .args(["build.rs", "wrapper.h", "src"].map(|part| example.join(part)))
            .arg(tree.path(&format!("{name}-sys"))),
    );
    tree.package(
        name,
        "",
        &format!("[dependencies]\n{name}-sys.path = '../{name}-sys'"),
    );
    tree.write(
        &format!("{name}/src/main.rs"),
        fs::read(example.join("examples/tree.rs")).unwrap(),
    );
}

#[test]
fn the_main_job_works_on_each_kind_of_toolkit_with_each_linker() {
    let tree = Tree::new();
    example_and_program(&tree, "job", &dependency());
    for (toolkit, release) in [
        (installed("wheels-13.0"), "13.0"),
        (installed("conda-12.9"), "12.9"),
        (tree.real_installer("cuda"), "12.9"),
    ] {
        let expected = [
            &*format!("toolkit {release}.0\nruntime {release}\n"),
            "bytes of PTX",
        ];
        assert_has(&succeed(&mut tree.cargo("job", &toolkit, "run")), &expected);
        assert_does_nothing(&mut tree.cargo("job", &toolkit, "build"));
        for linker in LINKERS {
            succeed(&mut tree.cargo("job", &toolkit, &format!("rustc -- {linker}")));
        }
    }
    let refused = fail(&mut tree.cargo("job", installed("wheels-11.8"), "build"));
    assert_has(
        &refused,
        &["this crate needs CUDA >=12.0, <14, but the toolkit is CUDA 11.8"],
    );
    assert!(
        !refused.contains("rustc-link-lib") && !refused.contains("panicked"),
        "{refused}"
    );
    succeed(
        tree.cargo("job-sys", "", "doc --no-deps")
            .env("DOCS_RS", "1")
            .env("CUDA_BUILD_DISABLE", "1"),
    );
}

#[test]
fn the_packaged_crate_does_the_job_by_path_and_by_git_url() {
    let tree = Tree::new();
    let package = [
        "package",
        "--allow-dirty",
        "--no-verify",
        "--offline",
        "--target-dir",
    ];
    succeed(
        clean_command("cargo")
            .args(package)
            .arg(tree.path("t"))
            .current_dir(CHECKOUT),
    );
    let name = format!("cuda-build-{}", env!("CARGO_PKG_VERSION"));
    succeed(
        clean_command("tar")
            .args(["xf", &format!("t/package/{name}.crate")])
            .current_dir(tree.path("")),
    );
    let commit = "git init -q && git add . && git -c user.name=test -c user.email=test@example.com commit -qm package";
    succeed(
        clean_command("sh")
            .args(["-c", commit])
            .current_dir(tree.path(&name)),
    );
    let url = format!("file://{}", tree.text(&name).replace(' ', "%20"));
    for (program, source) in [
        ("packaged", format!("path = {:?}", tree.path(&name))),
        ("cloned", format!("git = {url:?}")),
    ] {
        example_and_program(
            &tree,
            program,
            &format!("cuda-build = {{ {source}, features = ['bindgen', 'kernels'] }}"),
        );
        let mut cargo = tree.cargo(program, installed("wheels-13.0"), "run");
        assert_has(
            &succeed(cargo.env_remove("CARGO_NET_OFFLINE")),
            &["runtime 13.0"],
        );
    }
}

#[test]
fn the_fallback_example_starts_without_cuda() {
    let tree = Tree::new();
    tree.package("fallback", "", &package::runtime_dependency());
    tree.write(
        "fallback/src/main.rs",
        fs::read(Path::new(CHECKOUT).join("example-sys/examples/fallback.rs")).unwrap(),
    );
    let printed = succeed(
        tree.cargo("fallback", "", "run")
            .env("CUDA_VISIBLE_DEVICES", "-1"),
    );
    assert_has(
        &printed,
        &["on the CPU: [0, 1, 4, 9,", "because ", "help: "],
    );
}

#[test]
#[ignore = "needs a GPU"]
fn on_a_gpu_the_examples_compute() {
    for (example, expected) in [
        ("tree", "which is right"),
        ("fallback", "on the GPU: [0, 1, 4, 9,"),
    ] {
        let mut cargo = clean_command("cargo");
        cargo
            .args(["run", "--example", example])
            .current_dir(Path::new(CHECKOUT).join("example-sys"));
        assert_has(
            &succeed(cargo.env("CUDA_PATH", installed("conda-12.9"))),
            &[expected],
        );
    }
}
