//! Build scripts under the real `cargo.exe`.

use std::fs;
use std::path::{self, Path, PathBuf};
use std::process::Command;

use crate::command::cuda_build;
use crate::kernels::recursive_kernel;
use crate::machine::*;
use crate::support::package::{assert_does_nothing, program_calling};
use crate::support::*;

/// All packages share it, so that the dependencies are built once. Their names must differ.
pub(crate) fn target_dir() -> PathBuf {
    path::absolute(env!("CARGO_TARGET_TMPDIR"))
        .unwrap()
        .join("windows-packages")
}

/// Writes a package. `script` is the body of its build script, in which `cuda` is a `Toolkit`.
fn write_package(tree: &Tree, name: &str, script: &str, dependencies: &str) {
    let checkout = path::absolute(CHECKOUT).unwrap();
    let manifest = format!(
        "[package]\nname = '{name}'\nedition = '2024'
        [build-dependencies]\ncuda-build = {{ path = {checkout:?}, features = ['kernels'] }}
        [dependencies]\n{dependencies}"
    );
    tree.write(&format!("{name}/Cargo.toml"), manifest);
    let script = format!(
        "fn main() -> cuda_build::Result<()> {{
            let cuda = cuda_build::Config::new().probe()?;
            {script}
            Ok(())
        }}"
    );
    tree.write(&format!("{name}/build.rs"), script);
}

/// Cargo in a package of the tree. It takes its packages from those that `scripts/wine.sh` copied.
pub(crate) fn cargo(tree: &Tree, name: &str, arguments: &str) -> Command {
    let vendor = path::absolute(CHECKOUT).unwrap().join(r"target\vendor");
    let settings = format!(
        "source.crates-io.replace-with = 'vendor'
        source.vendor.directory = {vendor:?}
        profile.dev = {{ debug = false, incremental = false }}"
    );
    tree.write(".cargo/config.toml", settings);

    let mut command = clean_command(Path::new(RUSTC).with_file_name("cargo.exe"));
    command
        .args(arguments.split(' '))
        .current_dir(tree.path(name))
        .env("RUSTC", RUSTC)
        .env("CARGO_NET_OFFLINE", "true")
        .env("CARGO_TARGET_DIR", target_dir())
        .env("CUDA_BUILD_CACHE_DIR", tree.path("cache"))
        .env("CUDA_PATH", wheels_13())
        .env("CUDAARCHS", "80");
    command
}

#[test]
fn static_and_shared_libraries_link_and_run() {
    let tree = Tree::new();
    write_package(
        &tree,
        "linking",
        r#"cuda.link(["cudart"])?; cuda.link_dynamic(["nvrtc"])?;"#,
        "",
    );
    tree.write(
        "linking/src/main.rs",
        program_calling(&["cudaRuntimeGetVersion", "nvrtcVersion"]),
    );
    let old_wheels = installed("windows-12.9");

    let printed = succeed(&mut cargo(&tree, "linking", "run"));
    assert_has(
        &printed,
        &["cudaRuntimeGetVersion 0 13000", "nvrtcVersion 0 13"],
    );
    assert_does_nothing(&mut cargo(&tree, "linking", "build"));

    let mut shared = cargo(&tree, "linking", "run");
    shared
        .env("CUDA_PATH", old_wheels)
        .env("CUDA_BUILD_LINK", "dynamic");
    assert_has(
        &succeed(&mut shared),
        &["cudaRuntimeGetVersion 0 12090", "nvrtcVersion 0 12"],
    );
    assert!(holds(
        &target_dir().join(r"debug\linking.exe"),
        "cudart64_12.dll"
    ));
}

#[test]
fn each_output_is_made_with_both_compilers_and_follows_a_header() {
    let tree = Tree::new();
    let script = r#"
        use cuda_build::Compiler;
        for (compiler, name) in [(Compiler::Nvcc, "by_nvcc"), (Compiler::Nvrtc, "by_nvrtc")] {
            let mut kernels = cuda.kernels();
            kernels.compiler(compiler).file(format!("{name}.cu")).include("José");
            kernels.ptx()?;
            kernels.cubin()?;
            kernels.lto_ir()?;
        }
        cuda.kernels().file("by_nvcc.cu").include("José").fatbin()?;
        cuda.kernels().file("by_nvcc.cu").include("José").compile("k")?;
        // The script has this DLL loaded, and so it cannot be replaced on the next run.
        cuda.link_dynamic(["nvrtc"])?;"#;
    write_package(&tree, "outputs", script, "");
    for name in ["by_nvcc", "by_nvrtc"] {
        tree.write(
            &format!("outputs/{name}.cu"),
            format!("#include <v.h>\n{KERNEL}"),
        );
    }
    let program = r#"fn main() {
        unsafe extern "C" { safe fn value(to: &mut i32) -> i32; }
        let mut number = 0;
        value(&mut number);
        println!("{number}\n{}", env!("OUT_DIR"));
    }"#;
    tree.write("outputs/src/main.rs", program);

    for value in [70001_u32, 70002] {
        tree.write("outputs/José/v.h", format!("#define VALUE {value}"));
        let printed = succeed(&mut cargo(&tree, "outputs", "run"));
        assert!(!printed.contains("warning: outputs@"), "{printed}");
        let lines: Vec<&str> = printed.lines().collect();
        assert_eq!(lines[0], value.to_string());

        let read = |name: &str| fs::read(Path::new(lines[1]).join(name)).unwrap();
        for name in ["by_nvcc", "by_nvrtc"] {
            let ptx = String::from_utf8(read(&format!("{name}.ptx"))).unwrap();
            assert_has(&ptx, &[&format!(", {value};")]);
            let cubin = read(&format!("{name}.cubin"));
            assert!(cubin.windows(4).any(|bytes| bytes == value.to_le_bytes()));
            assert!(read(&format!("{name}.ltoir")).starts_with(&LTO_IR_MAGIC));
        }
        assert!(read("by_nvcc.fatbin").starts_with(&FATBIN_MAGIC));
        assert_does_nothing(&mut cargo(&tree, "outputs", "build"));
    }
}

