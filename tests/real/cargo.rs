//! Whole builds, with Cargo, of packages outside the checkout.

use std::fs;
use std::path::Path;

use crate::support::package::{LINKERS, dependency, in_own_mounts, target_dir};
use crate::support::*;

const VERSION_SYS: &str = r#"let cuda = cuda.probe()?; cuda.link(["cudart"])?;"#;

/// A copy of example-sys named `<name>-sys`, and the program `name`, which is its example.
fn example_and_program(tree: &Tree, name: &str, our_line: &str) {
    let example = Path::new(CHECKOUT).join("example-sys");
    tree.package(&format!("{name}-sys"), "", &format!("[lib]\nname = 'example_sys'\n[build-dependencies]\n{our_line}"));
    succeed(
        clean_command("cp")
            .arg("-r")
            .args(["build.rs", "wrapper.h", "src"].map(|part| example.join(part)))
            .arg(tree.path(&format!("{name}-sys"))),
    );
    tree.package(name, "", &format!("[dependencies]\n{name}-sys.path = '../{name}-sys'"));
    tree.write(&format!("{name}/src/main.rs"), fs::read(example.join("examples/tree.rs")).unwrap());
}

#[track_caller]
fn assert_does_nothing(command: &mut std::process::Command) {
    let text = succeed(command.arg("-v"));
    assert!(!text.contains("Compiling") && !text.contains("Dirty"), "{text}");
}

#[test]
fn the_main_job_works_on_each_kind_of_toolkit_with_each_linker() {
    let tree = Tree::new();
    example_and_program(&tree, "job", &dependency());
    for (toolkit, release) in
        [(installed("wheels-13.0"), "13.0"), (installed("conda-12.9"), "12.9"), (tree.real_installer("cuda"), "12.9")]
    {
        let expected = [&*format!("toolkit {release}.0\nruntime {release}\n"), "bytes of PTX"];
        assert_has(&succeed(&mut tree.cargo("job", &toolkit, "run")), &expected);
        assert_does_nothing(&mut tree.cargo("job", &toolkit, "build"));
        for linker in LINKERS {
            succeed(&mut tree.cargo("job", &toolkit, &format!("rustc -- {linker}")));
        }
    }
    let refused = fail(&mut tree.cargo("job", installed("wheels-11.8"), "build"));
    assert_has(&refused, &["this crate needs CUDA >=12.0, <14, but the toolkit is CUDA 11.8"]);
    assert!(!refused.contains("rustc-link-lib") && !refused.contains("panicked"), "{refused}");
    succeed(tree.cargo("job-sys", "", "doc --no-deps").env("DOCS_RS", "1").env("CUDA_BUILD_DISABLE", "1"));
}

#[test]
fn the_packaged_crate_does_the_job_by_path_and_by_git_url() {
    let tree = Tree::new();
    let package = ["package", "--allow-dirty", "--no-verify", "--offline", "--target-dir"];
    succeed(clean_command("cargo").args(package).arg(tree.path("t")).current_dir(CHECKOUT));
    let name = format!("cuda-build-{}", env!("CARGO_PKG_VERSION"));
    succeed(clean_command("tar").args(["xf", &format!("t/package/{name}.crate")]).current_dir(tree.path("")));
    let commit = "git init -q && git add . && git -c user.name=test -c user.email=test@example.com commit -qm package";
    succeed(clean_command("sh").args(["-c", commit]).current_dir(tree.path(&name)));
    let url = format!("file://{}", tree.text(&name).replace(' ', "%20"));
    for (program, source) in
        [("packaged", format!("path = {:?}", tree.path(&name))), ("cloned", format!("git = {url:?}"))]
    {
        example_and_program(&tree, program, &format!("cuda-build = {{ {source}, features = ['bindgen', 'kernels'] }}"));
        let mut cargo = tree.cargo(program, installed("wheels-13.0"), "run");
        assert_has(&succeed(cargo.env_remove("CARGO_NET_OFFLINE")), &["runtime 13.0"]);
    }
}

