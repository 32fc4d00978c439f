//! `configure_cc`, in real packages.

use cuda_build::ErrorKind::BadSetting;

use super::*;
use crate::support::package::LINKERS;

const SCRIPT: &str = r#"
    let mut build = cc::Build::new();
    cuda.probe()?.configure_cc(&mut build)?;
    build.files(["twice.cu", "use.cu"]).compile("with_cc");"#;

const USE: &str = r#"
    #include <cuda/std/array>
    #include <string>
    static_assert(__GNUC__ == 11 && APPENDED == 1, "");
    __device__ int twice(int);
    __global__ void use(int *p) { *p = twice(*p); }
    extern "C" int launch() {
        use<<<1, 1>>>(0);
        return std::stoi(std::to_string(CUDART_VERSION + cudaGetLastError()));
    }"#;

const MAIN: &str = r#"
    unsafe extern "C" { safe fn launch() -> i32; }
    fn main() { print!("<{}>", launch()); }"#;

/// 35 is the status of a launch with no driver.
#[test]
fn a_plain_build_compiles_with_our_choices_and_links() {
    let tree = Tree::new();
    tree.package("with-cc", SCRIPT, "cc = '1'");
    tree.write(
        "with-cc/twice.cu",
        "__device__ int twice(int x) { return 2 * x; }",
    );
    tree.write("with-cc/use.cu", USE);
    tree.write("with-cc/src/main.rs", MAIN);
    let program = package::target_dir().join("debug/with-cc");
    for (toolkit, linker, printed) in [
        ("wheels-13.0", LINKERS[1], "<13035>"),
        ("conda-12.9", LINKERS[0], "<12125>"),
    ] {
        let mut cargo = tree.cargo("with-cc", installed(toolkit), &format!("rustc -- {linker}"));
        cargo
            .env("CUDAARCHS", "86-real")
            .env("NVCC_CCBIN", "g++-11");
        succeed(cargo.env("NVCC_APPEND_FLAGS", "-DAPPENDED"));
        assert_eq!(succeed(&mut clean_command(&program)), printed);
        let listing = succeed(cuobjdump().arg("--list-elf").arg(&program));
        assert!(
            listing.lines().all(|line| line.contains("sm_86")),
            "{listing}"
        );
    }
}

#[test]
fn a_variable_that_would_make_cc_run_something_else_is_refused() {
    let tree = Tree::new();
    let nvcc = installed("conda-12.9").join("bin/nvcc");
    let line = format!("ccache {}", nvcc.display());
    let cuda = tree.real("conda-12.9", &[FOR_80, ("NVCC", &line)]);
    let refused = cuda.configure_cc(&mut cc::Build::new());
    assert_refused(refused, BadSetting, &["cc crate", "unset NVCC"]);
    assert_eq!(linked(&cuda), "");
}
