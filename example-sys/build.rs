fn main() -> Result<(), cuda_build::Error> {
    let mut config = cuda_build::Config::new();
    config.version(">=12.0, <14");
    // docs.rs has no toolkit. Anywhere else its absence is an error, with a report.
    let found = if std::env::var_os("DOCS_RS").is_some() {
        config.probe_optional()?
    } else {
        Some(config.probe()?)
    };
    let Some(cuda) = found else { return Ok(()) };

    cuda.kernels()
        .file("src/tree.cu")
        .relocatable(true)
        .compile("tree")?; // links cudadevrt and cudart
    cuda.link(["nvrtc"])?;
    cuda.emit_cfgs();
    let bindings = cuda
        .bindgen(["cudart", "nvrtc"])?
        .header("wrapper.h")
        .generate()?;
    bindings.write_to_file(cuda_build::out_dir()?.join("bindings.rs"))?;
    Ok(())
}
