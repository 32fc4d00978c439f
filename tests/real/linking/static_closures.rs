//! Each static library links alone, with no more than what the catalogue says it needs.

use cuda_build::{ErrorKind, Toolkit};

use crate::support::package::program_calling;
use crate::support::*;

const CUDA_12: &str = "conda-12.8-static";
const CUDA_13: &str = "conda-13.1-static";

/// A library, and functions that show its closure to be whole.
struct Case {
    library: &'static str,
    /// Writes a number, which needs no GPU. One that ends in `Property` is asked for the major
    /// version.
    getter: &'static str,
    /// They are not called, but pull in real code.
    others: &'static [&'static str],
}

const fn case(
    library: &'static str,
    getter: &'static str,
    others: &'static [&'static str],
) -> Case {
    Case {
        library,
        getter,
        others,
    }
}

const CUBLAS: Case = case(
    "cublas",
    "cublasGetProperty",
    &["cublasCreate_v2", "cublasSgemm_v2"],
);
const CUBLAS_LT: Case = case("cublasLt", "cublasLtGetProperty", &["cublasLtMatmul"]);
const CUSOLVER: Case = case(
    "cusolver",
    "cusolverGetProperty",
    &["cusolverDnSgesvd", "cusolverSpXcsrmetisndHost"],
);
const CUSPARSE: Case = case(
    "cusparse",
    "cusparseGetProperty",
    &["cusparseCreate", "cusparseSpMMOp_createPlan"],
);
const CURAND: Case = case("curand", "curandGetProperty", &["curandGenerateNormal"]);
const CUFFT: Case = case(
    "cufft",
    "cufftGetProperty",
    &["cufftPlan1d", "cufftExecC2C"],
);
const CUFFTW: Case = case("cufftw", "cufftGetProperty", &["fftwf_plan_dft_1d"]);
const NVJPEG: Case = case("nvjpeg", "nvjpegGetProperty", &["nvjpegDecode"]);
const NVRTC: Case = case("nvrtc", "nvrtcVersion", &["nvrtcCompileProgram"]);
const NVJITLINK: Case = case(
    "nvJitLink",
    "nvJitLinkVersion",
    &["__nvJitLinkComplete_12_8"],
);
const PTX_COMPILER: Case = case(
    "nvptxcompiler",
    "nvPTXCompilerGetVersion",
    &["nvPTXCompilerCompile"],
);
const CUFILE: Case = case("cufile", "cuFileGetVersion", &["cuFileRead"]);
const CUFILE_RDMA: Case = case(
    "cufile_rdma",
    "cuFileGetVersion",
    &["rdma_buffer_reg", "rdma_open_device_target"],
);
const CUPTI: Case = case("cupti", "cuptiGetVersion", &["cuptiActivityEnable"]);

/// Statements that make a program need these functions.
fn uses_of(functions: &[&str]) -> String {
    let mut statements = String::new();
    for name in functions {
        statements += &format!("unsafe extern \"C\" {{ fn {name}(); }}\n");
        statements += &format!("std::hint::black_box({name} as *const ());\n");
    }
    statements
}

/// conda's CUDA 13 has culibos apart from the libraries that need it.
fn toolkit(tree: &Tree, name: &str) -> Toolkit {
    if name != CUDA_13 {
        return tree.real(name, &[]);
    }
    let culibos = installed("culibos-13.1").join("nvidia/cu13/lib");
    tree.real(
        name,
        &[("CUDA_BUILD_CULIBOS_DIR", culibos.to_str().unwrap())],
    )
}

fn assert_links_alone(toolkit_name: &str, case: &Case, expected: u32) {
    let tree = Tree::new();
    let cuda = toolkit(&tree, toolkit_name);
    cuda.link_static([case.library]).unwrap();
    let (getter, uses) = (case.getter, uses_of(case.others));
    let first = if getter.ends_with("Property") {
        "std::ptr::null_mut()"
    } else {
        "&raw mut number"
    };
    let source = format!(
        r#"unsafe extern "C" {{ fn {getter}(first: *mut i32, second: *mut i32) -> i32; }}
        fn main() {{
            {uses}
            let mut number = 0;
            let status = unsafe {{ {getter}({first}, &raw mut number) }};
            print!("{{status}} {{number}}");
        }}"#
    );
    let printed = tree.link_and_run(&cuda, &source);
    assert_eq!(printed, format!("0 {expected}"), "{}", case.library);
    assert!(!linked(&cuda).contains("dylib"), "{}", linked(&cuda));
}

#[test]
fn the_largest_libraries_of_cuda_12() {
    assert_links_alone(CUDA_12, &CUBLAS, 12);
    assert_links_alone(CUDA_12, &CUSOLVER, 11);
}

