//! What the kernel builder makes, checked with cuobjdump.

use std::fs;
use std::path::Path;

use cuda_build::ErrorKind::{BadSetting, CompilerFailed, Incompatible, NotFound};
use cuda_build::{Compiler, Cudart, Kernels};

use crate::support::package::program_calling;
use crate::support::*;

const FILL: &str = "extern \"C\" __global__ void fill(int *out) { *out = 7; }";

/// The architectures of the native code and of the PTX in a file.
fn embedded(file: &Path) -> [String; 2] {
    ["--list-elf", "--list-ptx"].map(|option| {
        let listing = succeed(cuobjdump().arg(option).arg(file));
        let mut archs: Vec<&str> = listing
            .split(".sm_")
            .skip(1)
            .filter_map(|rest| rest.split('.').next())
            .collect();
        archs.sort();
        archs.dedup();
        archs.join(" ")
    })
}

fn archs_of(kernels: &Kernels) -> String {
    kernels
        .resolved_archs()
        .unwrap()
        .iter()
        .map(ToString::to_string)
        .collect::<Vec<_>>()
        .join(";")
}

#[test]
fn every_output_holds_the_architectures_that_were_asked_for() {
    for name in ["wheels-13.0", "conda-12.9"] {
        let tree = Tree::new();
        let mut kernels = tree
            .real(name, &[("CUDAARCHS", "90a-real, 8.0+PTX")])
            .kernels();
        kernels.file(tree.write("fill.cu", FILL));
        assert_eq!(kernels.fatbin().unwrap(), [tree.path("out/fill.fatbin")]);
        assert_eq!(embedded(&tree.path("out/fill.fatbin")), ["80 90a", "80"]);
        kernels.compile("fill").unwrap();
        assert_eq!(embedded(&tree.path("out/libfill.a")), ["80 90a", "80"]);
        assert_has(
            &fs::read_to_string(&kernels.ptx().unwrap()[0]).unwrap(),
            &[".target sm_80", ".entry fill"],
        );
        assert_refused(kernels.cubin(), BadSetting, &["80, 90a", "fatbin"]);
        assert_eq!(
            embedded(&kernels.archs(["89"]).cubin().unwrap()[0])[0],
            "89"
        );
    }
}

#[test]
fn lto_ir_from_both_compilers_links_at_run_time() {
    let program = r#"
        use std::{ffi::*, ptr::null_mut};
        unsafe extern "C" {
            fn nvJitLinkCreate(handle: *mut *mut c_void, count: u32, options: *const *const c_char) -> i32;
            fn nvJitLinkAddFile(handle: *mut c_void, kind: i32, path: *const c_char) -> i32;
            fn nvJitLinkComplete(handle: *mut c_void) -> i32;
        }
        fn main() { unsafe {
            let (mut handle, lto_ir) = (null_mut(), 3);
            nvJitLinkCreate(&mut handle, 2, [c"-lto".as_ptr(), c"-arch=sm_80".as_ptr()].as_ptr());
            print!("{} {}", nvJitLinkAddFile(handle, lto_ir, c"FILE".as_ptr()), nvJitLinkComplete(handle));
        } }"#;
    for compiler in [Compiler::Nvcc, Compiler::Nvrtc] {
        let tree = Tree::new();
        let cuda = tree.real("wheels-13.0", &[("CUDAARCHS", "80")]);
        let files = cuda
            .kernels()
            .file(tree.write("fill.cu", FILL))
            .compiler(compiler)
            .lto_ir()
            .unwrap();
        cuda.link(["nvJitLink"]).unwrap();
        assert_eq!(
            tree.link_and_run(&cuda, &program.replace("FILE", files[0].to_str().unwrap())),
            "0 0"
        );
    }
}

