//! Loading real libraries. A process loads each only once, so every case has its own.

use std::ffi::{CStr, c_char, c_void};
use std::path::{Path, PathBuf};
use std::ptr::{null, null_mut};

use cuda_build::ErrorKind::{
    BadSetting, Incompatible, InsufficientMetadata, NotAvailable, NotFound, UnknownName,
};
use cuda_build::runtime::{self, Loader, load};
use cuda_build::{FoundVia, Version};

use crate::support::*;

type Outcome = Result<(), Box<dyn std::error::Error>>;

fn succeeded(status: i32, call: &str) -> Outcome {
    if status == 0 {
        Ok(())
    } else {
        Err(format!("{call} returned {status}").into())
    }
}

cuda_build::checked! {
    from "nvrtc";
    check succeeded => Outcome;
    fn nvrtcCreateProgram(program: *mut *mut c_void, source: *const c_char, name: *const c_char, count: i32, texts: usize, names: usize) -> i32;
    fn compile(program: *mut c_void, count: i32, options: usize) -> i32 = "nvrtcCompileProgram";
}

cuda_build::checked! {
    check succeeded => Outcome;
    fn abs(number: i32) -> i32;
}

cuda_build::lazy_extern! {
    from "cuda";
    fn cuDriverGetVersion(version: *mut i32) -> i32;
    fn cuNothing();
}

/// What the checked function and its twin make of a source.
fn compiled(source: &CStr) -> (Outcome, i32) {
    let mut programs = [null_mut(); 2];
    // SAFETY: the declarations are those of nvrtc.h, and the source outlives both programs.
    unsafe {
        programs.iter_mut().for_each(|program| {
            nvrtcCreateProgram(program, source.as_ptr(), null(), 0, 0, 0).unwrap()
        });
        (
            compile(programs[0], 0, 0),
            compile::unchecked(programs[1], 0, 0).unwrap(),
        )
    }
}

fn lib_13() -> PathBuf {
    installed("wheels-13.0").join("nvidia/cu13/lib")
}

fn lib_12(wheel: &str) -> PathBuf {
    installed("wheels-12.9").join(format!("nvidia/{wheel}/lib"))
}

fn list(dirs: &[PathBuf]) -> PathBuf {
    std::env::join_paths(dirs).unwrap().into()
}

#[test]
fn nvrtc_compiles_and_agrees_with_its_build_time_snapshot() {
    for (name, lto_ir, nvvm) in [
        ("wheels-11.8", false, true),
        ("wheels-12.9", true, true),
        ("conda-12.9", true, true),
        ("wheels-13.0", true, false),
    ] {
        in_own_process(name, &[("CUDA_PATH", &installed(name))], || {
            let (tree, loaded) = (Tree::new(), runtime::nvrtc());
            let cuda = tree.real(name, &[]);
            assert_eq!(loaded, cuda.nvrtc());
            assert_eq!(
                (loaded.lto_ir, loaded.nvvm, loaded.version.as_ref()),
                (lto_ir, nvvm, Some(cuda.version()))
            );
            assert!(loaded.available && loaded.ptx && loaded.cubin && loaded.name_expressions);
            cuda.emit_nvrtc_cfgs();
            assert_eq!(
                said(&cuda, "rustc-cfg").contains(&"nvrtc_lto_ir".to_owned()),
                lto_ir
            );
            assert!(matches!(compiled(c"__global__ void f() {}"), (Ok(()), 0)));
            let (checked, status) = compiled(c"broken");
            assert_eq!(
                (checked.unwrap_err().to_string().as_str(), status),
                ("compile returned 6", 6)
            );
        });
    }
}

#[test]
fn linked_functions_are_checked_too() {
    // SAFETY: the declaration is that of stdlib.h.
    let (zero, other, unchecked) = unsafe { (abs(0), abs(-2), abs::unchecked(-2)) };
    assert_eq!(
        (
            zero.is_ok(),
            other.unwrap_err().to_string().as_str(),
            unchecked
        ),
        (true, "abs returned 2", 2)
    );
}

