//! The driver's libraries link with no driver installed, and the program then gets the real ones.

use cuda_build::ErrorKind;

use super::{dynamic_section, staged_dir};
use crate::support::package::{LINKERS, program_calling};
use crate::support::*;

#[test]
fn the_driver_links_without_one_and_the_program_gets_the_real_one() {
    let source = program_calling(&[
        "cuDriverGetVersion",
        "cuMemGetInfo_v2",
        "cuStreamQuery_ptsz",
    ]);
    for name in ["wheels-13.0", "wheels-11.8", "conda-12.9"] {
        let tree = Tree::new();
        let cuda = tree.real(name, &[]);
        cuda.link(["cuda"]).unwrap();
        let loader_path = std::env::join_paths([staged_dir(&cuda), driver_dir()]).unwrap();
        for linker in LINKERS {
            succeed(tree.rustc("rustc", &cuda, &source).arg(linker));
            let mut program = clean_command(tree.path("program"));
            let printed = succeed(program.env("LD_LIBRARY_PATH", &loader_path));
            assert_has(
                &printed,
                &["cuDriverGetVersion 0 12020", "cuMemGetInfo_v2 3 "],
            );
        }
    }
}

fn exports_of_stub(toolkit: &str) -> String {
    let tree = Tree::new();
    let cuda = tree.real(toolkit, &[]);
    cuda.link(["cuda"]).unwrap();
    let mut nm = clean_command("nm");
    nm.args(["-D", "--defined-only", "-j"]);
    succeed(nm.arg(staged_dir(&cuda).join("libcuda.a")))
}

#[test]
fn the_stub_for_wheels_has_every_function_of_nvidias() {
    let ours = exports_of_stub("wheels-12.9");
    for name in exports_of_stub("conda-12.9").lines() {
        let is_for_debuggers = name.starts_with("cudbg");
        assert!(
            is_for_debuggers || ours.lines().any(|own| own == name),
            "{name}"
        );
    }
}

#[test]
fn the_driver_links_without_a_toolkit() {
    let (tree, driver) = (Tree::new(), driver_dir());
    let without_driver = tree.config(&[]).link_driver();
    assert_refused(
        without_driver,
        ErrorKind::NotFound,
        &["driver is not installed"],
    );

    let with_driver = tree.config(&[("LD_LIBRARY_PATH", driver.to_str().unwrap())]);
    with_driver.link_driver().unwrap();
    let mut rustc = clean_command("rustc");
    for entry in std::fs::read_dir(tree.path("out/cuda-build")).unwrap() {
        rustc.arg("-L").arg(entry.unwrap().path());
    }
    rustc
        .args(["-ldylib=cuda", "--edition=2024", "-o"])
        .arg(tree.path("program"));
    succeed(rustc.arg(tree.write("a.rs", program_calling(&["cuDriverGetVersion"]))));
    let printed = succeed(clean_command(tree.path("program")).env("LD_LIBRARY_PATH", driver));
    assert_has(&printed, &["0 12020"]);
}

#[test]
fn nvml_links_against_its_stub_and_asks_for_the_real_one() {
    let tree = Tree::new();
    let cuda = tree.real("conda-12.9", &[]);
    cuda.link(["nvml"]).unwrap();
    succeed(&mut tree.rustc("rustc", &cuda, &program_calling(&["nvmlInit_v2"])));
    assert_has(
        &dynamic_section(&tree.path("program")),
        &["[libnvidia-ml.so.1]"],
    );
}
