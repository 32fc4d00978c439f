//! Device links against relocatable code that was built elsewhere.

use crate::support::package::program_calling;
use crate::support::*;

#[test]
fn a_library_that_the_flags_name_is_linked_in_and_followed() {
    let habitual = [
        "-lineinfo",
        "-lcudadevrt",
        "-lcudart_static",
        "-L/usr/lib/x86_64-linux-gnu",
        "-lm",
    ];
    for name in ["wheels-13.0", "conda-12.9"] {
        let tree = Tree::new();
        let source = tree.write(
            "a.cu",
            "__device__ int value(); __global__ void child() {}
            __global__ void f(int *p) { *p = value(); child<<<1, 1>>>(); }
            extern \"C\" int launch() { f<<<1, 1>>>(0); return 5; }",
        );
        for (dir, out, value) in [
            ("second", "out", 1),
            ("second", "out, too", 2),
            ("first", "it's out", 3),
        ] {
            let variables = [
                ("CUDAARCHS", "80"),
                ("CUDA_BUILD_CACHE_DIR", "@cache"),
                ("OUT_DIR", &format!("@{out}")),
            ];
            let cuda = tree.real(name, &variables);
            tree.write(
                &format!("{dir}/value.cu"),
                format!("__device__ int value() {{ return {value}; }}"),
            );
            let mut nvcc = clean_command(cuda.binary("nvcc").unwrap().path());
            nvcc.args([
                "-arch=sm_80",
                "-rdc=true",
                "-Xcompiler=-fPIC",
                "-lib",
                "value.cu",
                "-o",
                "libvalue.a",
            ]);
            succeed(nvcc.current_dir(tree.path(dir)));

            let own = [
                &format!("-L{}", tree.text("first")),
                "-L",
                &tree.text("second"),
                "-lvalue",
            ];
            cuda.kernels()
                .file(&source)
                .relocatable(true)
                .flags(habitual)
                .flags(own)
                .compile("a")
                .unwrap();
            assert_eq!(
                tree.link_and_run(&cuda, &program_calling(&["launch"])),
                "launch 5 0\n"
            );
            assert_has(&progress(&cuda), &["device-linking a"]);
            assert!(
                said(&cuda, "rerun-if-changed").contains(&tree.text(&format!("{dir}/libvalue.a")))
            );
            let symbols = succeed(clean_command("nm").arg(tree.path(&format!("{out}/liba.a"))));
            assert_has(&symbols, &["U __cudaRegisterFatBinary"]);
        }
    }
}

#[test]
fn static_cufft_with_callbacks_links() {
    let tree = Tree::new();
    let source = tree.write(
        "a.cu",
        "extern \"C\" { int cufftGetVersion(int *); int cufftXtSetCallback(int, void **, int, void **); }
        __device__ float2 load(void *data, size_t at, void *, void *) { return ((float2 *)data)[at]; }
        __device__ void *callback = (void *)load;
        extern \"C\" int version(int *out) { cufftXtSetCallback(0, 0, 0, 0); return cufftGetVersion(out); }",
    );
    let cuda = tree.real("conda-12.8-static", &[("CUDAARCHS", "80")]);
    cuda.kernels()
        .file(source)
        .relocatable(true)
        .flag("-lcufft_static")
        .compile("a")
        .unwrap();
    cuda.link_static(["culibos"]).unwrap();
    assert_eq!(
        tree.link_and_run(&cuda, &program_calling(&["version"])),
        "version 0 11303\n"
    );
}
