fn main() -> cuda_build::Result<()> {
    let cuda = cuda_build::Config::new().probe()?;
    cuda.kernels()
        .file("../cuda/tree.cu")
        .define("FUNCTION", "right_count_nodes")
        .define("CHILDREN", "3")
        .relocatable(true)
        .compile("right")
}
