fn main() -> cuda_build::Result<()> {
    let cuda = cuda_build::Config::new().probe()?;
    let out_dir = cuda_build::out_dir()?;
    cuda.driver_api().write_to_file(out_dir.join("all.rs"))?;
    cuda.driver_api()
        .functions(["cuStreamGetId"])
        .per_thread_default_stream(true)
        .write_to_file(out_dir.join("per_thread.rs"))
}
