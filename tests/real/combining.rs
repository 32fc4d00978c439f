//! Programs that are made of several `-sys` crates.

use crate::support::package::{LINKERS, assert_does_nothing, in_own_mounts, target_dir};
use crate::support::*;

const VERSION_SYS: &str = r#"let cuda = cuda.probe()?; cuda.link(["cudart"])?;"#;

/// A `-sys` crate whose `launch` starts a kernel that launches another.
fn dynamic_parallelism(tree: &Tree, name: &str, more: &str) {
    let script = format!(
        "let cuda = cuda.probe()?; cuda.kernels().file(\"k.cu\").relocatable(true).compile({name:?})?; {more}"
    );
    tree.package(&format!("{name}-sys"), &script, "");
    tree.write(&format!("{name}-sys/k.cu"), format!(
        "static __global__ void child(int *out) {{ *out = 7; }} __global__ void {name}(int *out) {{ child<<<1, 1>>>(out); }}
        extern \"C\" int {name}_launch() {{
            int *out = 0, value = 0; cudaMalloc(&out, 4); {name}<<<1, 1>>>(out); cudaMemcpy(&value, out, 4, cudaMemcpyDeviceToHost); return value;
        }}"
    ));
    tree.write(
        &format!("{name}-sys/src/lib.rs"),
        format!("unsafe extern \"C\" {{ #[link_name = \"{name}_launch\"] pub safe fn launch() -> i32; }}"),
    );
}

