//! Cargo reruns the script for new, renamed and relinked files, and then comes to rest.

use std::path::Path;
use std::process::Command;

use super::*;
use crate::support::package::assert_does_nothing;

pub(super) const MAIN: &str =
    r#"fn main() { print!("{}", include_str!(concat!(env!("OUT_DIR"), "/all"))); }"#;

/// A program that prints all its PTX. `settings` are calls on the builder.
pub(super) fn package(tree: &Tree, name: &str, before: &str, settings: &str) {
    let script = format!(
        "{before}
        let files = cuda.probe()?.kernels().compiler(cuda_build::Compiler::Nvrtc){settings}.ptx()?;
        let all: String = files.iter().flat_map(std::fs::read_to_string).collect();
        std::fs::write(std::env::var(\"OUT_DIR\").unwrap() + \"/all\", all)?;"
    );
    tree.package(name, &script, "");
    tree.write(&format!("{name}/src/main.rs"), MAIN);
}

#[track_caller]
pub(super) fn assert_settles_on(cargo: &dyn Fn(&str) -> Command, value: u32) {
    assert_has(&succeed(&mut cargo("run -q")), &[&format!(", {value};")]);
    assert_does_nothing(&mut cargo("build"));
}

fn paths_below(dir: &Path) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    for entry in fs::read_dir(dir).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() && !path.is_symlink() {
            paths.extend(paths_below(&path));
        }
        paths.push(path);
    }
    paths
}

#[test]
fn old_files_that_are_renamed_or_linked_into_place_are_noticed() {
    let tree = Tree::new();
    // The script writes beside the kernels in every run, as many do with their bindings.
    let before = "std::fs::write(\"src/bindings.rs\", \"\")?;";
    package(
        &tree,
        "relinked",
        before,
        ".file(\"src/a.cu\").include(\"new/dir\").include(\"inc\")",
    );
    tree.write("relinked/src/bindings.rs", "");
    tree.write(
        "relinked/src/a.cu",
        format!("#include \"sub/value.h\"\n{KERNEL}"),
    );
    for (header, value) in [
        ("v1/sub/value.h", 1111),
        ("v2/sub/value.h", 2222),
        ("a.h", 3333),
        ("b.h", 4444),
        ("v3/sub/value.h", 5555),
    ] {
        set_value(&tree, &format!("old/{header}"), value);
    }
    let cargo = |arguments: &str| tree.cargo("relinked", installed("wheels-12.9"), arguments);
    for (dir, value) in [("v1", 1111), ("v2", 2222)] {
        tree.link("relinked/inc", tree.path(&format!("old/{dir}")));
        assert_settles_on(&cargo, value);
    }
    fs::rename(tree.path("old/a.h"), tree.path("old/v2/sub/value.h")).unwrap();
    assert_settles_on(&cargo, 3333);
    tree.link("relinked/new/dir/sub/value.h", tree.path("old/b.h"));
    assert_settles_on(&cargo, 4444);
    tree.link(
        "relinked/new/dir/sub/value.h",
        tree.path("old/v1/sub/value.h"),
    );
    assert_settles_on(&cargo, 1111);
    fs::rename(tree.path("relinked/new/dir"), tree.path("old/gone")).unwrap();
    fs::rename(tree.path("old/v3"), tree.path("relinked/new/dir")).unwrap();
    assert_settles_on(&cargo, 5555);
    tree.write("relinked/notes.txt", "");
    assert_does_nothing(&mut cargo("build"));
}

#[test]
fn a_package_that_holds_its_target_directory_can_be_its_kernel_directory() {
    let tree = Tree::new();
    // The shared target directory is reached through the package, so that nothing is built twice.
    package(&tree, "whole", "", ".dir(\".\")");
    tree.write("whole/a.cu", KERNEL.replace("VALUE", "1111"));
    tree.link("whole/target", package::target_dir());
    let cargo = |arguments: &str| tree.cargo("whole", installed("wheels-12.9"), arguments);
    assert_settles_on(&cargo, 1111);
    for (source, value) in [("b.cu", 2222), ("src/more/c.cu", 3333)] {
        tree.write(
            &format!("whole/{source}"),
            KERNEL.replace("VALUE", &value.to_string()),
        );
        assert_settles_on(&cargo, value);
    }
}

#[test]
fn a_header_that_the_script_rewrites_does_not_rerun_it_for_ever() {
    let tree = Tree::new();
    let before = "std::fs::write(\"src/value.h\", \"#define VALUE 1111\")?;";
    package(&tree, "rewriter", before, ".file(\"src/a.cu\")");
    tree.write(
        "rewriter/src/a.cu",
        format!("#include \"value.h\"\n{KERNEL}"),
    );
    let cargo = |arguments: &str| tree.cargo("rewriter", installed("wheels-12.9"), arguments);
    succeed(&mut cargo("build"));
    assert_settles_on(&cargo, 1111);
}

#[test]
fn a_vendored_library_leaves_few_files_and_no_link_in_the_output() {
    let tree = project();
    let cccl = installed("wheels-13.0").join("nvidia/cu13/include/cccl");
    succeed(
        clean_command("cp")
            .arg("-rL")
            .arg(cccl)
            .arg(tree.path("first")),
    );
    tree.write(
        "second/value.h",
        "#include <cuda/std/array>\n#define VALUE 1111",
    );
    rebuild(&tree, Nvcc, 1111);
    assert_eq!(rebuild(&tree, Nvcc, 1111), Work::Nothing);
    let files = [paths_below(&tree.path("out")), entries(&tree)].concat();
    assert!(files.len() < 50, "{files:?}");
    assert!(!files.iter().any(|file| file.is_symlink()), "{files:?}");
}
