//! Programs that call real libraries link under both linkers, and run.

use cuda_build::Toolkit;

use crate::support::package::{LINKERS, program_calling};
use crate::support::*;

/// What the runtime answers with no driver, or with a driver and no GPU; on a GPU it is 0.
fn is_runtime_status(status: &str) -> bool {
    ["0", "35", "100"].contains(&status)
}

#[test]
fn the_runtime_reports_its_toolkits_version() {
    for (name, number) in [
        ("wheels-13.0", 13000),
        ("wheels-12.9", 12090),
        ("conda-12.9", 12090),
    ] {
        for linkage in ["", "dynamic"] {
            let tree = Tree::new();
            let cuda = tree.real(name, &[("CUDA_BUILD_LINK", linkage)]);
            cuda.link(["cudart", "nvrtc"]).unwrap();
            let printed = tree.link_and_run(
                &cuda,
                &program_calling(&["cudaRuntimeGetVersion", "nvrtcVersion"]),
            );
            assert_eq!(
                printed,
                format!(
                    "cudaRuntimeGetVersion 0 {number}\nnvrtcVersion 0 {}\n",
                    number / 1000
                )
            );
        }
    }
}

#[test]
fn the_cuda_11_wheels_get_the_shared_runtime_as_they_have_no_other() {
    let tree = Tree::new();
    let cuda = tree.real("wheels-11.8", &[]);
    cuda.link(["cudart"]).unwrap();
    assert_eq!(linked(&cuda), "dylib=cudart");
    let printed = tree.link_and_run(&cuda, &program_calling(&["cudaGetDeviceCount"]));
    assert!(
        is_runtime_status(printed.split(' ').nth(1).unwrap()),
        "{printed}"
    );
}