#[test]
fn device_code_calls_across_files_and_lto_inlines_it() {
    for (name, lto) in [
        ("conda-12.9", false),
        ("conda-12.9", true),
        ("wheels-13.0", true),
    ] {
        let tree = Tree::new();
        tree.write(
            "k/twice.cu",
            "__device__ int twice(int x) { return 2 * x; }",
        );
        tree.write("k/deep/use.cu", "__device__ int twice(int); __global__ void use(int *p) { *p = twice(*p); } void go() { use<<<1, 1>>>(0); }");
        tree.write("k/moe_broken.cu", "broken");
        let host = tree.write(
            "host.cpp",
            "#include <string>\nvoid go(); extern \"C\" int launch() { go(); return std::string(40, 'x').size(); }",
        );
        let cuda = tree.real(name, &[("CUDAARCHS", "80")]);
        let mut kernels = cuda.kernels();
        kernels
            .dir(tree.path("k"))
            .exclude("moe_*.cu")
            .file(host)
            .flags(["--cudart", "none"]);
        assert_refused(
            kernels.compile("calls"),
            CompilerFailed,
            &["Unresolved extern function", "relocatable(true)"],
        );
        assert_eq!(linked(&cuda), "");
        kernels
            .relocatable(true)
            .lto(lto)
            .cudart(Cudart::Shared)
            .compile("calls")
            .unwrap();
        assert_eq!(
            tree.link_and_run(&cuda, &program_calling(&["launch"])),
            "launch 40 0\n"
        );
        let symbols = succeed(
            cuobjdump()
                .arg("--dump-elf-symbols")
                .arg(tree.path("program")),
        );
        assert_eq!(
            (symbols.contains("_Z3usePi"), symbols.contains("_Z5twicei")),
            (true, !lto),
            "{symbols}"
        );
    }
}

#[test]
fn the_module_embeds_each_output_under_its_name() {
    let tree = Tree::new();
    let cuda = tree.real("wheels-13.0", &[("CUDAARCHS", "80")]);
    let mut kernels = cuda.kernels();
    kernels
        .files([tree.write("2d-fill.cu", FILL), tree.write("type.cu", FILL)])
        .compiler(Compiler::Nvrtc);
    kernels.module("ptx.rs").ptx().unwrap();
    kernels.module("cubin.rs").cubin().unwrap();
    let source = r#"mod ptx { include!("out/ptx.rs"); } mod cubin { include!("out/cubin.rs"); }
        fn main() { print!("{} {:?} {}", ptx::_2D_FILL.contains(".entry fill"), &cubin::TYPE[1..4], cubin::TYPE.as_ptr() as usize % 16); }"#;
    assert_eq!(tree.link_and_run(&cuda, source), "true [69, 76, 70] 0");
    assert_refused(
        kernels.file(tree.write("other/Type.cu", FILL)).ptx(),
        BadSetting,
        &["would both become"],
    );
}

#[test]
fn macros_and_paths_reach_both_compilers_as_text() {
    let value = r#""a, 'b' $HOME `id` \"c\" \\ ; é""#;
    for compiler in [Compiler::Nvcc, Compiler::Nvrtc] {
        let tree = Tree::new();
        tree.write("with, comma/a.h", "");
        tree.write("it's/b.h", "");
        let check = format!(
            "#include <a.h>\n#include <b.h>\nstatic_assert(sizeof(TEXT) == sizeof({value}) && SUM(1, 2) == 3 && ON, \"\");"
        );
        let mut kernels = tree.real("wheels-13.0", &[("CUDAARCHS", "80")]).kernels();
        kernels
            .file(tree.write("a b#é.cu", check))
            .include(tree.path("with, comma"))
            .include(tree.path("it's"))
            .compiler(compiler);
        kernels
            .define("TEXT", value)
            .define("SUM(a,b)", "(a + b)")
            .define("ON", None);
        assert_eq!(kernels.ptx().unwrap(), [tree.path("out/a b#é.ptx")]);
        assert_refused(
            kernels.define("A B", None).ptx(),
            BadSetting,
            &["identifier"],
        );
    }
}

#[test]
fn bad_requests_are_refused_before_anything_is_compiled() {
    let tree = Tree::new();
    let cuda = tree.real("wheels-13.0", &[]);
    let mut kernels = cuda.kernels();
    assert_refused(kernels.fatbin(), BadSetting, &["no kernel sources"]);
    assert_refused(
        kernels.clone().file("nowhere.cu").fatbin(),
        NotFound,
        &["nowhere.cu"],
    );
    assert_refused(
        kernels.clone().file(tree.write("$(id).cu", "")).fatbin(),
        BadSetting,
        &["`$`"],
    );
    kernels.file(tree.write("fill.cu", FILL));
    for name in ["cuda", "cudart", "libcudart.a", "a b", "a\ncargo:x=y"] {
        assert_refused(kernels.compile(name), BadSetting, &["cannot be named"]);
    }
    assert_refused(kernels.ptx(), BadSetting, &["CUDAARCHS"]);
    assert_refused(
        kernels.archs(["70"]).ptx(),
        Incompatible,
        &["75, 80, 86", "CUDA 12.9"],
    );
    assert_refused(
        kernels.archs(["75"]).min_arch(80).ptx(),
        Incompatible,
        &["sm_80 or later"],
    );
    assert_eq!(linked(&cuda), "");
}

