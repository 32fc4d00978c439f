//! Builds the extension's wheel with maturin, as `docs/python.md` says.

use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::{env, fs};

use crate::support::*;

pub(super) enum Binding {
    Linked,
    OnDemand,
}

const BUILD_SCRIPT: &str = r#"
    if cfg!(feature = "linked") {
        let cuda = cuda.probe()?;
        cuda.link(["cuda", "nvrtc"])?;
        cuda.emit_wheel_rpath("gpu_ext")?;
    }"#;

const MANIFEST_TAIL: &str = r#"
pyo3-ffi = { version = "0.30", features = ["abi3-py310"] }
[lib]
crate-type = ["cdylib"]
[features]
linked = []
"#;

/// The `pyproject.toml` of the manual.
fn pyproject() -> String {
    let page = fs::read_to_string(Path::new(CHECKOUT).join("docs/python.md")).unwrap();
    let mut blocks = page.split("```toml\n").skip(1);
    let block = blocks
        .find(|block| block.contains("[tool.maturin]"))
        .unwrap();
    block.split("```").next().unwrap().to_owned()
}

fn cargo_home() -> PathBuf {
    let usual = || env::home_dir().unwrap().join(".cargo");
    env::var_os("CARGO_HOME").map_or_else(usual, PathBuf::from)
}

/// Builds against a toolkit, and checks that the wheel holds only what it should.
pub(super) fn build(tree: &Tree, toolkit: &str, binding: Binding) -> PathBuf {
    // All builds write one file in the target directory.
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let _turn = ONE_AT_A_TIME.lock();

    tree.package(
        "gpu_ext",
        BUILD_SCRIPT,
        &(package::runtime_dependency() + MANIFEST_TAIL),
    );
    tree.write("gpu_ext/src/lib.rs", include_str!("extension.rs"));
    tree.write("gpu_ext/pyproject.toml", pyproject());

    let cargo = tree.cargo("gpu_ext", installed(toolkit), "build");
    let mut maturin = clean_command(installed("maturin").join("bin/maturin"));
    for (name, value) in cargo.get_envs() {
        maturin.envs(value.map(|value| (name, value)));
    }
    // With `--target`, the flags do not rebuild the build script's dependencies.
    maturin
        .args(["build", "--target", LINUX, "--out"])
        .arg(tree.path("wheels"));
    if let Binding::Linked = binding {
        maturin.args(["--features", "linked"]);
    }
    let sources = [cargo_home(), CHECKOUT.into()];
    let flags = sources.map(|dir| format!("--remap-path-prefix={}=src", dir.display()));
    maturin.env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"));
    succeed(maturin.current_dir(tree.path("gpu_ext")));

    let wheel = fs::read_dir(tree.path("wheels"))
        .unwrap()
        .next()
        .unwrap()
        .unwrap()
        .path();
    assert_holds_nothing_foreign(tree, &wheel, toolkit);
    wheel
}

fn assert_holds_nothing_foreign(tree: &Tree, wheel: &Path, toolkit: &str) {
    let unpacked = tree.path("unpacked");
    let mut unzip = clean_command("python3");
    succeed(
        unzip
            .args(["-m", "zipfile", "--extract"])
            .args([wheel, &unpacked]),
    );

    let mut find = clean_command("find");
    find.arg(&unpacked)
        .args(["-name", "*.so*", "-printf", "%P\n"]);
    assert_eq!(succeed(&mut find), "gpu_ext/gpu_ext.abi3.so\n");

    let mut grep = clean_command("grep");
    grep.args([
        "--recursive",
        "--text",
        "--only-matching",
        "--fixed-strings",
    ]);
    let places = [
        cargo_home(),
        CHECKOUT.into(),
        installed(toolkit),
        package::target_dir(),
    ];
    for place in places {
        grep.arg("-e").arg(place.join(""));
    }
    // A URL writes the space in the tree's name as `%20`.
    let unique_part = tree.text("").rsplit(' ').next().unwrap().to_owned();
    grep.args(["-e", &unique_part]).arg(&unpacked);
    assert_eq!(outcome(&mut grep).1, "");
}
