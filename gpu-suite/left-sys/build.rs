fn main() -> cuda_build::Result<()> {
    let cuda = cuda_build::Config::new().probe()?;
    cuda.kernels()
        .file("../cuda/tree.cu")
        .define("FUNCTION", "left_count_nodes")
        .define("CHILDREN", "2")
        .relocatable(true)
        .compile("left")
}
