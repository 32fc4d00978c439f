use std::error::Error;
use std::fmt::Write;

use cuda_build::{Compiler, Config};

fn main() -> Result<(), Box<dyn Error>> {
    let cuda = Config::new().probe()?;
    let mut kernels = cuda.kernels();
    kernels.file("../cuda/squares.cu");
    let archs = kernels.resolved_archs()?;
    kernels.clone().module("fatbin.rs").fatbin()?;

    let mut lowest = kernels.clone();
    lowest.archs([archs[0].capability]);
    lowest.clone().module("ptx.rs").ptx()?;
    lowest.clone().module("lto_ir.rs").lto_ir()?;

    // A cubin serves one major, so the program gets a table of them.
    let mut table = String::from("&[\n");
    for arch in archs.iter().filter(|arch| arch.real) {
        let capability = arch.capability;
        for compiler in [Compiler::Nvcc, Compiler::Nvrtc] {
            let mut one = kernels.clone();
            one.out_dir(format!("{compiler:?}-{capability}"));
            let made = one.archs([capability]).compiler(compiler).cubin()?;
            let by_nvrtc = compiler == Compiler::Nvrtc;
            let image = std::fs::read(&made[0])?;
            writeln!(
                table,
                "Cubin {{ capability: {capability}, by_nvrtc: {by_nvrtc}, image: &{image:?} }},"
            )?;
        }
    }
    std::fs::write(cuda_build::out_dir()?.join("cubins.rs"), table + "]")?;
    Ok(())
}
