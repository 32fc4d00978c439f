//! Whole `cargo build`s of crates with kernels: ours, cudaforge's and cc's, with the same flags.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use crate::finding::peak_megabytes;
use crate::support::*;
use crate::{median, once, report};

const FLAGS: &str = r#"["--expt-relaxed-constexpr", "-std=c++17", "-O3"]"#;
const CUDAFORGE: &str = "cudaforge = '=0.1.6'";
const OUR_DEPENDENCIES: &str = "pkg-config = '0.3'\nsemver = '1'\nthiserror = '2'\nwhich = '8'";

fn ours(features: &str) -> String {
    format!("cuda-build = {{ path = {CHECKOUT:?}, features = [{features}] }}")
}

/// A package with a target directory of its own, and its dependencies downloaded.
struct Package<'a> {
    tree: &'a Tree,
    name: &'a str,
}

impl<'a> Package<'a> {
    fn new(tree: &'a Tree, name: &'a str, dependencies: &str, script: &str) -> Self {
        tree.package(name, "", &format!("[build-dependencies]\n{dependencies}"));
        tree.write(
            &format!("{name}/build.rs"),
            format!("fn main() {{ {script} }}"),
        );
        tree.write(&format!("{name}/src/lib.rs"), "");
        let package = Self { tree, name };
        succeed(&mut package.cargo("fetch"));
        package
    }

    fn path(&self, relative: &str) -> PathBuf {
        self.tree.path(self.name).join(relative)
    }

    fn cargo(&self, arguments: &str) -> Command {
        let toolkit = installed("wheels-13.0").join("nvidia/cu13");
        let mut cargo = clean_command("cargo");
        cargo
            .args(arguments.split(' '))
            .current_dir(self.path(""))
            .env_remove("CARGO_TARGET_DIR");
        cargo
            .env("CUDA_PATH", &toolkit)
            .env("NVCC", toolkit.join("bin/nvcc"))
            .env("CUDA_COMPUTE_CAP", "80");
        // Cargo compiles a dependency from a registry, as users have us, without its incremental cache.
        cargo
            .env("CARGO_INCREMENTAL", "0")
            .env("CUDA_BUILD_CACHE_DIR", self.path("cache"));
        cargo
    }

    fn build(&self, arguments: &str) -> Duration {
        once(|| succeed(&mut self.cargo(arguments)))
    }

    fn build_after_clean(&self) -> Duration {
        succeed(&mut self.cargo("clean"));
        self.build("build")
    }

    /// The one file or directory of this name that the debug build made for the script.
    fn built(&self, name: &str) -> PathBuf {
        let dirs = fs::read_dir(self.path("target/debug/build"))
            .unwrap()
            .map(|entry| entry.unwrap().path());
        let is_own = |dir: &PathBuf| {
            dir.file_name()
                .unwrap()
                .to_string_lossy()
                .rsplit_once('-')
                .unwrap()
                .0
                == self.name
        };
        dirs.filter(is_own)
            .map(|dir| dir.join(name))
            .find(|path| path.exists())
            .unwrap()
    }

    /// The build script alone, as Cargo runs it.
    fn script(&self) -> Command {
        let mut script = clean_command(self.built("build-script-build"));
        script
            .envs(
                self.cargo("")
                    .get_envs()
                    .filter_map(|(name, value)| Some((name, value?))),
            )
            .current_dir(self.path(""));
        script
            .envs([
                ("HOST", LINUX),
                ("TARGET", LINUX),
                ("OPT_LEVEL", "0"),
                ("DEBUG", "false"),
            ])
            .env("OUT_DIR", self.built("out"));
        script
    }

    fn rerun(&self) -> Duration {
        let mut script = self.script();
        median(9, || once(|| succeed(&mut script)))
    }

    fn report_rerun(&self, peers: &[(&str, Duration)]) {
        let (time, memory) = (self.rerun(), peak_megabytes(&self.script()));
        report(
            &format!("the script again with nothing changed, in {memory:.0} MB"),
            time,
            peers,
        );
    }
}

pub(crate) fn compile_time() {
    let tree = Tree::new();
    let cold = |name, dependencies: &str| {
        let package = Package::new(&tree, name, dependencies, "");
        median(5, || package.build_after_clean())
    };
    let forge = cold("forge", CUDAFORGE);
    let floor = cold("floor", OUR_DEPENDENCIES);
    report(
        "cold build, default features",
        cold("plain", &ours("")),
        &[("cudaforge", forge), ("our dependencies alone", floor)],
    );
    let floor = cold(
        "higher",
        &format!(
            "{OUR_DEPENDENCIES}\ncc = '1'\njobserver = '0.1'\nlibloading = '0.9'\nxxhash-rust = {{ version = '0.8', features = ['xxh3'] }}"
        ),
    );
    report(
        "cold build, with kernels",
        cold("kernels", &ours("'kernels'")),
        &[("cudaforge", forge), ("our dependencies alone", floor)],
    );
}