/// A `-sys` crate whose `launch` starts a kernel that launches another.
fn dynamic_parallelism(tree: &Tree, name: &str, more: &str) {
    let script =
        format!("let cuda = cuda.probe()?; cuda.kernels().file(\"k.cu\").relocatable(true).compile({name:?})?; {more}");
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
    tree.package("jit-sys", r#"cuda.probe()?.link(["nvrtc", "cudart"])?;"#, "");
    tree.write(
        "jit-sys/src/lib.rs",
        "unsafe extern \"C\" { pub safe fn nvrtcVersion(major: &mut i32, minor: &mut i32) -> i32; }",
    );
    let dependencies = ["left", "right", "jit"].map(|name| format!("{name}-sys.path = '../{name}-sys'\n")).concat();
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
    let install = tree.cargo("three", &toolkit, "install --debug --path . --root ../installed");
    succeed(in_own_mounts(&install, &read_only).env("CUDAARCHS", "90"));
    assert_has(&succeed(&mut clean_command(tree.path("installed/bin/three"))), &REGISTERED);
}

#[test]
#[ignore = "needs a GPU"]
fn on_a_gpu_the_kernels_of_both_crates_run() {
    let tree = Tree::new();
    three_crates(&tree, "both");
    assert_has(&succeed(tree.cargo("both", installed("conda-12.9"), "run").env_remove("CUDAARCHS")), &["values 7 7"]);
}

#[test]
#[ignore = "needs a GPU"]
fn on_a_gpu_the_examples_compute() {
    for (example, expected) in [("tree", "which is right"), ("fallback", "on the GPU: [0, 1, 4, 9,")] {
        let mut cargo = clean_command("cargo");
        cargo.args(["run", "--example", example]).current_dir(Path::new(CHECKOUT).join("example-sys"));
        assert_has(&succeed(cargo.env("CUDA_PATH", installed("conda-12.9"))), &[expected]);
    }
}

#[test]
fn debians_toolkit_works_at_its_real_paths_with_no_variable() {
    let tree = Tree::new();
    three_crates(&tree, "distribution");
    let debian = installed("debian-11.8");
    let overlay = ["usr", "etc"]
        .map(|dir| format!("mount -t overlay -o lowerdir={:?}:/{dir} none /{dir}", debian.join(dir)))
        .join("; ");
    let printed = succeed(&mut in_own_mounts(&tree.cargo("distribution", "", "run"), &overlay));
    assert_has(&printed, &[REGISTERED[0], REGISTERED[1], "toolkit 11.8.0 NVRTC 11"]);
    assert_does_nothing(&mut in_own_mounts(&tree.cargo("distribution", "", "build"), &overlay));
    let doctor = succeed(&mut in_own_mounts(clean_command(env!("CARGO_BIN_EXE_cuda-build")).arg("doctor"), &overlay));
    assert_has(&doctor, &["CUDA 11.8.0 at /usr\n", "gcc 11.", "cudadevrt", "bitcode        device"]);
}

#[test]
fn static_nvrtc_compiles_and_each_constructor_runs_once_with_every_linker() {
    let tree = Tree::new();
    for name in ["compiler-sys", "linker-sys"] {
        tree.package(name, r#"cuda.probe()?.link_static(["nvrtc", "nvJitLink"])?;"#, "");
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
    let mold = format!("-Clink-arg=-fuse-ld=mold -Clink-arg=-B{}", installed("mold").join("bin").display());
    for linker in [LINKERS[0], LINKERS[1], "-Clink-arg=-fuse-ld=gold", &mold] {
        succeed(&mut tree.cargo("constructed", installed("conda-12.8-static"), &format!("rustc -- {linker}")));
        assert_eq!(succeed(&mut clean_command(target_dir().join("debug/constructed"))), "constructed 0", "{linker}");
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
    tree.write("outer/src/lib.rs", "#[unsafe(no_mangle)] extern \"C\" fn outer() -> i32 { inner_sys::launch() % 7 }");
    let main = tree.write("main.c", "int outer(void); int main(void) { return outer(); }");
    let toolkit = installed("wheels-13.0");
    succeed(&mut tree.cargo("outer", &toolkit, &format!("build --target {LINUX}")));
    let built = target_dir().join(LINUX).join("debug");
    let runtime = toolkit.join("nvidia/cu13/lib/libcudart_static.a");
    for libraries in [vec![built.join("libouter.so")], vec![built.join("libouter.a"), runtime]] {
        succeed(
            clean_command("gcc").arg(&main).args(libraries).args(["-lstdc++", "-lm", "-o"]).arg(tree.path("program")),
        );
        succeed(&mut clean_command(tree.path("program")));
    }
}

#[test]
fn crates_that_were_built_against_different_toolkits_fail_the_link() {
    let tree = Tree::new();
    for (name, toolkit) in [("old-sys", "conda-12.9"), ("new-sys", "wheels-13.0")] {
        tree.package(name, &format!("let mut cuda = cuda; cuda.root({:?}); {VERSION_SYS}", installed(toolkit)), "");
        tree.write(&format!("{name}/src/lib.rs"), "");
    }
    tree.package("mixed", "", "[dependencies]\nold-sys.path = '../old-sys'\nnew-sys.path = '../new-sys'");
    tree.write("mixed/src/main.rs", "use {new_sys as _, old_sys as _}; fn main() {}");
    for linker in LINKERS {
        assert_has(
            &fail(&mut tree.cargo("mixed", "", &format!("rustc -- {linker}"))),
            &["different CUDA toolkits; set CUDA_PATH"],
        );
    }
    succeed(&mut tree.cargo("mixed", installed("wheels-13.0"), "build"));
}

/// A program that prints the version of the toolkit that it was built with.
fn version_printer(tree: &Tree, name: &str, probe: &str) {
    tree.package(
        name,
        &format!("let mut cuda = cuda; if let Some(cuda) = {probe}.probe_optional()? {{ cuda.emit_cfgs(); }}"),
        "",
    );
    tree.write(
        &format!("{name}/src/main.rs"),
        r#"fn main() { print!("{:?} {}", option_env!("CUDA_BUILD_TOOLKIT_VERSION"), cfg!(cuda_ge_13)); }"#,
    );
}

#[test]
fn installing_switching_and_upgrading_rerun_the_script_and_nothing_else_does() {
    let tree = Tree::new();
    let machine = format!("cuda.environment(cuda_build::Environment::current().system_root({:?}))", tree.path(""));
    version_printer(&tree, "switch", &machine);
    let assert_prints = |toolkit: &Path, expected: &str| {
        assert_eq!(succeed(&mut tree.cargo("switch", toolkit, "run -q")), expected);
        assert_does_nothing(&mut tree.cargo("switch", toolkit, "build"));
    };
    let backdate =
        || succeed(clean_command("find").arg(tree.path("usr")).args("-exec touch -h -d 2020-01-01 {} +".split(' ')));
    let unset = Path::new("");
    assert_prints(unset, "None false");
    assert_prints(&installed("wheels-12.9"), "Some(\"12.9.0\") false");
    assert_prints(unset, "None false");
    tree.installer("usr/local/cuda-a", (12, 4));
    tree.link("usr/local/cuda", "cuda-a");
    assert_prints(unset, "Some(\"12.4.0\") false");
    assert_does_nothing(
        tree.cargo("switch", unset, "build").env("PATH", format!("/editor:{}", std::env::var("PATH").unwrap())),
    );
    tree.installer("usr/local/cuda-b", (13, 0));
    tree.link("usr/local/cuda", "cuda-b");
    backdate();
    assert_prints(unset, "Some(\"13.0.0\") true");
    fs::remove_dir_all(tree.path("usr/local/cuda-b")).unwrap();
    tree.installer("usr/local/cuda-b", (13, 1));
    backdate();
    assert_prints(unset, "Some(\"13.1.0\") true");
}

#[test]
fn shared_libraries_from_wheels_work_in_a_dependents_tests() {
    let tree = Tree::new();
    tree.package("shared-sys", VERSION_SYS, "");
    tree.write(
        "shared-sys/src/lib.rs",
        "unsafe extern \"C\" { pub safe fn cudaRuntimeGetVersion(version: &mut i32) -> i32; }",
    );
    tree.package("tested", "", "[dependencies]\nshared-sys.path = '../shared-sys'");
    tree.write(
        "tested/src/lib.rs",
        "#[test] fn version() { let mut v = 0; shared_sys::cudaRuntimeGetVersion(&mut v); assert_eq!(v, 13000); }",
    );
    assert_has(
        &succeed(tree.cargo("tested", installed("wheels-13.0"), "test --lib").env("CUDA_BUILD_LINK", "dynamic")),
        &["1 passed"],
    );
}

#[test]
fn cargo_notices_edited_new_and_shadowing_files_and_profiles_share_the_cache() {
    let tree = Tree::new();
    let script = r#"let generated = cuda_build::out_dir()?; std::fs::write(generated.join("generated.h"), "")?;
        cuda.probe()?.kernels().dir("k").include("first").include("second").include(generated).module("ptx.rs").ptx()?;"#;
    tree.package("fresh", script, "");
    tree.write("fresh/src/main.rs", r#"include!(concat!(env!("OUT_DIR"), "/ptx.rs")); fn main() { print!("{A}"); }"#);
    // The tree's name makes the source new to the target directory's cache.
    tree.write(
        "fresh/k/a.cu",
        format!(
            "// {}\n#include <generated.h>\n#include <value.h>\n__global__ void f(int *p) {{ *p = VALUE; }}",
            tree.text("")
        ),
    );
    tree.write("fresh/first/other.h", "");
    let cargo = |arguments: &str| {
        let mut cargo = tree.cargo("fresh", installed("wheels-13.0"), arguments);
        cargo.env_remove("CUDA_BUILD_CACHE_DIR");
        cargo
    };
    for (header, value) in [("second", "1111"), ("second", "2222"), ("first", "3333")] {
        tree.write(&format!("fresh/{header}/value.h"), format!("#define VALUE {value}"));
        assert_has(&succeed(&mut cargo("run -vv")), &["cuda-build: compiling k/a.cu: ", value]);
        assert_does_nothing(&mut cargo("build"));
    }
    assert_has(
        &succeed(&mut cargo("check -vv --config=profile.dev.opt-level=1")),
        &["1 of 1 kernel files are up to date"],
    );
    tree.write("fresh/k/b.cu", "broken");
    assert_has(&fail(&mut cargo("build")), &["k/b.cu(1): error"]);
}

#[test]
fn the_fallback_example_starts_without_cuda() {
    let tree = Tree::new();
    tree.package("fallback", "", &package::runtime_dependency());
    tree.write("fallback/src/main.rs", fs::read(Path::new(CHECKOUT).join("example-sys/examples/fallback.rs")).unwrap());
    let printed = succeed(tree.cargo("fallback", "", "run").env("CUDA_VISIBLE_DEVICES", "-1"));
    assert_has(&printed, &["on the CPU: [0, 1, 4, 9,", "because ", "help: "]);
}
