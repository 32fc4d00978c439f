//! Whatever changes during a compile, a product is stored only under what the compiler read.

use super::*;

/// A host compiler that runs the tree's `before` and `after` around preprocessing, once each.
const MEDDLER: [(&str, &str); 1] = [("NVCC_CCBIN", "@bin/g++")];

fn project_with_meddler() -> Tree {
    let tree = project();
    let root = tree.text("");
    let hook = format!("hook() {{ (cd '{root}' && test -f $1 && sh $1 && rm $1); }}");
    let around = "hook before; g++ \"$@\" || exit; hook after; exit 0";
    let body = format!("{hook}\ncase \"$*\" in *.cpp1.ii*) {around};; esac\nexec g++ \"$@\"");
    tree.script("bin/g++", &body.replace("g++", "/usr/bin/g++"));
    tree
}

#[test]
fn a_change_after_the_compiler_has_read_is_not_taken_for_compiled() {
    for change in [
        "echo '#define VALUE 2222' > second/value.h",
        "mv old/value.h k/value.h",
        "mv old first",
        "mv second gone && mv old second",
        "ln -s old first",
    ] {
        let tree = project_with_meddler();
        set_value(&tree, "old/value.h", 2222);
        tree.write("after", change);
        build(&tree, &toolkit(&tree, &MEDDLER), Nvcc, 1111);
        build(&tree, &toolkit(&tree, &MEDDLER), Nvcc, 2222);
    }
}

#[test]
fn a_change_that_is_undone_in_time_is_stored_under_its_own_text() {
    let tree = project_with_meddler();
    set_value(&tree, "old/value.h", 2222);
    tree.write("before", "mv old/value.h k/value.h");
    tree.write("after", "mv k/value.h old/value.h");
    build(&tree, &toolkit(&tree, &MEDDLER), Nvcc, 2222);
    build(&tree, &toolkit(&tree, &MEDDLER), Nvcc, 1111);
    set_value(&tree, "second/value.h", 2222);
    assert_eq!(
        build(&tree, &toolkit(&tree, &MEDDLER), Nvcc, 2222),
        Work::Reused
    );
}

#[test]
fn a_wrapper_that_reads_other_text_than_we_did_is_not_cached() {
    let tree = project();
    set_value(&tree, "old/value.h", 2222);
    let [old, shadow] = ["old/value.h", "k/value.h"].map(|path| tree.text(path));
    tree.script(
        "editor",
        &format!("mv '{old}' '{shadow}'; \"$@\"; mv '{shadow}' '{old}'"),
    );
    build(
        &tree,
        &toolkit(&tree, &[("CUDA_BUILD_WRAPPER", "@editor")]),
        Nvcc,
        2222,
    );
    assert_eq!(rebuild(&tree, Nvcc, 1111), Work::Compiled);
}

#[test]
fn a_hard_link_to_an_installed_header_does_not_lose_the_product() {
    let tree = project_with_meddler();
    // The host compiler's own directories count as installed.
    let script = fs::read_to_string(tree.path("bin/g++")).unwrap();
    let with_dir = format!("/usr/bin/g++ -isystem '{}'", tree.text("system"));
    tree.script("bin/g++", &script.replace("/usr/bin/g++", &with_dir));
    tree.remove("second/value.h");
    set_value(&tree, "system/value.h", 1111);
    tree.write("after", "ln system/value.h copy.h");
    build(&tree, &toolkit(&tree, &MEDDLER), Nvcc, 1111);
    assert!(tree.path("copy.h").exists());
    assert_ne!(
        build(&tree, &toolkit(&tree, &MEDDLER), Nvcc, 1111),
        Work::Compiled
    );
}