/// Three `-sys` crates in the program `name`: two device links, static and shared libraries. It prints what the kernels
/// wrote, how many kernels registered themselves, and NVRTC's major.
fn three_crates(tree: &Tree, name: &str) {
    dynamic_parallelism(tree, "left", "");
    dynamic_parallelism(tree, "right", "cuda.link_static([\"cudart\"])?;");
    tree.package(
        "jit-sys",
        r#"cuda.probe()?.link(["nvrtc", "cudart"])?;"#,
        "",
    );
    tree.write(
        "jit-sys/src/lib.rs",
        "unsafe extern \"C\" { pub safe fn nvrtcVersion(major: &mut i32, minor: &mut i32) -> i32; }",
    );
    let dependencies = ["left", "right", "jit"]
        .map(|name| format!("{name}-sys.path = '../{name}-sys'\n"))
        .concat();
    let script = r#"cuda.probe()?.emit_rpath()?; println!("cargo:rustc-link-arg=-Wl,--wrap=__cudaRegisterFunction");
        println!("cargo:rustc-env=VERSION={}", std::env::var("DEP_JIT_SYS_CUDA_VERSION").unwrap());"#;
    tree.package(name, script, &format!("[dependencies]\n{dependencies}"));
    tree.write(&format!("{name}/src/main.rs"), r#"
        use std::ffi::*;
        unsafe extern "C" { fn __real___cudaRegisterFunction(a: usize, b: usize, c: *const c_char, d: usize, e: i32, f: usize, g: usize, h: usize, i: usize, j: usize); }
        #[unsafe(no_mangle)]
        unsafe extern "C" fn __wrap___cudaRegisterFunction(a: usize, b: usize, name: *const c_char, d: usize, e: i32, f: usize, g: usize, h: usize, i: usize, j: usize) {
            println!("registered {:?}", unsafe { CStr::from_ptr(name) });
            unsafe { __real___cudaRegisterFunction(a, b, name, d, e, f, g, h, i, j) }
        }
        fn main() {
            let mut major = 0;
            jit_sys::nvrtcVersion(&mut major, &mut 0);
            println!("toolkit {} NVRTC {major} values {} {}", env!("VERSION"), left_sys::launch(), right_sys::launch());
        }"#);
}

const REGISTERED: [&str; 2] = ["registered \"_Z4leftPi\"", "registered \"_Z5rightPi\""];

#[test]
fn two_device_links_share_a_program_that_can_be_installed_from_read_only_sources() {
    let tree = Tree::new();
    three_crates(&tree, "three");
    let toolkit = installed("wheels-13.0");
    for linker in LINKERS {
        succeed(&mut tree.cargo("three", &toolkit, &format!("rustc -- {linker}")));
        assert_has(
            &succeed(&mut clean_command(target_dir().join("debug/three"))),
            &[REGISTERED[0], REGISTERED[1], "toolkit 13.0.0 NVRTC 13"],
        );
    }
    let read_only = format!(
        "for dir in {toolkit:?} ../left-sys ../right-sys ../jit-sys; do mount --bind -o ro \"$dir\" \"$dir\"; done"
    );
    let install = tree.cargo(
        "three",
        &toolkit,
        "install --debug --path . --root ../installed",
    );
    succeed(in_own_mounts(&install, &read_only).env("CUDAARCHS", "90"));
    assert_has(
        &succeed(&mut clean_command(tree.path("installed/bin/three"))),
        &REGISTERED,
    );
}

#[test]
#[ignore = "needs a GPU"]
fn on_a_gpu_the_kernels_of_both_crates_run() {
    let tree = Tree::new();
    three_crates(&tree, "both");
    assert_has(
        &succeed(
            tree.cargo("both", installed("conda-12.9"), "run")
                .env_remove("CUDAARCHS"),
        ),
        &["values 7 7"],
    );
}

#[test]
fn debians_toolkit_works_at_its_real_paths_with_no_variable() {
    let tree = Tree::new();
    three_crates(&tree, "distribution");
    let debian = installed("debian-11.8");
    let overlay = ["usr", "etc"]
        .map(|dir| {
            format!(
                "mount -t overlay -o lowerdir={:?}:/{dir} none /{dir}",
                debian.join(dir)
            )
        })
        .join("; ");
    let printed = succeed(&mut in_own_mounts(
        &tree.cargo("distribution", "", "run"),
        &overlay,
    ));
    assert_has(
        &printed,
        &[REGISTERED[0], REGISTERED[1], "toolkit 11.8.0 NVRTC 11"],
    );
    assert_does_nothing(&mut in_own_mounts(
        &tree.cargo("distribution", "", "build"),
        &overlay,
    ));
    let doctor = succeed(&mut in_own_mounts(
        clean_command(env!("CARGO_BIN_EXE_cuda-build")).arg("doctor"),
        &overlay,
    ));
    assert_has(
        &doctor,
        &[
            "CUDA 11.8.0 at /usr\n",
            "gcc 11.",
            "cudadevrt",
            "bitcode        device",
        ],
    );
}

#[test]
fn static_nvrtc_compiles_and_each_constructor_runs_once_with_every_linker() {
    let tree = Tree::new();
    for name in ["compiler-sys", "linker-sys"] {
        tree.package(
            name,
            r#"cuda.probe()?.link_static(["nvrtc", "nvJitLink"])?;"#,
            "",
        );
        tree.write(&format!("{name}/src/lib.rs"), "");
    }
    tree.package(
        "constructed",
        "",
        "[dependencies]\ncompiler-sys.path = '../compiler-sys'\nlinker-sys.path = '../linker-sys'",
    );
    tree.write("constructed/src/main.rs", r#"
        use {compiler_sys as _, linker_sys as _, std::ffi::c_char};
        unsafe extern "C" {
            fn nvrtcCreateProgram(program: &mut usize, source: *const c_char, a: usize, b: i32, c: usize, d: usize) -> i32;
            fn nvrtcCompileProgram(program: usize, count: i32, options: usize) -> i32;
        }
        extern "C" fn greet() { print!("constructed ") }
        #[used] #[unsafe(link_section = ".ctors")] static GREET: extern "C" fn() = greet;
        fn main() { unsafe {
            let mut program = 0;
            nvrtcCreateProgram(&mut program, c"__global__ void f() {}".as_ptr(), 0, 0, 0, 0);
            print!("{}", nvrtcCompileProgram(program, 0, 0));
        } }"#);
    let mold = format!(
        "-Clink-arg=-fuse-ld=mold -Clink-arg=-B{}",
        installed("mold").join("bin").display()
    );
    for linker in [LINKERS[0], LINKERS[1], "-Clink-arg=-fuse-ld=gold", &mold] {
        succeed(&mut tree.cargo(
            "constructed",
            installed("conda-12.8-static"),
            &format!("rustc -- {linker}"),
        ));
        assert_eq!(
            succeed(&mut clean_command(target_dir().join("debug/constructed"))),
            "constructed 0",
            "{linker}"
        );
    }
}

#[test]
fn libraries_for_c_link_and_work() {
    let tree = Tree::new();
    dynamic_parallelism(&tree, "inner", "");
    tree.package(
        "outer",
        "",
        "[lib]\ncrate-type = ['cdylib', 'staticlib']\n[dependencies]\ninner-sys.path = '../inner-sys'",
    );
    tree.write(
        "outer/src/lib.rs",
        "#[unsafe(no_mangle)] extern \"C\" fn outer() -> i32 { inner_sys::launch() % 7 }",
    );
    let main = tree.write(
        "main.c",
        "int outer(void); int main(void) { return outer(); }",
    );
    let toolkit = installed("wheels-13.0");
    succeed(&mut tree.cargo("outer", &toolkit, &format!("build --target {LINUX}")));
    let built = target_dir().join(LINUX).join("debug");
    let runtime = toolkit.join("nvidia/cu13/lib/libcudart_static.a");
    for libraries in [
        vec![built.join("libouter.so")],
        vec![built.join("libouter.a"), runtime],
    ] {
        succeed(
            clean_command("gcc")
                .arg(&main)
                .args(libraries)
                .args(["-lstdc++", "-lm", "-o"])
                .arg(tree.path("program")),
        );
        succeed(&mut clean_command(tree.path("program")));
    }
}

#[test]
fn crates_that_were_built_against_different_toolkits_fail_the_link() {
    let tree = Tree::new();
    for (name, toolkit) in [("old-sys", "conda-12.9"), ("new-sys", "wheels-13.0")] {
        tree.package(
            name,
            &format!(
                "let mut cuda = cuda; cuda.root({:?}); {VERSION_SYS}",
                installed(toolkit)
            ),
            "",
        );
        tree.write(&format!("{name}/src/lib.rs"), "");
    }
    tree.package(
        "mixed",
        "",
        "[dependencies]\nold-sys.path = '../old-sys'\nnew-sys.path = '../new-sys'",
    );
    tree.write(
        "mixed/src/main.rs",
        "use {new_sys as _, old_sys as _}; fn main() {}",
    );
    for linker in LINKERS {
        assert_has(
            &fail(&mut tree.cargo("mixed", "", &format!("rustc -- {linker}"))),
            &["different CUDA toolkits; set CUDA_PATH"],
        );
    }
    succeed(&mut tree.cargo("mixed", installed("wheels-13.0"), "build"));
}

#[test]
fn shared_libraries_from_wheels_work_in_a_dependents_tests() {
    let tree = Tree::new();
    tree.package("shared-sys", VERSION_SYS, "");
    tree.write(
        "shared-sys/src/lib.rs",
        "unsafe extern \"C\" { pub safe fn cudaRuntimeGetVersion(version: &mut i32) -> i32; }",
    );
    tree.package(
        "tested",
        "",
        "[dependencies]\nshared-sys.path = '../shared-sys'",
    );
    tree.write(
        "tested/src/lib.rs",
        "#[test] fn version() { let mut v = 0; shared_sys::cudaRuntimeGetVersion(&mut v); assert_eq!(v, 13000); }",
    );
    assert_has(
        &succeed(
            tree.cargo("tested", installed("wheels-13.0"), "test --lib")
                .env("CUDA_BUILD_LINK", "dynamic"),
        ),
        &["1 passed"],
    );
}
