//! Build scripts, which `script` runs as plain programs on a machine with no Rust.

use std::fs;
use std::path::PathBuf;

use check::Outcome;
use cuda_build::Config;

use crate::script::announce;

/// The flags of candle-kernels' own build script.
pub(crate) const CANDLE_FLAGS: [&str; 3] = ["--expt-relaxed-constexpr", "-std=c++17", "-O3"];

/// A cubin, with no architecture named.
pub(crate) fn squares() -> Outcome {
    let cuda = Config::new().probe()?;
    let made = cuda.kernels().file("squares.cu").cubin()?;
    announce(&made[0]);
    Ok(())
}

/// The cubins of `fast_cost`.
pub(crate) fn timed_kernels() -> Outcome {
    let cuda = Config::new().probe()?;
    let made = cuda
        .kernels()
        .files(crate::fast_cost::SOURCES)
        .flags(CANDLE_FLAGS)
        .cubin()?;
    for source in crate::fast_cost::SOURCES {
        let stem = std::path::Path::new(source).file_stem();
        let cubin = made.iter().find(|path| path.file_stem() == stem);
        announce(cubin.ok_or("a cubin is missing")?);
    }
    Ok(())
}

/// The two groups of files that candle-kernels builds with its default features.
struct Candle {
    to_ptx: Vec<PathBuf>,
    to_library: Vec<PathBuf>,
}

impl Candle {
    fn list() -> Outcome<Self> {
        let mut to_ptx = cuda_files("candle")?;
        let mut to_library = cuda_files("candle/moe")?;
        to_ptx.retain(|path| !path.ends_with("mmvq_gguf.cu"));
        to_library.retain(|path| !path.ends_with("moe_align.cu"));
        to_library.push("candle/mmvq_gguf.cu".into());
        to_library.extend(cuda_files("candle/mmq_gguf")?);
        Ok(Self { to_ptx, to_library })
    }
}

fn cuda_files(dir: &str) -> Outcome<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(dir)? {
        let path = entry?.path();
        if path.extension().is_some_and(|extension| extension == "cu") {
            files.push(path);
        }
    }
    files.sort();
    Ok(files)
}

/// All of candle-kernels. The outputs are the library, then the PTX files.
pub(crate) fn candle() -> Outcome {
    let files = Candle::list()?;
    let cuda = Config::new().probe()?;
    let (mut to_ptx, mut to_library) = (cuda.kernels(), cuda.kernels());
    to_ptx.files(&files.to_ptx).flags(CANDLE_FLAGS);
    to_library.files(&files.to_library).flags(CANDLE_FLAGS);
    let (mut ptx, ()) = cuda_build::join(|| to_ptx.ptx(), || to_library.compile("moe"))?;
    announce(&cuda_build::out_dir()?.join("libmoe.a"));
    ptx.sort();
    for path in &ptx {
        announce(path);
    }
    Ok(())
}

/// The same with cc, which finds nvcc in `NVCC`.
pub(crate) fn candle_with_cc() -> Outcome {
    let files = Candle::list()?;
    let capability = std::env::var("CUDA_COMPUTE_CAP")?;
    let mut build = cc::Build::new();
    build
        .cuda(true)
        .cudart("none")
        .warnings(false)
        .opt_level(3)
        .flags(CANDLE_FLAGS)
        .flag(format!("-arch=sm_{capability}"));
    // cc has no PTX mode, so these objects are PTX under another name.
    let ptx = build
        .clone()
        .files(&files.to_ptx)
        .flag("--ptx")
        .try_compile_intermediates()?;
    build.files(&files.to_library).try_compile("moe")?;
    announce(&cuda_build::out_dir()?.join("libmoe.a"));
    for path in &ptx {
        announce(path);
    }
    Ok(())
}