#[test]
fn architectures_come_from_the_first_source_that_has_any() {
    let tree = Tree::new();
    let with = |variables: &[(&str, &str)]| tree.real("wheels-13.0", variables).kernels();
    assert_eq!(
        archs_of(&with(&[])),
        "75-real;80-real;90-real;100-real;110-real;120"
    );
    assert_eq!(
        archs_of(with(&[]).min_arch(86)),
        "86-real;90-real;100-real;110-real;120"
    );
    assert_eq!(archs_of(with(&[]).default_archs([70, 80])), "80");
    assert_eq!(
        archs_of(with(&[("CUDA_COMPUTE_CAP", "8.9")]).default_archs([80])),
        "89"
    );
    assert_eq!(
        archs_of(&with(&[("CUDA_COMPUTE_CAP", "89"), ("CUDAARCHS", "100f")])),
        "100f"
    );
    assert_eq!(archs_of(with(&[("CUDAARCHS", "89")]).archs(["90"])), "90");
    assert_refused(
        with(&[("CUDAARCHS", "native")]).resolved_archs(),
        NotFound,
        &["local GPU"],
    );
}

#[test]
fn a_crates_own_flags_give_the_code_that_nvcc_alone_would() {
    let tree = Tree::new();
    let (cuda, source) = (
        tree.real("wheels-13.0", &[("CUDAARCHS", "75")]),
        tree.write("fill.cu", FILL),
    );
    for flags in [
        "-arch=sm_86",
        "--gpu-architecture compute_80",
        "-arch compute_80 -code sm_80",
        "-gencode arch=compute_80,code=sm_80 --generate-code=arch=compute_90a,code=[sm_90a,compute_90a]",
        "-arch=sm_89 -gencode=arch=compute_80,code=\"sm_80,compute_80\"",
    ] {
        let mut nvcc = clean_command(cuda.binary("nvcc").unwrap().path());
        succeed(
            nvcc.args(flags.split(' '))
                .arg("--fatbin")
                .arg(&source)
                .arg("-o")
                .arg(tree.path("alone.fatbin")),
        );
        let ours = cuda
            .kernels()
            .file(&source)
            .flags(flags.split(' '))
            .fatbin()
            .unwrap();
        assert_eq!(
            embedded(&ours[0]),
            embedded(&tree.path("alone.fatbin")),
            "{flags}"
        );
    }
    let with = |flags: &[&str]| cuda.kernels().file(&source).flags(flags).clone();
    for compiler in [Compiler::Nvcc, Compiler::Nvrtc] {
        let ptx = with(&["-gencode", "arch=compute_86,code=sm_86"])
            .compiler(compiler)
            .ptx()
            .unwrap();
        assert_has(&fs::read_to_string(&ptx[0]).unwrap(), &[".target sm_86"]);
    }
    for (name, flags) in [("rdc", &["-rdc", "true"][..]), ("dc", &["-dc"])] {
        with(flags).compile(name).unwrap();
        assert_has(&progress(&cuda), &[&format!("device-linking {name}")]);
    }
    assert_refused(with(&["-rdc=maybe"]).ptx(), CompilerFailed, &["maybe"]);
    assert_eq!(archs_of(with(&["-arch=sm_80"]).archs([90])), "80;90");
    assert_refused(
        with(&["-arch=sm_70"]).ptx(),
        Incompatible,
        &["CUDA 12.9", "flags"],
    );
    let unspellable = with(&["-gencode=arch=compute_80,code=sm_86"]);
    assert_eq!(embedded(&unspellable.fatbin().unwrap()[0])[0], "75 86");
    assert_refused(
        unspellable.ptx(),
        CompilerFailed,
        &["name the architecture in CUDAARCHS"],
    );
}

