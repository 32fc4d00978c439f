//! example-sys, built with Cargo outside the checkout.

use std::fs;
use std::path::Path;

use crate::support::package::{LINKERS, assert_does_nothing, dependency};
use crate::support::*;

/// A copy of example-sys named `<name>-sys`, and the program `name`, which is its example.
fn example_and_program(tree: &Tree, name: &str) {
    let example = Path::new(CHECKOUT).join("example-sys");
    tree.package(
        &format!("{name}-sys"),
        "",
        &format!(
            "[lib]\nname = 'example_sys'\n[build-dependencies]\n{}",
            dependency()
        ),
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
    example_and_program(&tree, "job");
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
