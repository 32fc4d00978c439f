//! Bazel and Nix copy `OUT_DIR` elsewhere with its links followed, and compile the crate there.

use std::fs;

use serde_json::Value;

use crate::support::*;

const SCRIPT: &str = r#"
    let cuda = cuda.probe()?;
    cuda.link_dynamic(["cudart"])?;
    let mut kernels = cuda.kernels();
    kernels.dir("kernels").include("include").include("absent");
    kernels.relocatable(true).compile("moved")?;
    kernels.module("ptx.rs").ptx()?;"#;

const KERNEL: &str = r#"
    #include <value.h>
    __global__ void store(int *out) { *out = VALUE; }
    extern "C" int version() { int number = 0; cudaRuntimeGetVersion(&number); return number; }"#;

const PROGRAM: &str = r#"
    include!(concat!(env!("OUT_DIR"), "/ptx.rs"));
    unsafe extern "C" { safe fn version() -> i32; }
    fn main() { println!("runtime {}\n{STORE}", version()); }"#;

/// Cargo's message about the run of the package's build script.
fn script_result(messages: &str) -> Value {
    let mut lines = messages.lines();
    let is_wanted = |line: &&str| line.contains("build-script-executed") && line.contains("moved");
    serde_json::from_str(lines.find(is_wanted).unwrap()).unwrap()
}

fn strings(list: &Value) -> impl Iterator<Item = &str> {
    let items = list.as_array().unwrap().iter();
    items.map(|item| item.as_str().unwrap())
}

#[test]
fn a_copy_of_out_dir_is_small_and_builds_without_the_original() {
    let tree = Tree::new();
    tree.package("moved", SCRIPT, "");
    tree.write("moved/kernels/store.cu", KERNEL);
    tree.write("moved/include/value.h", "#define VALUE 7777");
    let program = tree.write("moved/src/main.rs", PROGRAM);
    let toolkit = installed("wheels-13.0");
    let mut cargo = tree.cargo("moved", &toolkit, "check --message-format=json");
    let result = script_result(&succeed(&mut cargo));

    // A dangling link, or one that leads back up, makes this fail.
    let (original, copy) = (result["out_dir"].as_str().unwrap(), tree.text("copy"));
    succeed(clean_command("cp").args(["-R", "--dereference", original, &copy]));
    fs::remove_dir_all(original).unwrap();
    fs::remove_dir_all(tree.path("cache")).unwrap();

    // A link to one of the toolkit's directories or programs would make it large.
    let sizes = succeed(clean_command("du").args(["--all", "--block-size=1M", &copy]));
    let (megabytes, _) = sizes.lines().last().unwrap().split_once('\t').unwrap();
    assert!(megabytes.parse::<u32>().unwrap() < 20, "{sizes}");
    assert!(sizes.lines().count() < 100, "{sizes}");

    let mut rustc = clean_command("rustc");
    rustc
        .arg("--edition=2024")
        .arg(program)
        .env("OUT_DIR", &copy);
    let mut loader_path = Vec::new();
    for dir in strings(&result["linked_paths"]) {
        let dir = dir.trim_start_matches("native=").replace(original, &copy);
        rustc.args(["-L", &dir]);
        loader_path.push(dir);
    }
    for library in strings(&result["linked_libs"]) {
        rustc.args(["-l", library]);
    }
    succeed(rustc.arg("-o").arg(tree.path("program")));
    let mut run = clean_command(tree.path("program"));
    let printed = succeed(run.env("LD_LIBRARY_PATH", loader_path.join(":")));
    assert_has(&printed, &["runtime 13000", ", 7777;"]);
}
