//! What the builder's setters do to the code.

use cuda_build::Compiler;
use cuda_build::ErrorKind::{BadSetting, CompilerFailed, NotFound};

use super::{embedded, new_run, read};
use crate::support::*;

#[test]
fn macros_and_paths_reach_both_compilers_as_text() {
    let value = r#""a, 'b' $HOME `id` \"c\" \\ ; é""#;
    let check = format!(
        "#include <a.h>
        #include <b.h>
        static_assert(sizeof(TEXT) == sizeof({value}) && SUM(1, 2) == 3 && ON, \"\");"
    );
    for compiler in [Compiler::Nvcc, Compiler::Nvrtc] {
        let tree = Tree::new();
        tree.write("with, comma/a.h", "");
        tree.write("it's/b.h", "");
        let mut kernels = new_run(&tree, &[]).kernels();
        kernels
            .file(tree.write("a b#é.cu", &check))
            .includes([tree.path("with, comma"), tree.path("it's")])
            .compiler(compiler)
            .define("TEXT", value)
            .define("SUM(a,b)", "(a + b)")
            .define("ON", None);
        assert_eq!(kernels.ptx().unwrap(), [tree.path("out/a b#é.ptx")]);

        kernels.define("A B", None).out_dir("second");
        assert_refused(kernels.ptx(), BadSetting, &["identifier"]);
    }
}

#[test]
fn options_change_the_code() {
    let tree = Tree::new();
    let source = "void wait() { cudaStreamSynchronize(0); } __global__ void f() {}";
    let mut kernels = new_run(&tree, &[]).kernels();
    kernels.file(tree.write("a.cu", source));

    kernels
        .per_thread_default_stream(true)
        .compile("a")
        .unwrap();
    let symbols = succeed(clean_command("nm").arg(tree.path("out/liba.a")));
    assert_has(&symbols, &["U cudaStreamSynchronize_ptsz"]);

    let ptx = kernels.debug(true).ptx().unwrap();
    assert_has(&read(&ptx[0]), &[".target sm_80, debug"]);

    let mut nvcc = kernels.nvcc_command().unwrap();
    succeed(
        nvcc.args(["-c", "a.cu", "-o", "own.o"])
            .current_dir(tree.path("")),
    );
    assert_eq!(embedded(&tree.path("own.o")), ["80", "80"]);
}

#[test]
fn the_setters_that_cc_has_work_as_there() {
    let tree = Tree::new();
    let source = "static_assert(__cplusplus == 202002 && __GNUC__ == 11);
        __global__ void f() { int unused; }";
    let mut kernels = new_run(&tree, &[]).kernels();
    kernels.file(tree.write("a.cu", source));
    kernels.std("c++20").host_compiler("g++-11").ptx().unwrap();

    kernels.warnings_into_errors(true).out_dir("strict");
    assert_refused(
        kernels.ptx(),
        CompilerFailed,
        &["error", "never referenced"],
    );
}

#[test]
fn one_call_adds_all_directories_of_an_add_on() {
    let tree = Tree::new();
    tree.write("cutlass/include/cutlass/cutlass.h", "");
    tree.write("cutlass/tools/util/include/cutlass/util/host_tensor.h", "");
    let source = "#include <cutlass/cutlass.h>\n#include <cutlass/util/host_tensor.h>";
    let mut kernels = new_run(&tree, &[("CUDA_BUILD_CUTLASS_DIR", "@cutlass")]).kernels();
    kernels.file(tree.write("gemm.cu", source));
    assert_refused(kernels.ptx(), CompilerFailed, &[".headers([\"cutlass\"])"]);
    kernels.headers(["cutlass"]).ptx().unwrap();
}

#[test]
fn a_missing_add_on_says_how_to_get_it_and_use_it() {
    let tree = Tree::new();
    let mut kernels = new_run(&tree, &[]).kernels();
    kernels.file(tree.write("a.cu", "#include <nccl.h>"));
    let both_steps = ["nvidia-nccl", ".headers([\"nccl\"])"];
    assert_refused(kernels.ptx(), CompilerFailed, &both_steps);
    assert_refused(kernels.headers(["nccl"]).ptx(), NotFound, &["nvidia-nccl"]);
}