#[test]
fn local_gpus_are_asked_of_the_driver() {
    let tree = Tree::new();
    tree.mock_driver("driver", &[86, 130]);
    in_own_process("two GPUs", &[], || {
        let cuda = tree.real("wheels-13.0", &[("LD_LIBRARY_PATH", "@driver")]);
        assert_eq!(cuda.local_gpus(), [86, 130]);
        assert_eq!(
            archs_of(cuda.kernels().default_archs([80])),
            "86;121-virtual"
        );
        assert_has(
            &said(&cuda, "warning").concat(),
            &["sm_130", "PTX of sm_121"],
        );
    });
}

#[test]
fn nvrtc_steps_in_where_there_is_no_nvcc() {
    for name in ["wheels-12.9", "wheels-11.8"] {
        let tree = Tree::new();
        let mut kernels = tree
            .real(name, &[("CUDAARCHS", "80"), ("PATH", "")])
            .kernels();
        kernels.file(tree.write(
            "half.cu",
            "#include <cuda_fp16.h>\nextern \"C\" __global__ void f(__half *p) { *p = __hadd(*p, *p); }",
        ));
        kernels.flags([
            "-O3",
            "--expt-relaxed-constexpr",
            "-Xcompiler",
            "-Wall",
            "-std=c++17",
        ]);
        assert_has(
            &fs::read_to_string(&kernels.ptx().unwrap()[0]).unwrap(),
            &["add.f16"],
        );
        assert_eq!(embedded(&kernels.cubin().unwrap()[0])[0], "80");
        assert_refused(kernels.compile("half"), NotFound, &["nvcc"]);
        assert_refused(
            kernels
                .file(tree.write("b.cu", "#include <stdint.h>"))
                .ptx(),
            CompilerFailed,
            &["no host headers"],
        );
    }
}

#[test]
fn failures_show_the_compilers_words_and_then_the_cause() {
    let tree = Tree::new();
    let cuda = tree.real("conda-12.9", &[("CUDAARCHS", "80")]);
    let compile = |source: &str| cuda.kernels().file(tree.write("a.cu", source)).ptx();
    assert_refused(
        compile("__global__ void f() { nothing(); }"),
        CompilerFailed,
        &["a.cu(1): error", "\"nothing\" is undefined"],
    );
    assert_refused(
        compile("#include <curand.h>"),
        CompilerFailed,
        &["conda install -c conda-forge libcurand-dev"],
    );
    let as_in_glibc = "extern \"C\" double sinpi(double) noexcept(true);";
    assert_refused(
        compile(as_in_glibc),
        CompilerFailed,
        &["glibc 2.41", "CUDA 13"],
    );
    compile("__global__ void f() { int unused; }").unwrap();
    assert_has(&said(&cuda, "warning").concat(), &["never referenced"]);

    tree.script("killed", "kill -9 $$");
    let cuda = tree.real(
        "conda-12.9",
        &[("CUDAARCHS", "80"), ("CUDA_BUILD_WRAPPER", "@killed")],
    );
    assert_refused(
        cuda.kernels().file(tree.write("a.cu", "")).ptx(),
        CompilerFailed,
        &["memory", "CUDA_BUILD_JOBS=1"],
    );
}

#[test]
fn no_header_comes_from_another_toolkit() {
    let tree = Tree::new();
    let other = installed("wheels-13.0-math").join("nvidia/cu13/include");
    let cuda = tree.real(
        "conda-12.9",
        &[("CUDAARCHS", "80"), ("CPATH", other.to_str().unwrap())],
    );
    let mut kernels = cuda.kernels();
    kernels
        .file(
            tree.write(
                "a.cu",
                "#include <cuda.h>\nstatic_assert(CUDA_VERSION == 12090 && CUDART_VERSION == 12090, \"\");",
            ),
        )
        .ptx()
        .unwrap();
    tree.write("a.cu", "#include <curand.h>");
    assert_refused(kernels.ptx(), CompilerFailed, &["libcurand-dev"]);
    kernels.flags(["-Xcompiler", &format!("-idirafter{}", other.display())]);
    assert_refused(
        kernels.ptx(),
        Incompatible,
        &["curand.h, which is not part of CUDA 12.9"],
    );
}

