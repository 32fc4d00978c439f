//! Device links against relocatable code that was built elsewhere.

use cuda_build::Toolkit;

use crate::support::package::program_calling;
use crate::support::*;

/// Flags that crates pass out of habit, and that name no device code of theirs.
const HABITUAL: [&str; 5] = [
    "-lineinfo",
    "-lcudadevrt",
    "-lcudart_static",
    "-L/usr/lib/x86_64-linux-gnu",
    "-lm",
];

/// Makes `<dir>/libvalue.a`, whose device function gives this value.
fn device_library(tree: &Tree, cuda: &Toolkit, dir: &str, value: u32) {
    let source = format!("__device__ int value() {{ return {value}; }}");
    tree.write(&format!("{dir}/value.cu"), source);
    let mut nvcc = clean_command(cuda.binary("nvcc").unwrap().path());
    nvcc.args(["-arch=sm_80", "-rdc=true", "-Xcompiler=-fPIC"]);
    nvcc.args(["-lib", "value.cu", "-o", "libvalue.a"]);
    succeed(nvcc.current_dir(tree.path(dir)));
}

#[test]
fn a_library_that_the_flags_name_is_linked_in_and_followed() {
    let source = "__device__ int value();
        __global__ void child() {}
        __global__ void f(int *p) { *p = value(); child<<<1, 1>>>(); }
        extern \"C\" int launch() { f<<<1, 1>>>(0); return 5; }";
    // The library is made, then changed, then shadowed by one in an earlier directory.
    let steps = [
        ("second", "out", 1),
        ("second", "out, too", 2),
        ("first", "it's out", 3),
    ];
    for name in ["wheels-13.0", "conda-12.9"] {
        let tree = Tree::new();
        let source = tree.write("a.cu", source);
        for (dir, out_dir, value) in steps {
            let variables = [
                ("CUDAARCHS", "80"),
                ("CUDA_BUILD_CACHE_DIR", "@cache"),
                ("OUT_DIR", &format!("@{out_dir}")),
            ];
            let cuda = tree.real(name, &variables);
            device_library(&tree, &cuda, dir, value);

            let mut kernels = cuda.kernels();
            kernels.file(&source).relocatable(true).flags(HABITUAL);
            kernels.flag(&format!("-L{}", tree.text("first")));
            kernels.flags(["-L", &tree.text("second"), "-lvalue"]);
            kernels.compile("a").unwrap();

            let printed = tree.link_and_run(&cuda, &program_calling(&["launch"]));
            assert_eq!(printed, "launch 5 0\n");
            assert_has(&progress(&cuda), &["device-linking a"]);
            let library = tree.text(&format!("{dir}/libvalue.a"));
            assert!(said(&cuda, "rerun-if-changed").contains(&library));
            // The runtime was not packed along.
            let symbols = succeed(clean_command("nm").arg(tree.path(out_dir).join("liba.a")));
            assert_has(&symbols, &["U __cudaRegisterFatBinary"]);
        }
    }
}

#[test]
fn static_cufft_with_callbacks_links() {
    let source = r#"
        extern "C" int cufftGetVersion(int *);
        extern "C" int cufftXtSetCallback(int, void **, int, void **);
        __device__ float2 load(void *data, size_t at, void *, void *) {
            return ((float2 *)data)[at];
        }
        __device__ void *callback = (void *)load;
        extern "C" int version(int *out) {
            cufftXtSetCallback(0, 0, 0, 0);
            return cufftGetVersion(out);
        }"#;
    let tree = Tree::new();
    let cuda = tree.real("conda-12.8-static", &[("CUDAARCHS", "80")]);
    let mut kernels = cuda.kernels();
    kernels.file(tree.write("a.cu", source)).relocatable(true);
    kernels.flag("-lcufft_static").compile("a").unwrap();
    cuda.link_static(["culibos"]).unwrap();
    let printed = tree.link_and_run(&cuda, &program_calling(&["version"]));
    assert_eq!(printed, "version 0 11303\n");
}
