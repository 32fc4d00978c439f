//! Times plain nvcc on candle-kernels, to show what limits `many_cores` on this machine: how much
//! its cores slow each other down, and how long the slowest file takes.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use check::{Outcome, expect};
use cuda_build::Config;

use crate::build_scripts::CANDLE_FLAGS;
use crate::many_cores::{CAPABILITY, cpu_time_of_children};

const SLOWEST_PTX: &str = "quantized.cu";
const SLOWEST_OBJECT: &str = "mmq_gguf/mmq_instance_q2_k.cu";

/// Runs that many compilers at once, prints their times, and gives the time until all had ended.
fn time_copies(copies: usize, arguments: &[&str]) -> Outcome<Duration> {
    let cuda = Config::new().cargo_metadata(false).probe()?;
    let nvcc = cuda.binary("nvcc")?;
    let sources = check::own_folder()?.join("sources/candle");
    let outputs = tempfile::tempdir()?;

    let cpu_before = cpu_time_of_children();
    let start = Instant::now();
    let mut compilers = Vec::new();
    for copy in 0..copies {
        let compiler = Command::new(nvcc.path())
            .current_dir(&sources)
            .args(CANDLE_FLAGS)
            .args(arguments)
            .arg(format!("-arch=sm_{CAPABILITY}"))
            .arg("-o")
            .arg(outputs.path().join(copy.to_string()))
            .stderr(Stdio::null())
            .spawn()?;
        compilers.push(compiler);
    }
    for mut compiler in compilers {
        expect("nvcc's exit code", compiler.wait()?.code(), Some(0))?;
    }
    let wall = start.elapsed();
    let cpu_of_each = (cpu_time_of_children() - cpu_before).div_f64(copies as f64);
    let what = arguments.join(" ");
    println!("{copies:2} of `{what}`: {wall:.1?}, and {cpu_of_each:.1?} of CPU time for each");
    Ok(wall)
}

pub(crate) fn run() -> Outcome {
    let cores = std::thread::available_parallelism()?.get();
    let alone = time_copies(1, &["--ptx", SLOWEST_PTX])?;
    let together = time_copies(cores, &["--ptx", SLOWEST_PTX])?;
    let worth = alone.div_duration_f64(together) * cores as f64;
    println!("the {cores} cores do {worth:.1} times the work of one");

    let split = format!("-Xptxas=--split-compile={cores}");
    time_copies(1, &["--compile", &split, SLOWEST_OBJECT])?;
    Ok(())
}
