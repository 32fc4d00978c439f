//! A package with kernels, and the two ways to compile them: Cargo, and nvcc alone.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::code::{self, Code};
use crate::support::{CHECKOUT, Tree, outcome, succeed};

/// How the tools are started. The rest of the test is the same on every system.
pub(crate) trait Machine {
    /// Whether it has symbolic links, `CPATH`, and a change time that shows every edit.
    fn is_unix(&self) -> bool;
    /// The path of cuda-build, as Cargo must be told it.
    fn checkout(&self) -> String;
    fn target_dir(&self) -> PathBuf;
    /// Cargo in a package of the tree, with a toolkit, and with a kernel cache inside the tree.
    fn cargo(&self, tree: &Tree, package: &str, subcommand: &str) -> Command;
    /// That toolkit's nvcc.
    fn nvcc(&self) -> Command;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Output {
    Ptx,
    Object,
    NvrtcPtx,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Profile {
    Dev,
    /// Another `OUT_DIR` in the directory of `Dev`.
    DevOptimised,
    Release,
}

/// In the order of the search.
pub(super) const INCLUDE_DIRS: [&str; 3] = ["first", "linked", "last"];
/// The names that sources may have.
pub(super) const SOURCES: [&str; 4] = ["k/a.cu", "k/b.cu", "k/c.cu", "k/sub/d.cu"];

// These define the include guards of headers that would take nine tenths of each compile.
const SKIP_RUNTIME_HEADER: &str = "-D__CUDA_RUNTIME_H__";
const SKIP_MATH_HEADERS: &str = "-Xcompiler=-D__COMMON_FUNCTIONS_H__";

pub(super) struct Project {
    machine: Box<dyn Machine>,
    tree: Tree,
    name: String,
    pub output: Output,
    pub profile: Profile,
    pub variables: BTreeMap<String, String>,
}

impl Project {
    /// A package that has no kernels yet.
    pub(super) fn new(machine: Box<dyn Machine>, output: Output) -> Self {
        let project = Self {
            machine,
            tree: Tree::new(),
            name: format!("differential_{output:?}").to_lowercase(),
            output,
            profile: Profile::Dev,
            variables: BTreeMap::from([("CUDAARCHS".to_owned(), "80".to_owned())]),
        };
        let manifest = format!(
            "package = {{ name = {:?}, version = '0.1.0', edition = '2024' }}
            build-dependencies.cuda-build = {{ path = {:?}, features = ['kernels'] }}",
            project.name,
            project.machine.checkout()
        );
        let lock = fs::read_to_string(Path::new(CHECKOUT).join("Cargo.lock")).unwrap();
        let constants = format!(
            "const OUTPUT: &str = \"{output:?}\";
            const INCLUDE_DIRS: &[&str] = &{INCLUDE_DIRS:?};
            const FIXED_FLAGS: &[&str] = &{:?};",
            project.fixed_flags()
        );
        project.write("Cargo.toml", &manifest);
        project.write("Cargo.lock", &lock);
        project.write("settings.rs", &constants);
        project.write("build.rs", include_str!("package/build.rs"));
        project.write("src/lib.rs", include_str!("package/lib.rs"));
        project.write("flags.txt", "");
        project
    }

    pub(super) fn is_unix(&self) -> bool {
        self.machine.is_unix()
    }

    pub(super) fn path(&self, path: &str) -> PathBuf {
        self.tree.path(&format!("{}/{path}", self.name))
    }

    pub(super) fn read(&self, path: &str) -> Option<String> {
        fs::read_to_string(self.path(path)).ok()
    }

    pub(super) fn write(&self, path: &str, text: &str) {
        self.tree.write(&format!("{}/{path}", self.name), text);
    }

    pub(super) fn link(&self, path: &str, target: &str) {
        self.tree.link(&format!("{}/{path}", self.name), target);
    }

    /// The build script makes this file just before it starts on the kernels.
    pub(super) fn start_signal(&self) -> PathBuf {
        self.tree.path("started")
    }

    pub(super) fn sources(&self) -> Vec<&'static str> {
        let mut sources = SOURCES.to_vec();
        sources.retain(|source| self.path(source).exists());
        sources
    }

    fn fixed_flags(&self) -> &'static [&'static str] {
        match self.output {
            Output::Ptx => &[SKIP_RUNTIME_HEADER],
            // The test must be able to read the PTX in the object.
            Output::Object => &[SKIP_RUNTIME_HEADER, SKIP_MATH_HEADERS, "-no-compress"],
            Output::NvrtcPtx => &[],
        }
    }

    pub(super) fn flags(&self) -> Vec<String> {
        let lines = self.read("flags.txt").unwrap();
        lines.lines().map(str::to_owned).collect()
    }

    /// The script reads them from a file, so that it need not be compiled again.
    pub(super) fn replace_flags(&self, flags: Vec<String>) -> Vec<String> {
        let old = self.flags();
        self.write("flags.txt", &flags.join("\n"));
        old
    }

    pub(super) fn cargo(&self, subcommand: &str) -> Command {
        let mut cargo = self.machine.cargo(&self.tree, &self.name, subcommand);
        cargo.envs(&self.variables);
        match self.profile {
            Profile::Dev => {}
            Profile::DevOptimised => {
                let package = &self.name;
                cargo.arg(format!(
                    "--config=profile.dev.package.{package}.opt-level=1"
                ));
            }
            Profile::Release => {
                cargo.arg("--release");
            }
        }
        cargo
    }

    pub(super) fn clean(&self) {
        succeed(self.cargo("clean").args(["--package", &self.name]));
    }

    pub(super) fn clean_all_profiles(&mut self) {
        for profile in [Profile::Dev, Profile::Release] {
            self.profile = profile;
            self.clean();
        }
    }

    /// The code in the crate that Cargo built last.
    pub(super) fn built_code(&self) -> Code {
        let dir = match self.profile {
            Profile::Dev | Profile::DevOptimised => "debug",
            Profile::Release => "release",
        };
        let name = format!("{dir}/lib{}.rlib", self.name);
        let rlib = fs::read(self.machine.target_dir().join(name)).unwrap();
        match self.output {
            Output::Object => code::compiled(&rlib),
            Output::Ptx | Output::NvrtcPtx => code::embedded(&rlib),
        }
    }

    /// What nvcc makes of the sources as they are now, or its complaint.
    pub(super) fn expected_code(&self) -> Result<Code, String> {
        let mut all = Code::new();
        for source in self.sources() {
            let mut nvcc = self.machine.nvcc();
            nvcc.current_dir(self.path(""))
                .envs(&self.variables)
                .arg(format!("-arch=sm_{}", self.variables["CUDAARCHS"]))
                .args(INCLUDE_DIRS.map(|dir| format!("-I{dir}")))
                .arg(SKIP_RUNTIME_HEADER)
                .args(self.fixed_flags())
                .args(self.flags())
                .arg(match self.output {
                    Output::Object => "-c",
                    Output::Ptx | Output::NvrtcPtx => "--ptx",
                })
                .args([source, "-o", "../expected"]);
            let (succeeded, printed) = outcome(&mut nvcc);
            if !succeeded {
                return Err(printed);
            }
            let found = code::compiled(&fs::read(self.tree.path("expected")).unwrap());
            assert!(!found.is_empty(), "no code was found for {source}");
            all.extend(found);
        }
        Ok(all)
    }
}
