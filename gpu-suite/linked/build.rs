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

/// One library whose files each have their own architectures and macros.
fn by_file(cuda: &Toolkit) -> Result<()> {
    let mut kernels = cuda.kernels();
    kernels
        .dir("../cuda/by_file")
        .for_files("ampere.cu", |file| file.min_arch(80).define("BONUS", "7"))
        .for_files("hopper.cu", |file| file.archs(["90a-real"]));
    println!("cargo:rustc-check-cfg=cfg(has_ampere)");
    if kernels.left_out()?.is_empty() {
        println!("cargo:rustc-cfg=has_ampere");
    }
    kernels.compile("by_file")
}

fn main() -> Result<()> {
    let cuda = Config::new().probe()?;
    caller_and_callee(&cuda, "separate")
        .file("../cuda/turing.cu")
        .for_files("turing.cu", |file| file.archs(["75-real"]))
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
    by_file(&cuda)
}
