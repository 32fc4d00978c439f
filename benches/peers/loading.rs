//! The run-time loader.

use std::hint::black_box;
use std::path::{Path, PathBuf};
use std::process::Command;

use cuda_build::runtime::{Loader, load};

use crate::finding::python;
use crate::support::*;
use crate::timing::{once, per_call, report, self_timed, sizes};

cuda_build::lazy_extern! {
    from "nvrtc";
    fn nvrtcGetErrorString(status: i32) -> usize;
}

/// Makes this program load one library by its name, and print how long that took.
const LOAD_BY_NAME: &str = "--load-by-name";
/// The same with a list of files, which go straight to the system's loader.
const LOAD_FILES: &str = "--load-files";

/// Does the work of a process that [`first_load`] started, and tells whether this is one.
pub(crate) fn serve(arguments: &[String]) -> bool {
    let time = match arguments {
        [option, name] if option == LOAD_BY_NAME => once(|| load(name).unwrap()),
        [option, files @ ..] if option == LOAD_FILES => once(|| {
            for file in files {
                // SAFETY: these are NVIDIA's libraries, whose initialisers are fit to run.
                std::mem::forget(unsafe { libloading::Library::new(file) }.unwrap());
            }
        }),
        _ => return false,
    };
    println!("{}", time.as_secs_f64());
    true
}

fn this_program(option: &str) -> Command {
    let mut command = clean_command(std::env::current_exe().unwrap());
    command.arg(option);
    command
}

fn first_load(name: &str, toolkit: &str, files: &[&str]) {
    let root = installed(toolkit).join("nvidia/cu13");
    let files = files.iter().map(|file| root.join("lib").join(file));
    let code = format!(
        "import time\n\
         from cuda import pathfinder\n\
         start = time.perf_counter()\n\
         pathfinder.load_nvidia_dynamic_lib('{name}')\n\
         print(time.perf_counter() - start)"
    );
    let time = |command: &mut Command| self_timed(command.env("CUDA_PATH", &root));
    let peers = [
        ("dlopen alone", time(this_program(LOAD_FILES).args(files))),
        ("pathfinder", time(&mut python(&code))),
    ];
    let ours = time(this_program(LOAD_BY_NAME).arg(name));
    report(&format!("first load of {name}"), ours, &peers);
}

/// With no toolkit named, the library is in the last directory of the loader's path.
fn first_load_from_path(dir_count: usize) {
    let tree = Tree::new();
    let mut dirs: Vec<PathBuf> = Vec::new();
    for index in 0..dir_count {
        tree.write(&format!("{index}/notes.txt"), "");
        dirs.push(tree.path(&index.to_string()));
    }
    dirs.push(installed("wheels-13.0").join("nvidia/cu13/lib"));
    let path = std::env::join_paths(dirs).unwrap();
    let time = |option: &str, what: &str| {
        self_timed(this_program(option).arg(what).env("LD_LIBRARY_PATH", &path))
    };
    report(
        &format!("first load of cudart, behind {dir_count} directories"),
        time(LOAD_BY_NAME, "cudart"),
        &[("dlopen alone", time(LOAD_FILES, "libcudart.so.13"))],
    );
}

/// One call is shorter than a `Duration` can tell, so these lines are for a thousand.
fn thousand_calls<T>(work: impl Fn() -> T) -> std::time::Duration {
    per_call(100, || {
        for _ in 0..1000 {
            black_box(work());
        }
    })
}

fn later_calls(root: &Path) {
    Loader::new().root(root).install().unwrap();
    let repeated = thousand_calls(|| load(black_box("nvrtc")).unwrap());
    report("1000 repeated loads", repeated, &[]);

    let nvrtc = load("nvrtc").unwrap();
    // SAFETY: the signature is that of nvrtc.h, and the function takes any value.
    let (lazy, direct) = unsafe {
        let pointer: unsafe extern "C" fn(i32) -> usize =
            nvrtc.symbol("nvrtcGetErrorString").unwrap();
        (
            thousand_calls(|| nvrtcGetErrorString(black_box(0)).unwrap()),
            thousand_calls(|| pointer(black_box(0))),
        )
    };
    report("1000 lazy calls", lazy, &[("through a pointer", direct)]);
}

pub(crate) fn run() {
    first_load("cudart", "wheels-13.0", &["libcudart.so.13"]);
    let nvrtc = ["libnvrtc.so.13", "libnvrtc-builtins.so.13.0"];
    first_load("nvrtc", "wheels-13.0", &nvrtc);
    let cublas = ["libcublasLt.so.13", "libcublas.so.13"];
    first_load("cublas", "wheels-13.0-math", &cublas);
    for dir_count in sizes(10) {
        first_load_from_path(dir_count);
    }
    later_calls(&installed("wheels-13.0"));
}