#[test]
fn the_other_libraries_of_cuda_12() {
    for (case, expected) in [
        (CUBLAS_LT, 12),
        (CUSPARSE, 12),
        (CURAND, 10),
        (CUFFT, 11),
        (CUFFTW, 11),
        (NVJPEG, 12),
        (NVRTC, 8),
        (NVJITLINK, 8),
        (PTX_COMPILER, 8),
        (CUFILE, 1130),
        (CUFILE_RDMA, 1130),
        (CUPTI, 26),
    ] {
        assert_links_alone(CUDA_12, &case, expected);
    }
}

#[test]
fn the_libraries_of_cuda_13() {
    assert_links_alone(CUDA_13, &CURAND, 10);
    assert_links_alone(CUDA_13, &CUFFT, 12);
    assert_links_alone(CUDA_13, &CUFFTW, 12);
    assert_links_alone("wheels-13.0", &PTX_COMPILER, 0);
}

#[test]
fn a_missing_culibos_is_reported_for_a_library_that_calls_it() {
    let tree = Tree::new();
    let cuda = tree.real(CUDA_13, &[]);
    assert_refused(
        cuda.link_static(["curand"]),
        ErrorKind::NotFound,
        &["curand needs culibos"],
    );
    assert_eq!(linked(&cuda), "");
}

#[test]
fn the_demangler_and_the_profiler_host_work() {
    let tree = Tree::new();
    let cuda = tree.real(CUDA_12, &[]);
    cuda.link_static(["cufilt", "nvperf_host"]).unwrap();
    let source = r#"
        use std::ffi::{CStr, c_char};
        unsafe extern "C" {
            fn __cu_demangle(
                name: *const c_char, buffer: usize, length: usize, status: &mut i32,
            ) -> *const c_char;
            fn NVPW_InitializeHost(parameters: &mut [usize; 2]) -> i32;
        }
        fn main() {
            let name = unsafe { CStr::from_ptr(__cu_demangle(c"_Z1fi".as_ptr(), 0, 0, &mut 0)) };
            let status = unsafe { NVPW_InitializeHost(&mut [16, 0]) };
            print!("{name:?} {status}");
        }"#;
    assert_eq!(tree.link_and_run(&cuda, source), "\"f(int)\" 0");
}

/// That of CUDA 13 does without culibos.
#[test]
fn every_npp_library_links() {
    let uses = uses_of(&[
        "nppiAdd_8u_C1RSfs_Ctx",
        "nppiRGBToGray_8u_C3C1R_Ctx",
        "nppiCopy_8u_C1R_Ctx",
        "nppiFilterBox_8u_C1R_Ctx",
        "nppiResize_8u_C1R_Ctx",
        "nppiErode_8u_C1R_Ctx",
        "nppiMean_8u_C1R_Ctx",
        "nppiThreshold_8u_C1R_Ctx",
        "nppsAdd_32f_Ctx",
    ]);
    let source = format!(
        r#"unsafe extern "C" {{ fn nppGetLibVersion() -> *const i32; }}
        fn main() {{
            {uses}
            print!("{{}}", unsafe {{ *nppGetLibVersion() }});
        }}"#
    );
    for (name, major) in [(CUDA_12, "12"), (CUDA_13, "13")] {
        let tree = Tree::new();
        let cuda = tree.real(name, &[]);
        let names = cuda_build::catalog::static_libs().filter(|name| name.starts_with("npp"));
        cuda.link_static(names).unwrap();
        assert_eq!(tree.link_and_run(&cuda, &source), major);
    }
}

#[test]
fn any_sequence_of_calls_links() {
    type Call = fn(&Toolkit) -> cuda_build::Result<()>;
    let runtime: Call = |cuda| cuda.link(["cudart"]);
    let curand: Call = |cuda| cuda.link_static(["curand"]);
    let culibos: Call = |cuda| cuda.link_whole_archive(["culibos"]);
    for calls in [
        [runtime, curand, culibos, runtime],
        [culibos, curand, runtime, culibos],
    ] {
        let tree = Tree::new();
        let cuda = tree.real(CUDA_12, &[]);
        for call in calls {
            call(&cuda).unwrap();
        }
        let source = program_calling(&["curandGetVersion", "cudaRuntimeGetVersion"]);
        assert_eq!(
            tree.link_and_run(&cuda, &source),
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
    let symbols = succeed(clean_command("nm").arg(tree.path("program")));
    assert_has(&symbols, &[" cudaMalloc\n"]);
}

#[test]
fn static_where_possible_takes_what_the_wheels_have() {
    let tree = Tree::new();
    let cuda = tree.real("wheels-13.0", &[]);
    cuda.link_static_where_possible(["cudart", "nvrtc", "nvptxcompiler"])
        .unwrap();
    assert_eq!(
        linked(&cuda),
        "cudart_static dylib=nvrtc nvptxcompiler_static stdc++"
    );
    let printed = tree.link_and_run(&cuda, &program_calling(&["nvrtcVersion"]));
    assert_eq!(printed, "nvrtcVersion 0 13\n");
}