/// nvcc names what is private to a file after a hash of the file's absolute path.
fn without_path_hashes(ptx: &Path) -> String {
    fs::read_to_string(ptx)
        .unwrap()
        .split("_INTERNAL_")
        .map(|piece| &piece[8..])
        .collect()
}

/// Builds PTX from the sources in `dir` with each tool.
fn compare(tree: &Tree, dir: &Path, sources: &[String]) {
    let list = format!(
        "{:?}",
        sources
            .iter()
            .map(|source| format!("k/{source}"))
            .collect::<Vec<_>>()
    );
    let our_script = format!(
        "cuda_build::Config::new().probe().unwrap().kernels().files({list}).flags({FLAGS}).per_thread_default_stream(true).ptx().unwrap();"
    );
    let forge_script = format!(
        "cudaforge::KernelBuilder::new().source_files({list}).args({FLAGS}).build_ptx().unwrap();"
    );
    // cc has no PTX mode, so its objects are PTX under another name.
    let cc_script = format!(
        r#"cc::Build::new().cuda(true).cudart("none").debug(false).files({list}).flags({FLAGS})
        .flags(["--ptx", "-arch=sm_80", "--default-stream=per-thread"]).compile_intermediates();"#
    );
    let packages = [
        Package::new(tree, "ours", &ours("'kernels'"), &our_script),
        Package::new(tree, "forge", CUDAFORGE, &forge_script),
        Package::new(
            tree,
            "with-cc",
            "cc = { version = '1.16', features = ['parallel'] }",
            &cc_script,
        ),
    ];
    packages.iter().for_each(|package| {
        drop(succeed(
            clean_command("cp")
                .arg("-r")
                .arg(dir)
                .arg(package.path("k")),
        ))
    });
    let row = |what: &str, measure: &dyn Fn(&Package) -> Duration| {
        let [ours, forge, cc] = packages.each_ref().map(measure);
        report(what, ours, &[("cudaforge", forge), ("cc", cc)]);
    };
    row("cold build", &|package| package.build("build"));
    for source in sources {
        let [ours, theirs] = [0, 1].map(|index| {
            without_path_hashes(
                &packages[index]
                    .built("out")
                    .join(source)
                    .with_extension("ptx"),
            )
        });
        assert!(ours == theirs, "the PTX of {source} differs");
    }
    row("then --release", &|package| {
        package.build("build --release")
    });
    row("after cargo clean, with a cache directory", &|package| {
        package.build_after_clean()
    });
    packages[0].report_rerun(&[("cudaforge", packages[1].rerun())]);
    let each_file = r#"ls -S "$@" | xargs -P "$(nproc)" -I{} "$0" --ptx -arch=sm_80 -default-stream=per-thread -expt-relaxed-constexpr -std=c++17 -O3 {}"#;
    let mut nvcc = clean_command("sh");
    nvcc.args(["-c", each_file])
        .arg(installed("wheels-13.0").join("nvidia/cu13/bin/nvcc"))
        .args(sources);
    report(
        "the floor: nvcc alone on all cores",
        once(|| succeed(nvcc.current_dir(packages[0].path("k")))),
        &[],
    );
}

pub(crate) fn candle() {
    let tree = Tree::new();
    let fetched = Package::new(&tree, "fetched", "candle-kernels = '=0.11.1'", "");
    let metadata: serde_json::Value = serde_json::from_str(&succeed(
        &mut fetched.cargo("metadata -q --format-version=1"),
    ))
    .unwrap();
    let candle = metadata["packages"]
        .as_array()
        .unwrap()
        .iter()
        .find(|package| package["name"] == "candle-kernels")
        .unwrap();
    let dir = Path::new(candle["manifest_path"].as_str().unwrap()).with_file_name("src");
    let mut sources: Vec<String> = fs::read_dir(&dir)
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .collect();
    sources.retain(|name| name.ends_with(".cu") && name != "mmvq_gguf.cu");
    sources.sort();
    compare(&tree, &dir, &sources);
}

pub(crate) fn small_kernels() {
    let tree = Tree::new();
    tree.write(
        "sources/common.cuh",
        "__device__ inline int position() { return blockIdx.x * blockDim.x + threadIdx.x; }\n",
    );
    let write = |index: u32| {
        let source = format!(
            "#include \"common.cuh\"\nextern \"C\" __global__ void scale_{index}(float *x) {{ x[position()] *= {index}.5f; }}\n"
        );
        tree.write(&format!("sources/scale_{index}.cu"), source);
        format!("scale_{index}.cu")
    };
    compare(
        &tree,
        &tree.path("sources"),
        &(0..200).map(write).collect::<Vec<_>>(),
    );
    let script = "cuda_build::Config::new().probe().unwrap().kernels().dir(\"../sources\").compiler(cuda_build::Compiler::Nvrtc).ptx().unwrap();";
    for (name, count) in [("nvrtc", 200), ("larger", 2000)] {
        (0..count).for_each(|index| drop(write(index)));
        let package = Package::new(&tree, name, &ours("'kernels'"), script);
        report(
            &format!("cold build of {count} with NVRTC"),
            package.build("build"),
            &[],
        );
        package.report_rerun(&[]);
    }
}