/// Links one library alone. `getter` takes the property 0 and gives the major version; the others pull in real code.
fn assert_closure_is_whole(library: &str, getter: &str, major: u32, others: &str) {
    let tree = Tree::new();
    let cuda = tree.real("conda-12.8-static", &[]);
    cuda.link_static([library]).unwrap();
    let keep = |name: &str| {
        format!("unsafe extern \"C\" {{ fn {name}(); }} std::hint::black_box({name} as *const ());")
    };
    let first = if getter.ends_with("Property") {
        "0 as _"
    } else {
        "out.as_mut_ptr()"
    };
    let source = format!(
        "unsafe extern \"C\" {{ fn {getter}(a: *mut i32, b: *mut i32) -> i32; }}
        fn main() {{ {} let mut out = [0]; print!(\"{{}} {{}}\", unsafe {{ {getter}({first}, out.as_mut_ptr()) }}, out[0]); }}",
        others.split(' ').map(keep).collect::<String>()
    );
    assert_eq!(
        tree.link_and_run(&cuda, &source),
        format!("0 {major}"),
        "{library}"
    );
    assert!(!linked(&cuda).contains("dylib"), "{}", linked(&cuda));
}

#[test]
fn static_closures_of_the_largest_libraries_are_whole() {
    assert_closure_is_whole(
        "cublas",
        "cublasGetProperty",
        12,
        "cublasCreate_v2 cublasSgemm_v2",
    );
    assert_closure_is_whole(
        "cusolver",
        "cusolverGetProperty",
        11,
        "cusolverDnSgesvd cusolverSpXcsrmetisndHost",
    );
}

#[test]
fn static_closures_of_the_other_libraries_are_whole() {
    for (library, getter, value, others) in [
        ("cublasLt", "cublasLtGetProperty", 12, "cublasLtMatmul"),
        (
            "cusparse",
            "cusparseGetProperty",
            12,
            "cusparseCreate cusparseSpMMOp_createPlan",
        ),
        ("curand", "curandGetProperty", 10, "curandGenerateNormal"),
        ("cufft", "cufftGetProperty", 11, "cufftPlan1d cufftExecC2C"),
        ("cufftw", "cufftGetProperty", 11, "fftwf_plan_dft_1d"),
        ("nvjpeg", "nvjpegGetProperty", 12, "nvjpegDecode"),
        ("nvrtc", "nvrtcVersion", 8, "nvrtcCompileProgram"),
        (
            "nvJitLink",
            "nvJitLinkVersion",
            8,
            "__nvJitLinkComplete_12_8",
        ),
        (
            "nvptxcompiler",
            "nvPTXCompilerGetVersion",
            8,
            "nvPTXCompilerCompile",
        ),
        ("cufile", "cuFileGetVersion", 1130, "cuFileRead"),
        (
            "cufile_rdma",
            "cuFileGetVersion",
            1130,
            "rdma_buffer_reg rdma_open_device_target",
        ),
        ("cupti", "cuptiGetVersion", 26, "cuptiActivityEnable"),
    ] {
        assert_closure_is_whole(library, getter, value, others);
    }
}

#[test]
fn the_static_demangler_and_profiler_host_work() {
    let tree = Tree::new();
    let cuda = tree.real("conda-12.8-static", &[]);
    cuda.link_static(["cufilt", "nvperf_host"]).unwrap();
    let source = r#"
        use std::ffi::{CStr, c_char};
        unsafe extern "C" {
            fn __cu_demangle(name: *const c_char, buffer: usize, length: usize, status: &mut i32) -> *const c_char;
            fn NVPW_InitializeHost(parameters: &mut [usize; 2]) -> i32;
        }
        fn main() { unsafe {
            print!("{:?} {}", CStr::from_ptr(__cu_demangle(c"_Z1fi".as_ptr(), 0, 0, &mut 0)), NVPW_InitializeHost(&mut [16, 0]));
        } }"#;
    assert_eq!(tree.link_and_run(&cuda, source), "\"f(int)\" 0");
}

#[test]
fn every_static_npp_library_links() {
    let tree = Tree::new();
    let cuda = tree.real("conda-12.8-static", &[]);
    cuda.link_static(cuda_build::catalog::static_libs().filter(|name| name.starts_with("npp")))
        .unwrap();
    let functions = [
        "iAdd_8u_C1RSfs",
        "iRGBToGray_8u_C3C1R",
        "iCopy_8u_C1R",
        "iFilterBox_8u_C1R",
        "iResize_8u_C1R",
        "iErode_8u_C1R",
        "iMean_8u_C1R",
        "iThreshold_8u_C1R",
        "sAdd_32f",
    ];
    let keep = |name| {
        format!(
            "unsafe extern \"C\" {{ fn npp{name}_Ctx(); }} std::hint::black_box(npp{name}_Ctx as *const ());"
        )
    };
    let source = format!(
        "unsafe extern \"C\" {{ fn nppGetLibVersion() -> *const i32; }} fn main() {{ {} print!(\"{{}}\", unsafe {{ *nppGetLibVersion() }}); }}",
        functions.map(keep).concat()
    );
    assert_eq!(tree.link_and_run(&cuda, &source), "12");
}

#[test]
fn any_sequence_of_calls_links() {
    type Call = fn(&Toolkit) -> cuda_build::Result<()>;
    let calls: [Call; 3] = [
        |cuda| cuda.link(["cudart"]),
        |cuda| cuda.link_static(["curand"]),
        |cuda| cuda.link_whole_archive(["culibos"]),
    ];
    for order in [[0, 1, 2, 0], [2, 1, 0, 2]] {
        let tree = Tree::new();
        let cuda = tree.real("conda-12.8-static", &[]);
        order.iter().for_each(|&index| calls[index](&cuda).unwrap());
        let printed = tree.link_and_run(
            &cuda,
            &program_calling(&["curandGetVersion", "cudaRuntimeGetVersion"]),
        );
        assert_eq!(
            printed,
            "curandGetVersion 0 10309\ncudaRuntimeGetVersion 0 12080\n"
        );
    }
}

#[test]
fn a_whole_archive_keeps_what_nothing_calls() {
    let tree = Tree::new();
    let cuda = tree.real("conda-12.9", &[]);
    cuda.link_whole_archive(["cudart"]).unwrap();
    succeed(
        tree.rustc("rustc", &cuda, "fn main() {}")
            .arg("-Clink-dead-code"),
    );
    assert_has(
        &succeed(clean_command("nm").arg(tree.path("program"))),
        &[" cudaMalloc\n"],
    );
}

#[test]
fn shared_libraries_bring_what_they_need() {
    let tree = Tree::new();
    let cuda = tree.real("wheels-13.0-math", &[]);
    cuda.link(["cublas", "nccl", "cudart"]).unwrap();
    let printed = tree.link_and_run(
        &cuda,
        &program_calling(&["ncclGetVersion", "cudaGetDeviceCount", "cublasCreate_v2"]),
    );
    let words: Vec<&str> = printed.split_whitespace().collect();
    assert!(
        words[2] == "22809" && is_runtime_status(words[4]),
        "{printed}"
    );
}

#[test]
fn nvtx_links_under_its_old_name() {
    let tree = Tree::new();
    let cuda = tree.real("wheels-13.0", &[]);
    cuda.link(["nvToolsExt"]).unwrap();
    assert_eq!(
        tree.link_and_run(&cuda, &program_calling(&["nvtxRangePop"])),
        "nvtxRangePop -2 0\n"
    );
}

#[test]
fn a_run_path_lets_the_program_start_by_itself() {
    let tree = Tree::new();
    let cuda = tree.real("wheels-12.9", &[]);
    cuda.link_dynamic(["cudart", "nvrtc"]).unwrap();
    cuda.emit_rpath().unwrap();
    succeed(&mut tree.rustc(
        "rustc",
        &cuda,
        &program_calling(&["cudaRuntimeGetVersion", "nvrtcVersion"]),
    ));
    std::fs::remove_dir_all(tree.path("out")).unwrap();
    assert_has(
        &succeed(&mut clean_command(tree.path("program"))),
        &["cudaRuntimeGetVersion 0 12090"],
    );
}

#[test]
fn the_driver_links_without_one_and_the_program_gets_the_real_one() {
    for name in ["wheels-13.0", "wheels-11.8", "conda-12.9"] {
        let tree = Tree::new();
        let cuda = tree.real(name, &[]);
        cuda.link(["cuda"]).unwrap();
        let staged = said(&cuda, "rustc-link-search")[0].replace("native=", "");
        for linker in LINKERS {
            let source = program_calling(&[
                "cuDriverGetVersion",
                "cuMemGetInfo_v2",
                "cuStreamQuery_ptsz",
            ]);
            succeed(tree.rustc("rustc", &cuda, &source).arg(linker));
            let path = format!("{staged}:{}", driver_dir().display());
            let printed = succeed(clean_command(tree.path("program")).env("LD_LIBRARY_PATH", path));
            assert_has(
                &printed,
                &["cuDriverGetVersion 0 12020", "cuMemGetInfo_v2 3 "],
            );
        }
    }
}

#[test]
fn the_stub_for_wheels_has_every_function_of_nvidias() {
    let exports = |name: &str| {
        let tree = Tree::new();
        let cuda = tree.real(name, &[]);
        cuda.link(["cuda"]).unwrap();
        let stub = said(&cuda, "rustc-link-search")[0].replace("native=", "") + "/libcuda.a";
        succeed(clean_command("nm").args(["-D", "--defined-only", "-j", &stub]))
    };
    let (ours, nvidias) = (exports("wheels-12.9"), exports("conda-12.9"));
    let missing: Vec<&str> = nvidias
        .lines()
        .filter(|name| !name.starts_with("cudbg") && !ours.lines().any(|own| own == *name))
        .collect();
    assert_eq!(missing, [""; 0]);
}

#[test]
fn the_driver_links_without_a_toolkit() {
    let (tree, driver) = (Tree::new(), driver_dir());
    assert_refused(
        tree.config(&[]).link_driver(),
        cuda_build::ErrorKind::NotFound,
        &["driver is not installed"],
    );
    tree.config(&[("LD_LIBRARY_PATH", driver.to_str().unwrap())])
        .link_driver()
        .unwrap();
    let staged = std::fs::read_dir(tree.path("out/cuda-build"))
        .unwrap()
        .flatten()
        .map(|entry| entry.path());
    let mut rustc = clean_command("rustc");
    rustc
        .args(staged.map(|dir| format!("-L{}", dir.display())))
        .args(["-ldylib=cuda", "--edition=2024", "-o"]);
    succeed(
        rustc
            .arg(tree.path("program"))
            .arg(tree.write("a.rs", program_calling(&["cuDriverGetVersion"]))),
    );
    assert_has(
        &succeed(clean_command(tree.path("program")).env("LD_LIBRARY_PATH", driver)),
        &["0 12020"],
    );
}

#[test]
fn nvml_links_against_its_stub_and_asks_for_the_real_one() {
    let tree = Tree::new();
    let cuda = tree.real("conda-12.9", &[]);
    cuda.link(["nvml"]).unwrap();
    succeed(&mut tree.rustc("rustc", &cuda, &program_calling(&["nvmlInit_v2"])));
    assert_has(
        &succeed(clean_command("readelf").arg("-d").arg(tree.path("program"))),
        &["[libnvidia-ml.so.1]"],
    );
}
