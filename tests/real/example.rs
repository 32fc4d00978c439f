//! example-sys, built with Cargo outside the checkout.

use std::fs;
use std::path::{Path, PathBuf};

use crate::support::package::{LINKERS, assert_does_nothing, dependency};
use crate::support::*;

fn example(part: &str) -> PathBuf {
    Path::new(CHECKOUT).join("example-sys").join(part)
}

/// `job-sys` is a copy of example-sys, and the program `job` is its example.
fn copy_example(tree: &Tree) {
    let tail = format!(
        "[lib]\nname = 'example_sys'\n[build-dependencies]\n{}",
        dependency()
    );
    tree.package("job-sys", "", &tail);
    let parts = ["build.rs", "wrapper.h", "src"].map(example);
    succeed(
        clean_command("cp")
            .arg("-r")
            .args(parts)
            .arg(tree.path("job-sys")),
    );

    tree.package("job", "", "[dependencies]\njob-sys.path = '../job-sys'");
    tree.write(
        "job/src/main.rs",
        fs::read(example("examples/tree.rs")).unwrap(),
    );
}

#[test]
fn the_main_job_works_on_each_kind_of_toolkit_with_each_linker() {
    let tree = Tree::new();
    copy_example(&tree);
    for (toolkit, release) in [
        (installed("wheels-13.0"), "13.0"),
        (installed("conda-12.9"), "12.9"),
        (tree.real_installer("cuda"), "12.9"),
    ] {
        let versions = format!("toolkit {release}.0\nruntime {release}\n");
        let printed = succeed(&mut tree.cargo("job", &toolkit, "run"));
        assert_has(&printed, &[&versions, "bytes of PTX"]);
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
        fs::read(example("examples/fallback.rs")).unwrap(),
    );
    let printed = succeed(&mut tree.cargo("fallback", "", "run"));
    assert_has(
        &printed,
        &["on the CPU: [0, 1, 4, 9,", "because ", "help: "],
    );
}
