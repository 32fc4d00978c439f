//! What a program finds from where it lies, with no variable set. `python.rs` does the same for an
//! extension.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use super::*;

/// Runs a copy of the loading program from a place in the tree.
fn from(tree: &Tree, relative: &str, name: &str) -> (bool, String) {
    let program = tree.path(relative);
    let mut install = clean_command("install");
    succeed(install.arg("-D").arg(loading_program()).arg(&program));
    outcome(clean_command(program).arg(name))
}

#[test]
fn a_program_finds_the_installation_that_it_lies_in() {
    let tree = Tree::new();
    let conda = installed("conda-12.9");
    for dir in ["conda-meta", "targets"] {
        tree.link(&format!("conda/{dir}"), conda.join(dir));
    }
    tree.link(
        "venv/lib/python3.13/site-packages",
        installed("wheels-12.9"),
    );
    tree.link("app/lib", lib_13());
    for (root, file) in [
        ("conda", "targets/x86_64-linux/lib/libnvrtc.so.12"),
        (
            "venv",
            "lib/python3.13/site-packages/nvidia/cuda_nvrtc/lib/libnvrtc.so.12",
        ),
        ("app", "lib/libnvrtc.so.13"),
    ] {
        let (_, printed) = from(&tree, &format!("{root}/bin/program"), "nvrtc");
        let expected = tree.text(&format!("{root}/{file}"));
        assert_eq!(
            printed,
            format!("{expected} via the place of this module\n")
        );
    }
}

#[test]
fn one_wheel_by_itself_is_enough_and_tells_its_major() {
    let tree = Tree::new();
    let site = "venv/lib/python3.13/site-packages";
    let curand = installed("wheels-13.0-math").join("nvidia/cu13/lib/libcurand.so.10");
    fs::create_dir_all(tree.path(&format!("{site}/nvidia/cu13/lib"))).unwrap();
    let copy = tree.path(&format!("{site}/nvidia/cu13/lib/libcurand.so.10"));
    succeed(
        clean_command("cp")
            .arg("--reflink=auto")
            .args([&curand, &copy]),
    );
    let pinned = |major: &str| {
        let mut command = loading("curand");
        command.env("VIRTUAL_ENV", tree.path("venv"));
        command.env("CUDA_BUILD_VERSION", major);
        command
    };
    assert_has(&succeed(&mut pinned("13")), &["via VIRTUAL_ENV"]);
    assert_has(&fail(&mut pinned("12")), &["(CUDA 13) is outside"]);
}

#[test]
fn a_directory_in_which_anybody_may_create_files_is_no_installation() {
    let tree = Tree::new();
    tree.link("tmp/lib", lib_13());
    tree.link("tmp/nvidia", installed("wheels-13.0").join("nvidia"));
    fs::set_permissions(tree.path("tmp"), fs::Permissions::from_mode(0o1777)).unwrap();
    for program in ["tmp/program", "tmp/bin/program"] {
        assert_has(&from(&tree, program, "cudart").1, &["is not installed"]);
    }
}
