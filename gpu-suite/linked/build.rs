use cuda_build::{Config, Kernels, Result, Toolkit};

/// `caller.cu` and `callee.cu`, whose host function is `<name>_sum`.
fn caller_and_callee(cuda: &Toolkit, name: &str) -> Kernels {
    let mut kernels = cuda.kernels();
    kernels
        .files(["../cuda/caller.cu", "../cuda/callee.cu"])
        .define("NAMESPACE", name)
        .define("FUNCTION", format!("{name}_sum").as_str());
    kernels
}

fn main() -> Result<()> {
    let cuda = Config::new().probe()?;
    caller_and_callee(&cuda, "separate")
        .relocatable(true)
        .compile("separate")?;
    caller_and_callee(&cuda, "lto").lto(true).compile("lto")?;

    for (name, per_thread) in [("legacy", false), ("per_thread", true)] {
        cuda.kernels()
            .file("../cuda/stream.cu")
            .define("FUNCTION", format!("{name}_captured_launches").as_str())
            .per_thread_default_stream(per_thread)
            .compile(name)?;
    }
    Ok(())
}
