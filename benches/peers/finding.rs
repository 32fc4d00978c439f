//! Finding a toolkit and its parts, through the library and the command.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use cuda_build::Config;

use crate::COMMAND;
use crate::support::*;
use crate::timing::{median, peak_megabytes, per_call, report, self_timed, sizes, whole_process};

const PATHFINDER_LOOK_UPS: &str = "
import time
from cuda import pathfinder
start = time.perf_counter()
pathfinder.find_nvidia_header_directory('cudart')
pathfinder.find_static_lib('cudadevrt')
pathfinder.find_bitcode_lib('device')
pathfinder.find_nvidia_binary_utility('nvcc')
print(time.perf_counter() - start)";

const TIMED_CMAKE_PROJECT: &str = r#"
cmake_minimum_required(VERSION 3.23)
project(timed CXX)
string(TIMESTAMP start %s%f)
find_package(CUDAToolkit REQUIRED QUIET)
string(TIMESTAMP end %s%f)
math(EXPR microseconds "${end} - ${start}")
file(WRITE microseconds ${microseconds})"#;

const PACKAGES_FOR_EACH_TOOLKIT: usize = 500;

/// Python with cuda-pathfinder.
pub(crate) fn python(code: &str) -> Command {
    // The shim of a version manager would count against the peer.
    let mut shim = clean_command("python3");
    let program = succeed(shim.args(["-c", "import sys; print(sys.executable)"]));
    let mut command = clean_command(program.trim());
    command
        .args(["-c", code])
        .env("PYTHONPATH", installed("pathfinder"))
        .env_remove("PYTHONDONTWRITEBYTECODE");
    command
}

fn probe_and_look_up(config: &Config) {
    let cuda = config.probe().unwrap();
    cuda.header_dir("cudart").unwrap();
    cuda.static_lib("cudadevrt").unwrap();
    cuda.libdevice().unwrap();
    cuda.binary("ptxas").unwrap();
}

/// A machine with toolkits in `usr/local`, and a large virtual environment with wheels in `env`.
fn crowded_machine(toolkits: usize) -> Tree {
    let tree = Tree::new();
    for index in 0..toolkits {
        let minor = (index % 10).try_into().unwrap();
        tree.installer(&format!("usr/local/cuda-{index}"), (12, minor));
    }
    let site = "env/lib/python3.12/site-packages";
    for index in 0..toolkits * PACKAGES_FOR_EACH_TOOLKIT {
        tree.write(&format!("{site}/package_{index}.py"), "");
    }
    let wheels = installed("wheels-12.9").join("nvidia");
    tree.link(&format!("{site}/nvidia"), wheels);
    tree
}

fn describe_machine(toolkits: usize) -> String {
    let packages = toolkits * PACKAGES_FOR_EACH_TOOLKIT;
    format!("{toolkits} toolkits and {packages} packages")
}

pub(crate) fn library() {
    let tree = Tree::new();
    let time = |root: &Path| {
        let config = tree.config(&[("CUDA_PATH", root.to_str().unwrap())]);
        per_call(50, || probe_and_look_up(&config))
    };
    let installer = tree.real_installer("cuda");
    let pathfinder = self_timed(python(PATHFINDER_LOOK_UPS).env("CUDA_PATH", &installer));
    let peers = [("pathfinder, after its import", pathfinder)];
    let what = "a probe and four look-ups";
    report(&format!("{what}, installer"), time(&installer), &peers);
    for name in ["conda-12.9", "wheels-13.0", "wheels-12.9"] {
        report(&format!("{what}, {name}"), time(&installed(name)), &[]);
    }

    for toolkits in sizes(10) {
        let machine = crowded_machine(toolkits);
        let config = machine.config(&[("VIRTUAL_ENV", "@env")]);
        assert_eq!(config.find_toolkits().len(), toolkits + 1);
        let what = format!("a full search, {}", describe_machine(toolkits));
        report(&what, per_call(5, || config.find_toolkits()), &[]);
    }
}

fn cmake_search(tree: &Tree, toolkit: &Path) -> Duration {
    tree.write("project/CMakeLists.txt", TIMED_CMAKE_PROJECT);
    let mut cmake = clean_command("cmake");
    cmake
        .args(["--fresh", "-S", "project", "-B", "build"])
        .env("CUDAToolkit_ROOT", toolkit)
        .current_dir(tree.path(""));
    median(5, || {
        succeed(&mut cmake);
        let written = std::fs::read_to_string(tree.path("project/microseconds")).unwrap();
        Duration::from_micros(written.parse().unwrap())
    })
}

pub(crate) fn command() {
    let tree = Tree::new();
    let installer = tree.real_installer("cuda");
    let time = |command: &mut Command| whole_process(command.env("CUDA_PATH", &installer));

    let code = "from cuda import pathfinder; print(pathfinder.find_static_lib('cudadevrt'))";
    let peers = [
        ("pathfinder", time(&mut python(code))),
        ("FindCUDAToolkit", cmake_search(&tree, &installer)),
    ];
    let find = time(clean_command(COMMAND).args(["find", "static", "cudadevrt"]));
    report("cuda-build find", find, &peers);
    let doctor = time(clean_command(COMMAND).arg("doctor"));
    report("cuda-build doctor", doctor, &[]);

    for toolkits in sizes(10) {
        let machine = crowded_machine(toolkits);
        let mut list = clean_command(COMMAND);
        list.arg("list").env("VIRTUAL_ENV", machine.path("env"));
        for index in 0..toolkits {
            let root = machine.path(&format!("usr/local/cuda-{index}"));
            list.env(format!("CUDA_PATH_V{index}"), root);
        }
        let (size, memory) = (describe_machine(toolkits), peak_megabytes(&list));
        let what = format!("cuda-build list, {size}, in {memory:.1} MB");
        report(&what, whole_process(&mut list), &[]);
    }
}
