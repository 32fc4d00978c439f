//! Static libraries of kernels, and their device link.

use cuda_build::Cudart;
use cuda_build::ErrorKind::{CompilerFailed, Incompatible};

use super::{new_run, read};
use crate::support::package::program_calling;
use crate::support::*;

/// Two files, of which one calls device code in the other. The host function `launch` gives 5.
fn calls_across_files(tree: &Tree) {
    let caller = "__device__ int twice(int);
        __global__ void use(int *p) { *p = twice(*p); }
        extern \"C\" int launch() { use<<<1, 1>>>(0); return 5; }";
    tree.write(
        "k/twice.cu",
        "__device__ int twice(int x) { return 2 * x; }",
    );
    tree.write("k/deep/use.cu", caller);
}

#[test]
fn device_code_calls_across_files_and_lto_inlines_it() {
    let host_code = "#include <string>
        extern \"C\" int launch();
        extern \"C\" int length() { return std::string(8 * launch(), 'x').size(); }";
    for (name, lto) in [
        ("conda-12.9", false),
        ("conda-12.9", true),
        ("wheels-13.0", true),
    ] {
        let tree = Tree::new();
        calls_across_files(&tree);
        tree.write("k/moe_broken.cu", "broken");
        let cuda = tree.real(name, &[("CUDAARCHS", "80")]);
        let mut kernels = cuda.kernels();
        kernels.dir(tree.path("k")).exclude("moe_*.cu");
        kernels.file(tree.write("host.cpp", host_code));
        kernels.flags(["--cudart", "none"]).cudart(Cudart::Shared);
        kernels.relocatable(true).lto(lto).compile("calls").unwrap();

        let printed = tree.link_and_run(&cuda, &program_calling(&["length"]));
        assert_eq!(printed, "length 40 0\n");
        let program = tree.path("program");
        let symbols = succeed(cuobjdump().arg("--dump-elf-symbols").arg(&program));
        assert_has(&symbols, &["_Z3usePi"]);
        assert_eq!(symbols.contains("_Z5twicei"), !lto, "{symbols}");
        // `80` promises PTX, for later GPUs.
        let ptx = succeed(
            cuobjdump()
                .args(["--all-fatbin", "--dump-ptx"])
                .arg(&program),
        );
        assert_has(&ptx, &[".target sm_80", ".entry _Z3usePi"]);
        assert_has(
            &read(tree.path("out/cuda-build/usage.txt")),
            &["sm_80     libcalls.a: _Z3usePi"],
        );
    }
}

#[test]
fn a_call_across_files_asks_for_relocatable_code() {
    let tree = Tree::new();
    calls_across_files(&tree);
    let cuda = new_run(&tree, &[]);
    let refused = cuda.kernels().dir(tree.path("k")).compile("calls");
    let report = ["Unresolved extern function", "relocatable(true)"];
    assert_refused(refused, CompilerFailed, &report);
    assert_eq!(linked(&cuda), "");
}

#[test]
fn a_failed_device_link_shows_its_errors_and_no_figures() {
    let tree = Tree::new();
    calls_across_files(&tree);
    let mut kernels = new_run(&tree, &[]).kernels();
    kernels.dir(tree.path("k")).relocatable(true);
    kernels.for_files("twice.cu", |k| k.archs([90]));
    let report = kernels.compile("calls").unwrap_err().to_string();
    assert_has(&report, &["_Z5twicei", "all architectures of its callers"]);
    assert!(!report.contains("nvlink info"), "{report}");
}

#[test]
fn flags_from_variables_still_give_a_library_that_links() {
    let relocatable = ("NVCC_APPEND_FLAGS", "-rdc=true");
    let host_lto = ("CXX", "g++ -flto");
    for variables in [&[relocatable][..], &[relocatable, host_lto]] {
        let tree = Tree::new();
        calls_across_files(&tree);
        let cuda = new_run(&tree, variables);
        cuda.kernels().dir(tree.path("k")).compile("calls").unwrap();
        assert_eq!(
            tree.link_and_run(&cuda, &program_calling(&["launch"])),
            "launch 5 0\n"
        );
    }

    let tree = Tree::new();
    let source = "__global__ void f() {} extern \"C\" int launch() { f<<<1, 1>>>(); return 5; }";
    let cuda = new_run(&tree, &[host_lto]);
    cuda.kernels()
        .file(tree.write("a.cu", source))
        .compile("a")
        .unwrap();
    assert_eq!(
        tree.link_and_run(&cuda, &program_calling(&["launch"])),
        "launch 5 0\n"
    );
}

#[test]
fn an_object_from_elsewhere_joins_the_device_link_and_is_followed() {
    let tree = Tree::new();
    tree.write(
        "a.cu",
        "__device__ int value(); __global__ void f(int *p) { *p = value(); }",
    );
    for number in [1, 2] {
        let cuda = new_run(&tree, &[]);
        let mut kernels = cuda.kernels();
        kernels.relocatable(true);
        let source = format!(
            "__device__ int value() {{ return 0; }}
            extern \"C\" int number() {{ return {number}; }}"
        );
        tree.write("own.cu", source);
        let mut nvcc = kernels.nvcc_command().unwrap();
        succeed(nvcc.args(["-c", "own.cu"]).current_dir(tree.path("")));

        kernels.file(tree.path("a.cu")).object(tree.path("own.o"));
        kernels.compile("a").unwrap();
        let printed = tree.link_and_run(&cuda, &program_calling(&["number"]));
        assert_eq!(printed, format!("number {number} 0\n"));
        assert!(said(&cuda, "rerun-if-changed").contains(&tree.text("own.o")));
    }
}

#[test]
fn too_much_device_code_is_refused_before_the_link() {
    let tree = Tree::new();
    // Such a section has a size, and takes no room in the file.
    tree.write(
        "large.s",
        ".section .nv_fatbin, \"a\", @nobits\n.skip 1 << 30\n",
    );
    let cuda = new_run(&tree, &[]);
    let mut kernels = cuda.kernels();
    for object in ["one.o", "two.o"] {
        succeed(
            clean_command("as")
                .args(["large.s", "-o", object])
                .current_dir(tree.path("")),
        );
    }
    kernels.object(tree.path("one.o")).compile("fits").unwrap();
    let refused = kernels.object(tree.path("two.o")).compile("large");
    assert_refused(
        refused,
        Incompatible,
        &["2048 MiB of device code", "CUDAARCHS"],
    );
}

#[test]
fn the_archiver_is_the_one_that_a_variable_names() {
    let tree = Tree::new();
    let log = tree.text("archiver.log");
    let archiver = tree.script("my ar", &format!("echo \"$@\" >> '{log}'; exec ar \"$@\""));
    let source = tree.write("k.cu", "__global__ void k() {}");
    let compile = |variable: &str, value: &str| {
        let variables = [(variable, value), ("ARFLAGS", "--target=elf64-x86-64")];
        let mut kernels = tree.real("wheels-13.0", &variables).kernels();
        kernels.file(&source).archs([80]).compile("k")
    };
    compile("HOST_AR", archiver.to_str().unwrap()).unwrap();
    assert_has(
        &std::fs::read_to_string(&log).unwrap(),
        &["--target=elf64-x86-64 cqD"],
    );
    let index = succeed(clean_command("nm").arg("-s").arg(tree.path("out/libk.a")));
    assert_has(&index, &["Archive index", "_Z1kv in "]);
    let failed = compile("AR", "no-such-ar");
    assert_refused(
        failed,
        cuda_build::ErrorKind::CompilerFailed,
        &["no-such-ar", "in AR"],
    );
}
