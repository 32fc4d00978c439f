fn main() -> cuda_build::Result<()> {
    let cuda = cuda_build::Config::new().probe()?;
    let mut build = cc::Build::new();
    cuda.configure_cc(&mut build)?;
    build
        .files(["../cuda/caller.cu", "../cuda/callee.cu"])
        .define("NAMESPACE", "with_cc")
        .define("FUNCTION", "with_cc_sum")
        .compile("with_cc");
    println!("cargo:rerun-if-changed=../cuda");
    cuda.emit_relative_rpath(".")
}