#[test]
fn options_change_the_code() {
    let tree = Tree::new();
    let mut kernels = tree.real("wheels-13.0", &[("CUDAARCHS", "80")]).kernels();
    kernels.file(tree.write(
        "a.cu",
        "void wait() { cudaStreamSynchronize(0); } __global__ void f() {}",
    ));
    kernels
        .per_thread_default_stream(true)
        .compile("a")
        .unwrap();
    assert_has(
        &succeed(clean_command("nm").arg(tree.path("out/liba.a"))),
        &["U cudaStreamSynchronize_ptsz"],
    );
    assert_has(
        &fs::read_to_string(&kernels.debug(true).ptx().unwrap()[0]).unwrap(),
        &[".target sm_80, debug"],
    );
    succeed(
        kernels
            .nvcc_command()
            .unwrap()
            .arg("-c")
            .arg(tree.path("a.cu"))
            .arg("-o")
            .arg(tree.path("own.o")),
    );
    assert_eq!(embedded(&tree.path("own.o")), ["80", "80"]);
}

#[test]
fn cmake_builds_with_the_same_toolkit() {
    for (name, number) in [("wheels-13.0", "13000"), ("conda-12.9", "12090")] {
        let tree = Tree::new();
        tree.write("p/main.cu", "#include <cstdio>\n__global__ void f() {}\nint main() { int v; cudaRuntimeGetVersion(&v); printf(\"%d\", v); }");
        tree.write(
            "p/CMakeLists.txt",
            "cmake_minimum_required(VERSION 3.18)\nproject(p CXX CUDA)\nfind_package(CUDAToolkit REQUIRED)
            add_executable(p main.cu)\ntarget_link_libraries(p CUDA::cudart_static)",
        );
        let defines = tree
            .real(name, &[("CUDAARCHS", "86")])
            .cmake_defines()
            .unwrap();
        let defines = defines
            .iter()
            .map(|(name, value)| format!("-D{name}={value}"));
        succeed(
            clean_command("cmake")
                .args(["-Sp", "-Bb"])
                .args(defines)
                .current_dir(tree.path("")),
        );
        succeed(clean_command("cmake").arg("--build").arg(tree.path("b")));
        assert_eq!(succeed(&mut clean_command(tree.path("b/p"))), number);
        assert_eq!(embedded(&tree.path("b/p"))[0], "86");
    }
}

#[test]
fn a_host_compiler_in_nvccs_own_variables_draws_no_warning() {
    for variables in [
        &[("NVCC_PREPEND_FLAGS", " -ccbin=g++-11")][..],
        &[("NVCC_APPEND_FLAGS", "--compiler-bindir /usr/bin/g++-11")],
        &[
            ("NVCC_PREPEND_FLAGS", "-ccbin=g++-12 -DKEPT"),
            ("NVCC_CCBIN", "g++-11"),
        ],
    ] {
        let tree = Tree::new();
        let cuda = tree.real("conda-12.9", &[variables, &[("CUDAARCHS", "80")]].concat());
        let is_kept = i32::from(variables.len() > 1);
        let source = format!("#if __GNUC__ != 11 || defined(KEPT) != {is_kept}\n#error\n#endif");
        cuda.kernels()
            .file(tree.write("a.cu", source))
            .ptx()
            .unwrap();
        assert_eq!(said(&cuda, "warning"), [""; 0]);
    }
}

#[test]
fn a_host_compiler_on_the_command_line_is_the_one_that_is_checked_and_watched() {
    let line = format!(
        "{} -ccbin=g++-11",
        installed("conda-12.9").join("bin/nvcc").display()
    );
    for (variables, flags) in [
        (&[("NVCC", line.as_str())][..], &[][..]),
        (&[], &["-ccbin", "g++-11"]),
    ] {
        let tree = Tree::new();
        let cuda = tree.real(
            "conda-12.9",
            &[variables, &[("CUDAARCHS", "80"), ("NVCC_CCBIN", "g++-12")]].concat(),
        );
        cuda.kernels()
            .file(tree.write("a.cu", "#if __GNUC__ != 11\n#error\n#endif"))
            .flags(flags)
            .ptx()
            .unwrap();
        assert_eq!(said(&cuda, "warning"), [""; 0]);
        assert!(
            said(&cuda, "rerun-if-changed")
                .iter()
                .any(|path| path.ends_with("/g++-11"))
        );
    }
}
