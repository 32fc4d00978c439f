//! The run-time loader.

use std::hint::black_box;

use cuda_build::runtime::{Loader, load};

use crate::finding::{python, self_timed};
use crate::support::*;
use crate::{each, once, report};

cuda_build::lazy_extern! {
    from "nvrtc";
    fn nvrtcGetErrorString(status: i32) -> usize;
}

/// In a new process: prints how long `name` takes to load through us, or the listed files through the system alone.
pub(crate) fn first_load(how: &str, name: &str) {
    // SAFETY: these are NVIDIA's libraries, whose initialisers are fit to run.
    let directly = |path| std::mem::forget(unsafe { libloading::Library::new(path) }.unwrap());
    let time = if how == "ours" {
        once(|| load(name).unwrap())
    } else {
        once(|| name.split(':').for_each(directly))
    };
    println!("{}", time.as_secs_f64());
}

pub(crate) fn run() {
    let [lib_13, lib_math] =
        ["wheels-13.0", "wheels-13.0-math"].map(|name| installed(name).join("nvidia/cu13/lib"));
    for (name, root, dir, files) in [
        ("cudart", "wheels-13.0", &lib_13, "libcudart.so.13"),
        (
            "nvrtc",
            "wheels-13.0",
            &lib_13,
            "libnvrtc.so.13 libnvrtc-builtins.so.13.0",
        ),
        (
            "cublas",
            "wheels-13.0-math",
            &lib_math,
            "libcublasLt.so.13 libcublas.so.13",
        ),
    ] {
        let paths = files
            .split(' ')
            .map(|file| dir.join(file).display().to_string())
            .collect::<Vec<_>>()
            .join(":");
        let time = |how: &str, what: &str| {
            self_timed(
                clean_command(std::env::current_exe().unwrap())
                    .args(["--first-load", how, what])
                    .env("CUDA_PATH", installed(root)),
            )
        };
        let code = format!(
            "import time, cuda.pathfinder as p\nt = time.perf_counter()\np.load_nvidia_dynamic_lib('{name}')\nprint(time.perf_counter() - t)"
        );
        let pathfinder = self_timed(python(&code).env("CUDA_PATH", dir.parent().unwrap()));
        report(
            &format!("first load of {name}"),
            time("ours", name),
            &[
                ("dlopen alone", time("system", &paths)),
                ("pathfinder", pathfinder),
            ],
        );
    }
    Loader::new()
        .root(installed("wheels-13.0"))
        .install()
        .unwrap();
    for name in ["nvrtc", "nvvm"] {
        report(
            &format!("1000 repeated loads of {name}"),
            each(100, || {
                (0..1000).for_each(|_| _ = black_box(load(black_box(name)).unwrap()))
            }),
            &[],
        );
    }
    // SAFETY: the signature is that of nvrtc.h, and the function takes any value.
    let (lazy, direct) = unsafe {
        let function: unsafe extern "C" fn(i32) -> usize = load("nvrtc")
            .unwrap()
            .symbol("nvrtcGetErrorString")
            .unwrap();
        (
            each(1000, || {
                (0..1000).for_each(|_| _ = black_box(nvrtcGetErrorString(black_box(0)).unwrap()))
            }),
            each(1000, || {
                (0..1000).for_each(|_| _ = black_box(function(black_box(0))))
            }),
        )
    };
    report("1000 lazy calls", lazy, &[("direct", direct)]);
}
