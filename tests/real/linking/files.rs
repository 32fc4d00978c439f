//! Libraries that the catalogue does not know.

use cuda_build::{ErrorKind, Search};

use super::shared_library;
use crate::support::package::program_calling;
use crate::support::*;

/// `libouter` needs `libinner` beside it, and the toolkit's NVRTC. Its run path leads only to the
/// first.
fn two_libraries(tree: &Tree) {
    let inner = shared_library(
        tree,
        "own/libinner.so.2",
        "int inner(void) { return 7; }",
        &[],
    );
    let nvrtc = installed("wheels-13.0").join("nvidia/cu13/lib/libnvrtc.so.13");
    let source = "int inner(void), nvrtcVersion(int *, int *);
        int outer(int *major, int *minor) { return inner() + nvrtcVersion(major, minor); }";
    let run_path = "-Wl,--enable-new-dtags,-rpath,$ORIGIN";
    let imports = [inner.to_str().unwrap(), nvrtc.to_str().unwrap(), run_path];
    shared_library(tree, "own/libouter.so.1", source, &imports);
}

#[test]
fn a_shared_library_comes_with_its_neighbours_and_the_toolkits_parts() {
    let tree = Tree::new();
    two_libraries(&tree);
    let cuda = tree.real("wheels-13.0", &[]);
    let outer = cuda.find_library(Search::new("outer").location(tree.path("own")));
    cuda.link_file(&outer.unwrap()).unwrap();
    assert_eq!(
        tree.link_and_run(&cuda, &program_calling(&["outer"])),
        "outer 7 13\n"
    );
}

#[test]
fn a_run_path_leads_to_it_whichever_call_comes_first() {
    for is_rpath_first in [true, false] {
        let tree = Tree::new();
        two_libraries(&tree);
        let cuda = tree.real("wheels-13.0", &[("CUDA_BUILD_OUTER_DIR", "@own")]);
        if is_rpath_first {
            cuda.emit_rpath().unwrap();
        }
        cuda.link_file(&cuda.find_library("outer").unwrap())
            .unwrap();
        if !is_rpath_first {
            cuda.emit_rpath().unwrap();
        }
        succeed(&mut tree.rustc("rustc", &cuda, &program_calling(&["outer"])));
        assert_eq!(
            succeed(&mut clean_command(tree.path("program"))),
            "outer 7 13\n"
        );
    }
}

#[test]
fn a_static_library_gets_the_runtime() {
    let tree = Tree::new();
    let source = "int cudaRuntimeGetVersion(int *);
        int own(int *version) { return cudaRuntimeGetVersion(version); }";
    tree.write("own/own.c", source);
    let mut shell = clean_command("sh");
    shell.args(["-c", "gcc -fPIC -c own.c && ar rcs libown.a own.o"]);
    succeed(shell.current_dir(tree.path("own")));
    let cuda = tree.real("wheels-13.0", &[("CUDA_BUILD_OWN_DIR", "@own")]);
    let archive = cuda.find_library(Search::new("own").statically());
    cuda.link_file(&archive.unwrap()).unwrap();
    assert_eq!(
        tree.link_and_run(&cuda, &program_calling(&["own"])),
        "own 0 13000\n"
    );
}

#[test]
fn what_is_no_library_is_refused() {
    let tree = Tree::new();
    let cuda = tree.real("wheels-13.0", &[]);
    for found in [
        cuda.binary("nvcc"),
        cuda.header_dir("cudart"),
        cuda.libdevice(),
    ] {
        assert_refused(
            cuda.link_file(&found.unwrap()),
            ErrorKind::BadSetting,
            &["is not a library"],
        );
    }
}

#[test]
fn gnu_ld_is_shown_the_neighbours_of_a_library_that_has_no_run_path() {
    let tree = Tree::new();
    let inner = shared_library(
        &tree,
        "own/libinner.so.2",
        "int inner(void) { return 7; }",
        &[],
    );
    let source = "int inner(void); int outer(void) { return inner(); }";
    shared_library(
        &tree,
        "own/libouter.so.1",
        source,
        &[inner.to_str().unwrap()],
    );
    let cuda = tree.real("wheels-13.0", &[("CUDA_BUILD_OUTER_DIR", "@own")]);
    cuda.link_file(&cuda.find_library("outer").unwrap())
        .unwrap();
    assert_eq!(
        tree.link_and_run(&cuda, &program_calling(&["outer"])),
        "outer 7 0\n"
    );
}

#[test]
fn a_library_for_another_major_is_refused() {
    let tree = Tree::new();
    two_libraries(&tree);
    let cuda = tree.real("wheels-12.9", &[("CUDA_BUILD_OUTER_DIR", "@own")]);
    let linked_file = cuda.link_file(&cuda.find_library("outer").unwrap());
    assert_refused(
        linked_file,
        ErrorKind::Incompatible,
        &["needs libnvrtc.so.13"],
    );
    assert_eq!(linked(&cuda), "");
}

#[test]
fn a_static_library_that_is_cut_short_is_refused() {
    let tree = Tree::new();
    let original = installed("wheels-13.0").join("nvidia/cu13/lib/libcudart_static.a");
    let whole = std::fs::read(original).unwrap();
    let find = |length: usize| {
        tree.write("own/libpart.a", &whole[..length]);
        let cuda = tree.real("wheels-13.0", &[("CUDA_BUILD_PART_DIR", "@own")]);
        cuda.find_library(cuda_build::Search::new("part").statically())
    };
    find(whole.len()).unwrap();
    for length in [100, whole.len() / 2, whole.len() - 2] {
        let error = find(length).unwrap_err().to_string();
        assert_has(&error, &["libpart.a is cut short"]);
    }
}