#[test]
fn without_cuda_every_answer_has_a_reason() {
    in_own_process("off", &[("CUDA_BUILD_DISABLE", "1".as_ref())], || {
        assert!(
            !runtime::has_cuda()
                && !runtime::has_cuda_gpu()
                && !runtime::per_thread_stream_supported()
        );
        assert_refused(runtime::driver_version(), NotFound, &["CUDA_BUILD_DISABLE"]);
        let nvrtc = runtime::nvrtc();
        assert!(!nvrtc.available && !nvrtc.ptx && nvrtc.diagnostic.is_some());
        assert_refused(load("cudrt"), UnknownName, &["`cudart`"]);
        assert_refused(load("cudadevrt"), NotAvailable, &["shared cudadevrt"]);
        assert_refused(Loader::new().install(), BadSetting, &["in use already"]);
    });
}

#[test]
fn the_real_driver_answers_and_a_stub_before_it_is_passed_over() {
    let tree = Tree::new();
    let stubs = installed("conda-12.9").join("targets/x86_64-linux/lib/stubs");
    tree.write(
        "libs/libcuda.so.1",
        std::fs::read(stubs.join("libcuda.so")).unwrap(),
    );
    let path = list(&[tree.path("libs"), driver_dir()]);
    in_own_process("535", &[("LD_LIBRARY_PATH", &path)], || {
        let mut version = 0;
        // SAFETY: the declaration is that of cuda.h, and the other function is never found.
        let (status, missing) = unsafe { (cuDriverGetVersion(&raw mut version), cuNothing()) };
        assert_eq!(
            (status.unwrap(), version, runtime::driver_version().unwrap()),
            (0, 12020, Version::new(12, 2, 0))
        );
        assert_refused(missing, NotFound, &["does not export cuNothing"]);
        assert!(
            runtime::has_cuda()
                && runtime::per_thread_stream_supported()
                && !runtime::has_cuda_gpu()
        );
        assert_has(
            &runtime::usable_gpus().unwrap_err().to_string(),
            &["cuInit returned"],
        );
        assert!(
            !std::fs::read_to_string("/proc/self/maps")
                .unwrap()
                .contains("libs/libcuda")
        );
    });
}

#[test]
fn gpus_are_listed_with_their_capabilities() {
    let tree = Tree::new();
    tree.mock_driver("driver", &[89, 75]);
    in_own_process("mock", &[("LD_LIBRARY_PATH", &tree.path("driver"))], || {
        let gpus: Vec<_> = runtime::usable_gpus()
            .unwrap()
            .iter()
            .map(|gpu| (gpu.ordinal, gpu.name.as_str(), gpu.capability))
            .collect();
        assert_eq!(
            (gpus, runtime::has_cuda_gpu()),
            (vec![(0, "Mock", 89), (1, "Mock", 75)], true)
        );
    });
}

#[test]
fn dependencies_load_first_and_threads_share_one_answer() {
    in_own_process("cublas", &[("CUDA_HOME", &installed("conda-11.8"))], || {
        let threads = [(); 8].map(|()| std::thread::spawn(|| load("CUSOLVER").unwrap()));
        let [first, others @ ..] = threads.map(|thread| thread.join().unwrap());
        assert!(others.iter().all(|other| std::ptr::eq(*other, first)));
        assert_eq!(
            (first.name(), first.found_via()),
            ("cusolver", &FoundVia::Variable("CUDA_HOME".to_owned()))
        );
        let dependency = load("cublasLt").unwrap();
        assert!(
            dependency.path().starts_with(installed("conda-11.8"))
                && !dependency.was_already_loaded()
        );
    });
    in_own_process(
        "add-on",
        &[("CUDA_HOME", &installed("wheels-13.0-math"))],
        || {
            assert!(load("nccl").unwrap().address("ncclGetVersion").is_ok());
            assert_refused(load("cufft"), NotFound, &["CUDA_HOME"]);
        },
    );
}