const LTO_IR_MAGIC: [u8; 4] = 0x7f4e_43ed_u32.to_le_bytes();
const FATBIN_MAGIC: [u8; 4] = 0xba55_ed50_u32.to_le_bytes();

/// With no driver, a launch gets as far as `cudaErrorInsufficientDriver`, which is 35.
#[test]
fn two_crates_with_device_links_make_one_program() {
    let tree = Tree::new();
    for name in ["left", "right"] {
        let script =
            format!(r#"cuda.kernels().file("k.cu").relocatable(true).compile("{name}")?;"#);
        write_package(&tree, name, &script, "");
        tree.write(&format!("{name}/k.cu"), recursive_kernel(name));
        let library = format!(r#"unsafe extern "C" {{ pub safe fn {name}() -> i32; }}"#);
        tree.write(&format!("{name}/src/lib.rs"), library);
    }
    write_package(
        &tree,
        "both",
        "cuda.emit_cfgs();",
        "left.path = '../left'\nright.path = '../right'",
    );
    let program = r#"fn main() { println!("launched {} {}", left::left(), right::right()); }"#;
    tree.write("both/src/main.rs", program);

    assert_has(
        &succeed(&mut cargo(&tree, "both", "run")),
        &["launched 35 35"],
    );
}

/// A static runtime is no DLL, so the loader knows of it only through a section of the program.
#[test]
fn a_static_runtime_keeps_the_libraries_of_another_major_out() {
    let tree = Tree::new();
    let checkout = path::absolute(CHECKOUT).unwrap();
    let dependency = format!("cuda-build = {{ path = {checkout:?}, features = ['runtime'] }}");
    write_package(
        &tree,
        "mixing",
        r#"cuda.link_static(["cudart"])?;"#,
        &dependency,
    );
    let program =
        r#"fn main() { println!("{}", cuda_build::runtime::load("nvrtc").unwrap_err()); }"#;
    tree.write("mixing/src/main.rs", program);
    succeed(cargo(&tree, "mixing", "build").env("CUDA_PATH", installed("windows-12.9")));

    let mut built = clean_command(target_dir().join(r"debug\mixing.exe"));
    let report = succeed(built.env("CUDA_PATH", wheels_13()));
    assert_has(&report, &["the static runtime of", "mixing.exe"]);
}

#[test]
fn a_bundle_runs_with_no_toolkit_on_path() {
    let tree = Tree::new();
    write_package(
        &tree,
        "shipped",
        r#"cuda.link_dynamic(["nvrtc"])?; cuda.emit_relative_rpath(".")?;"#,
        "",
    );
    let program = r#"
        unsafe extern "C" {
            fn nvrtcCreateProgram(program: &mut usize, source: *const i8, name: usize, count: i32, headers: usize, names: usize) -> i32;
            fn nvrtcCompileProgram(program: usize, count: i32, options: usize) -> i32;
        }
        fn main() {
            let mut program = 0;
            unsafe {
                nvrtcCreateProgram(&mut program, c"__global__ void k() {}".as_ptr(), 0, 0, 0, 0);
                println!("compiled with status {}", nvrtcCompileProgram(program, 0, 0));
            }
        }"#;
    tree.write("shipped/src/main.rs", program);
    succeed(&mut cargo(&tree, "shipped", "build"));
    let built = target_dir().join(r"debug\shipped.exe");
    fail(&mut clean_command(&built));

    succeed(&mut cuda_build(&[
        "bundle",
        &tree.text("José's app"),
        text(&built),
    ]));
    let printed = succeed(&mut clean_command(tree.path("José's app/shipped.exe")));
    assert_has(&printed, &["compiled with status 0"]);
    assert_eq!(
        files_below(&tree.path("José's app")).len(),
        3,
        "the program and NVRTC's two"
    );
}
