//! The command's output and exit codes.

use serde_json::Value;

use crate::support::*;

/// The exit code and both streams.
fn run(tree: &Tree, arguments: &[&str]) -> (i32, String, String) {
    let mut command = clean_command(env!("CARGO_BIN_EXE_cuda-build"));
    let output = command
        .args(arguments)
        .env("CUDA_PATH", tree.path("cuda"))
        .env("CUDA_HOME", tree.path("old"))
        .output()
        .unwrap();
    (
        output.status.code().unwrap(),
        String::from_utf8(output.stdout).unwrap(),
        String::from_utf8(output.stderr).unwrap(),
    )
}

fn machine() -> Tree {
    let tree = Tree::new();
    tree.installer("cuda", (13, 0));
    tree.installer("old", (12, 4));
    tree
}

#[test]
fn find_prints_the_path_alone_or_a_report() {
    let tree = machine();
    let (code, path, _) = run(&tree, &["find", "bitcode", "device"]);
    assert_eq!(
        (code, path),
        (0, tree.text("cuda/nvvm/libdevice/libdevice.10.bc") + "\n")
    );
    let (code, path, report) = run(&tree, &["find", "header", "curand"]);
    assert_eq!((code, path.as_str()), (1, ""));
    assert_has(&report, &["error: CUDA 13.0", "help: "]);
    assert_eq!(
        run(&tree, &["find", "static", "cudart", "--target", ARM]).0,
        1
    );
    assert_eq!(run(&tree, &["find", "nonsense", "cudart"]).0, 2);
}

#[test]
fn the_doctor_fits_a_screen_and_its_json_has_the_same_verdict() {
    let tree = machine();
    let (code, text, _) = run(&tree, &["doctor"]);
    assert!(
        code == 0 && text.lines().count() < 30 && !text.contains('\x1b'),
        "{text}"
    );
    assert_has(
        &text,
        &[
            "CUDA 13.0.0",
            "named by CUDA_PATH",
            "12.4.0",
            "no problems",
            "warning: CUDA_PATH names",
        ],
    );
    let (code, json, _) = run(&tree, &["doctor", "--json", "--require", "<13"]);
    let report: Value = serde_json::from_str(&json).unwrap();
    assert_eq!(
        (code, &report["root"], &report["version"]),
        (1, &tree.text("cuda").into(), &"13.0.0".into())
    );
    assert_has(
        report["problems"][0]["fixes"][0].as_str().unwrap(),
        &["CUDA 12.4", "set CUDA_PATH="],
    );
}

#[test]
fn list_and_catalog_name_everything() {
    let tree = machine();
    let listed: Value = serde_json::from_str(&run(&tree, &["list", "--json"]).1).unwrap();
    assert_eq!(
        [&listed[0]["version"], &listed[1]["found_via"]],
        ["13.0.0", "CUDA_HOME"]
    );
    assert_has(&run(&tree, &["list"]).1, &["12.4.0", "NVIDIA installer"]);
    assert_has(
        &run(&tree, &["catalog"]).1,
        &cuda_build::catalog::dynamic_libs().collect::<Vec<_>>(),
    );
}

#[test]
fn an_unreadable_folder_is_an_error_when_named_and_skipped_when_guessed() {
    let tree = Tree::new();
    let (good, locked) = (
        tree.installer("good", (12, 4)),
        tree.installer("locked", (13, 0)),
    );
    let set_mode = |mode| succeed(clean_command("chmod").arg(mode).arg(&locked));
    // In a user namespace with no mapping, even root is bound by a file's mode.
    let find = |variable: &str| {
        let mut command = clean_command("unshare");
        command.args([
            "-U",
            env!("CARGO_BIN_EXE_cuda-build"),
            "find",
            "header",
            "cuda",
        ]);
        outcome(command.env(variable, &locked).env("CONDA_PREFIX", &good))
    };
    set_mode("000");
    let (named, guessed) = (find("CUDA_PATH"), find("VIRTUAL_ENV"));
    set_mode("700");
    assert!(
        !named.0 && named.1.contains("Permission denied"),
        "{named:?}"
    );
    assert!(
        guessed.0 && guessed.1.starts_with(good.to_str().unwrap()),
        "{guessed:?}"
    );
}