#[test]
fn the_greatest_version_wins_unless_something_narrows_it() {
    let all = [lib_12("cuda_nvrtc"), lib_12("cuda_runtime"), lib_13()];
    let (plain, with_driver) = (list(&all), list(&[&all[..], &[driver_dir()]].concat()));
    let assert_loads = |case, path: &Path, loader: Loader, expected: PathBuf| {
        in_own_process(case, &[("LD_LIBRARY_PATH", path)], || {
            loader.install().unwrap();
            assert_eq!(load("nvrtc").unwrap().path().parent().unwrap(), expected);
        });
    };
    assert_loads("greatest", &plain, Loader::new(), lib_13());
    assert_loads(
        "range",
        &plain,
        Loader::new().version("12"),
        lib_12("cuda_nvrtc"),
    );
    assert_loads(
        "root",
        &plain,
        Loader::new().root(installed("wheels-12.9")),
        lib_12("cuda_nvrtc"),
    );
    assert_loads(
        "file",
        &plain,
        Loader::new().library("NVRTC", lib_12("cuda_nvrtc").join("libnvrtc.so.12")),
        lib_12("cuda_nvrtc"),
    );
    assert_loads(
        "old driver",
        &with_driver,
        Loader::new(),
        lib_12("cuda_nvrtc"),
    );
}

#[test]
fn a_pin_that_cannot_be_met_is_an_error() {
    let tree = Tree::new();
    tree.write(
        "bare/libcudart.so.12",
        std::fs::read(lib_12("cuda_runtime").join("libcudart.so.12")).unwrap(),
    );
    for (case, loader, path, kind, piece) in [
        (
            "range",
            Loader::new().version("12"),
            lib_13(),
            Incompatible,
            "outside the program's range",
        ),
        (
            "root",
            Loader::new().root(installed("cuobjdump")),
            lib_13(),
            NotFound,
            "that the program set",
        ),
        (
            "file",
            Loader::new().library("cudart", "/nowhere.so"),
            lib_13(),
            NotFound,
            "/nowhere.so",
        ),
        (
            "minor",
            Loader::new().version(">=12.4"),
            tree.path("bare"),
            InsufficientMetadata,
            ">=12.4",
        ),
        (
            "driver",
            Loader::new(),
            list(&[lib_13(), driver_dir()]),
            Incompatible,
            "needs driver 580",
        ),
    ] {
        in_own_process(case, &[("LD_LIBRARY_PATH", &path)], || {
            loader.install().unwrap();
            assert_refused(load("cudart"), kind, &[piece]);
        });
    }
}

#[test]
fn a_copy_in_the_process_is_reused_and_the_rest_must_belong_with_it() {
    let preloaded = lib_12("cuda_runtime").join("libcudart.so.12");
    in_own_process(
        "preloaded",
        &[("LD_PRELOAD", &preloaded), ("LD_LIBRARY_PATH", &lib_13())],
        || {
            let cudart = load("cudart").unwrap();
            assert_eq!(
                (
                    cudart.path(),
                    cudart.was_already_loaded(),
                    cudart.found_via()
                ),
                (&*preloaded, true, &FoundVia::Process)
            );
            assert_refused(
                load("nvvm"),
                Incompatible,
                &["does not belong with", "CUDA 12.9"],
            );
        },
    );
    in_own_process(
        "nvJitLink",
        &[("CUDA_PATH", &installed("wheels-old-nvjitlink"))],
        || {
            load("nvrtc").unwrap();
            assert_refused(load("nvJitLink"), Incompatible, &["older than NVRTC"]);
        },
    );
}

#[test]
fn neither_a_stub_nor_the_current_directory_is_loaded() {
    let tree = Tree::new();
    let stub = installed("conda-12.9").join("targets/x86_64-linux/lib/stubs/libnvrtc.so");
    tree.write("libs/libnvrtc.so.12", std::fs::read(stub).unwrap());
    in_own_process(
        "stub",
        &[(
            "LD_LIBRARY_PATH",
            &list(&[tree.path("libs"), ".".into(), "".into()]),
        )],
        || {
            std::env::set_current_dir(lib_13()).unwrap();
            assert_refused(load("nvrtc"), NotFound, &["is a stub"]);
        },
    );
}
