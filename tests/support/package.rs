//! Builds programs the way that users do: with Cargo, or faster with rustc alone.

use std::path::{Path, PathBuf};
use std::process::Command;

use cuda_build::Toolkit;

use super::{CHECKOUT, Tree, clean_command, said, succeed};

pub(crate) const LINKERS: [&str; 2] = ["-Clink-arg=-fuse-ld=lld", "-Clink-arg=-fuse-ld=bfd"];

/// All scratch packages share it, so that the dependencies are built once. Their names must differ.
pub(crate) fn target_dir() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("packages")
}

/// Our line in a manifest. One set of features for all keeps Cargo from building several.
pub(crate) fn dependency() -> String {
    format!("cuda-build = {{ path = {CHECKOUT:?}, features = ['bindgen', 'kernels'] }}")
}

pub(crate) fn runtime_dependency() -> String {
    format!("[dependencies]\ncuda-build = {{ path = {CHECKOUT:?}, features = ['runtime'] }}")
}

/// The command with mounts of its own, which the shell line `mounts` makes.
pub(crate) fn in_own_mounts(command: &Command, mounts: &str) -> Command {
    behind(
        &[
            "unshare",
            "-rm",
            "sh",
            "-ec",
            &format!("{mounts}; exec \"$@\""),
            "sh",
        ],
        command,
    )
}

/// The command as the arguments of another.
pub(crate) fn behind(launcher: &[&str], command: &Command) -> Command {
    let mut whole = Command::new(launcher[0]);
    whole
        .args(&launcher[1..])
        .arg(command.get_program())
        .args(command.get_args());
    for (name, value) in command.get_envs() {
        match value {
            Some(value) => whole.env(name, value),
            None => whole.env_remove(name),
        };
    }
    whole.current_dir(command.get_current_dir().unwrap_or(Path::new(".")));
    whole
}

#[track_caller]
pub(crate) fn assert_does_nothing(command: &mut Command) {
    let text = succeed(command.arg("-v"));
    assert!(
        !text.contains("Compiling") && !text.contains("Dirty"),
        "{text}"
    );
}

impl Tree {
    /// Writes a package. `script` is the body of its build script, in which `cuda` is a `Config`.
    pub(crate) fn package(&self, name: &str, script: &str, manifest_tail: &str) {
        let build = if script.is_empty() {
            String::new()
        } else {
            format!("[build-dependencies]\n{}", dependency())
        };
        let links = if name.ends_with("-sys") {
            format!("links = {name:?}")
        } else {
            String::new()
        };
        let manifest = format!(
            "[package]\nname = {name:?}\nversion = '0.1.0'\nedition = '2024'\n{links}\n{build}\n{manifest_tail}"
        );
        self.write(&format!("{name}/Cargo.toml"), manifest);
        self.write(
            &format!("{name}/Cargo.lock"),
            std::fs::read(Path::new(CHECKOUT).join("Cargo.lock")).unwrap(),
        );
        if !script.is_empty() {
            let main = format!(
                "fn main() -> cuda_build::Result<()> {{ let cuda = cuda_build::Config::new(); {script} Ok(()) }}"
            );
            self.write(
                &format!("{name}/build.rs"),
                format!("#![allow(unused)]\n{main}"),
            );
        }
    }

    pub(crate) fn cargo(
        &self,
        package: &str,
        toolkit: impl AsRef<Path>,
        arguments: &str,
    ) -> Command {
        let mut command = clean_command("cargo");
        command
            .args(arguments.split(' '))
            .current_dir(self.path(package))
            .env("CARGO_TARGET_DIR", target_dir());
        command
            .env("CUDA_PATH", toolkit.as_ref())
            .env("CUDAARCHS", "80")
            .env("CUDA_BUILD_CACHE_DIR", self.path("cache"));
        command
            .env("CARGO_NET_OFFLINE", "true")
            .env("CARGO_INCREMENTAL", "0")
            .env("CARGO_TERM_COLOR", "never");
        command
    }

    /// rustc with the arguments that Cargo would make of the toolkit's directives. The program is `program`.
    pub(crate) fn rustc(
        &self,
        rustc: impl AsRef<Path>,
        toolkit: &Toolkit,
        source: &str,
    ) -> Command {
        let mut command = clean_command(rustc);
        command
            .args(["--edition=2024", "-o"])
            .arg(self.path("program"))
            .arg(self.write("program.rs", source));
        for (key, option) in [
            ("rustc-link-search", "-L"),
            ("rustc-link-lib", "-l"),
            ("rustc-link-arg", "-Clink-arg="),
        ] {
            command.args(
                said(toolkit, key)
                    .iter()
                    .map(|value| format!("{option}{value}")),
            );
        }
        command
    }

    /// Links a program with each linker, and runs it as `cargo run` would. Gives what it printed.
    pub(crate) fn link_and_run(&self, toolkit: &Toolkit, source: &str) -> String {
        let search = said(toolkit, "rustc-link-search")
            .join(":")
            .replace("native=", "");
        let [first, second] = LINKERS.map(|linker| {
            succeed(self.rustc("rustc", toolkit, source).arg(linker));
            succeed(clean_command(self.path("program")).env("LD_LIBRARY_PATH", &search))
        });
        assert_eq!(first, second);
        first
    }
}

/// A program that prints the status of each function, called with pointers to zeroes, and the first number it wrote.
pub(crate) fn program_calling(functions: &[&str]) -> String {
    let call = |name: &&str| {
        format!(
            "{{ unsafe extern \"C\" {{ fn {name}(a: *mut i32, b: *mut i32) -> i32; }}
            let mut out = [[0; 64]; 2];
            let status = unsafe {{ {name}(out[0].as_mut_ptr(), out[1].as_mut_ptr()) }};
            println!(\"{name} {{status}} {{}}\", out[0][0]); }}"
        )
    };
    format!(
        "fn main() {{ {} }}",
        functions.iter().map(call).collect::<String>()
    )
}
