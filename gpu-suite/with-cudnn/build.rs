fn main() -> cuda_build::Result<()> {
    let cuda = cuda_build::Config::new().probe()?;
    cuda.link_dynamic(["cudnn"])?;
    cuda.emit_relative_rpath(".")
}
