//! Discovery and the other steps of a build script, through the library and the command.

use std::process::Command;
use std::time::Duration;

use cuda_build::Config;

use crate::support::*;
use crate::{each, median, once, report};

const COMMAND: &str = env!("CARGO_BIN_EXE_cuda-build");

const PATHFINDER_LOOK_UPS: &str = "
import time, cuda.pathfinder as p
start = time.perf_counter()
p.find_nvidia_header_directory('cudart'), p.find_static_lib('cudadevrt'), p.find_bitcode_lib('device'), p.find_nvidia_binary_utility('nvcc')
print(time.perf_counter() - start)";

pub(crate) fn python(code: &str) -> Command {
    // Without the shim of a version manager, which would count against the peer.
    let real = succeed(clean_command("python3").args(["-c", "import sys; print(sys.executable)"]));
    let mut command = clean_command(real.trim());
    command
        .args(["-c", code])
        .env("PYTHONPATH", installed("pathfinder"))
        .env_remove("PYTHONDONTWRITEBYTECODE");
    command
}

/// What a process measured itself, and printed in seconds. The fastest run has the least of the machine's noise.
pub(crate) fn self_timed(command: &mut Command) -> Duration {
    (0..41)
        .map(|_| Duration::from_secs_f64(succeed(command).lines().next().unwrap().parse().unwrap()))
        .min()
        .unwrap()
}

fn whole(command: &mut Command) -> Duration {
    median(21, || once(|| succeed(command)))
}

pub(crate) fn peak_megabytes(command: &Command) -> f64 {
    succeed(&mut package::behind(
        &["/usr/bin/time", "-f", "%M"],
        command,
    ))
    .lines()
    .last()
    .unwrap()
    .parse::<f64>()
    .unwrap()
        / 1024.0
}

fn look_up(config: &Config) {
    let cuda = config.probe().unwrap();
    for found in [
        cuda.header_dir("cudart"),
        cuda.static_lib("cudadevrt"),
        cuda.libdevice(),
        cuda.binary("ptxas"),
    ] {
        found.unwrap();
    }
}

pub(crate) fn searches() {
    let tree = Tree::new();
    let installer = tree.real_installer("cuda");
    let pathfinder = self_timed(python(PATHFINDER_LOOK_UPS).env("CUDA_PATH", &installer));
    let roots = [
        ("installer", installer.clone()),
        ("conda", installed("conda-12.9")),
        ("wheels 13", installed("wheels-13.0")),
        ("wheels 12", installed("wheels-12.9")),
    ];
    for (name, root) in roots {
        let config = tree.config(&[("CUDA_PATH", root.to_str().unwrap())]);
        let peer = [("pathfinder, import excluded", pathfinder)];
        report(
            &format!("probe and four look-ups, {name}"),
            each(50, || look_up(&config)),
            if root == installer { &peer } else { &[] },
        );
    }
    for scale in [1, 10] {
        let (tree, site) = (Tree::new(), "env/lib/python3.12/site-packages");
        (0..10 * scale).for_each(|index| {
            drop(tree.installer(&format!("usr/local/cuda-{index}"), (12, index % 10)))
        });
        (0..5000 * scale)
            .for_each(|index| drop(tree.write(&format!("{site}/package_{index}.py"), "")));
        tree.link(
            &format!("{site}/nvidia"),
            installed("wheels-12.9").join("nvidia"),
        );
        let config = tree.config(&[("VIRTUAL_ENV", "@env")]);
        let what = format!(
            "full search, {} toolkits, {} packages",
            10 * scale,
            5000 * scale
        );
        report(
            &what,
            each(5, || {
                assert_eq!(config.find_toolkits().len() as u32, 10 * scale + 1)
            }),
            &[],
        );
        let prefixes = (0..10 * scale).map(|index| {
            (
                format!("CUDA_PATH_V{index}"),
                tree.path(&format!("usr/local/cuda-{index}")),
            )
        });
        let mut list = clean_command(COMMAND);
        list.arg("list")
            .env("VIRTUAL_ENV", tree.path("env"))
            .envs(prefixes);
        report(
            &format!(
                "  the same by `cuda-build list`, in {:.1} MB",
                peak_megabytes(&list)
            ),
            whole(&mut list),
            &[],
        );
    }
    if cfg!(debug_assertions) {
        return;
    }
    tree.write("p/CMakeLists.txt", "cmake_minimum_required(VERSION 3.23)\nproject(p CXX)\nstring(TIMESTAMP a %s%f)
        find_package(CUDAToolkit REQUIRED QUIET)\nstring(TIMESTAMP b %s%f)\nmath(EXPR c \"${b} - ${a}\")\nmessage(\"took ${c} us\")");
    let cmake = median(5, || {
        let _ = std::fs::remove_dir_all(tree.path("b"));
        let text = succeed(
            clean_command("cmake")
                .args(["-Sp", "-Bb"])
                .env("CUDAToolkit_ROOT", &installer)
                .current_dir(tree.path("")),
        );
        Duration::from_micros(
            text.split("took ")
                .nth(1)
                .unwrap()
                .split(' ')
                .next()
                .unwrap()
                .parse()
                .unwrap(),
        )
    });
    let pathfinder = whole(
        python("import cuda.pathfinder as p; print(p.find_static_lib('cudadevrt'))")
            .env("CUDA_PATH", &installer),
    );
    let ours = whole(
        clean_command(COMMAND)
            .args(["find", "static", "cudadevrt"])
            .env("CUDA_PATH", &installer),
    );
    report(
        "a whole `cuda-build find`",
        ours,
        &[("pathfinder", pathfinder), ("FindCUDAToolkit", cmake)],
    );
    report(
        "a whole `cuda-build doctor`",
        whole(
            clean_command(COMMAND)
                .arg("doctor")
                .env("CUDA_PATH", &installer),
        ),
        &[],
    );
}

pub(crate) fn directives() {
    let tree = Tree::new();
    let cuda = tree.real("wheels-13.0", &[]);
    report(
        "link cudart and nvrtc",
        each(10, || cuda.link(["cudart", "nvrtc"]).unwrap()),
        &[],
    );
    report(
        "link the driver, with a stub made from cuda.h",
        each(2, || cuda.link(["cuda"]).unwrap()),
        &[],
    );
    report("emit_rpath", each(2, || cuda.emit_rpath().unwrap()), &[]);
    report(
        "the NVRTC snapshot",
        each(10, || assert!(cuda.nvrtc().available)),
        &[],
    );
    let header = "#include <cuda.h>\n#include <cuda_runtime_api.h>\n#include <nvrtc.h>";
    let generate = |builder: cuda_build::bindgen::Builder| {
        builder
            .header_contents("a.h", header)
            .generate()
            .unwrap()
            .to_string()
    };
    let plain = || {
        cuda_build::bindgen::builder().clang_arg(format!("-I{}", cuda.include_dirs()[0].display()))
    };
    let ours = median(3, || {
        once(|| generate(cuda.bindgen(["cuda", "cudart", "nvrtc"]).unwrap()))
    });
    report(
        "bindings for three headers",
        ours,
        &[("bindgen alone", median(3, || once(|| generate(plain()))))],
    );
    report(
        "driver_api, all functions",
        median(3, || once(|| cuda.driver_api().generate().unwrap())),
        &[],
    );
}
