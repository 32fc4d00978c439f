//! Compares what we say of this machine's GPUs with what `nvidia-smi` says.

use std::process::Command;

use check::{Outcome, expect, output_of};
use cuda_build::{Config, Environment, runtime};
use serde_json::Value;

use crate::script::Script;

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Listed {
    name: String,
    capability: u32,
}

/// Sorted, because the driver and `nvidia-smi` number GPUs in different orders.
fn listed_by_nvidia_smi() -> Outcome<Vec<Listed>> {
    let mut query = Command::new("nvidia-smi");
    query.args(["--query-gpu=name,compute_cap", "--format=csv,noheader"]);
    if let Ok(visible) = std::env::var("CUDA_VISIBLE_DEVICES") {
        query.arg(format!("--id={visible}"));
    }
    let mut gpus = Vec::new();
    for line in output_of(&mut query)?.lines() {
        let (name, capability) = line.rsplit_once(", ").ok_or("unknown nvidia-smi output")?;
        gpus.push(Listed {
            name: name.to_owned(),
            capability: capability.replace('.', "").parse()?,
        });
    }
    gpus.sort();
    Ok(gpus)
}

/// Prints the newest release that the driver supports, as `1300` for 13.0, if there is a GPU.
pub(crate) fn print_driver() -> Outcome {
    runtime::usable_gpus()?;
    let version = runtime::driver_version()?;
    println!("{}", version.major * 100 + version.minor);
    Ok(())
}

pub(crate) fn listing() -> Outcome {
    let mut ours = Vec::new();
    for gpu in runtime::usable_gpus()? {
        println!("{}, sm_{}", gpu.name, gpu.capability);
        ours.push(Listed {
            name: gpu.name.clone(),
            capability: gpu.capability,
        });
    }
    ours.sort();
    expect("GPUs", ours, listed_by_nvidia_smi()?)
}

/// What a build script learns from the driver. A stand-in toolkit lets this run where none is.
pub(crate) fn local_gpus() -> Outcome {
    let toolkit = tempfile::tempdir()?;
    let include = toolkit.path().join("include");
    std::fs::create_dir(&include)?;
    std::fs::write(include.join("cuda.h"), "#define CUDA_VERSION 12000\n")?;
    let cuda = Config::new()
        .cargo_metadata(false)
        .require_headers(false)
        .environment(Environment::current().var("CUDA_PATH", toolkit.path()))
        .probe()?;

    let gpus = listed_by_nvidia_smi()?;
    let mut capabilities: Vec<u32> = gpus.iter().map(|gpu| gpu.capability).collect();
    capabilities.sort_unstable();
    capabilities.dedup();
    expect("capabilities", cuda.local_gpus(), capabilities)
}

/// A cubin runs only on the architecture that it was made for, so the launch proves the choice.
pub(crate) fn local_architecture() -> Outcome {
    let outputs = Script::new("script-squares")?.outputs()?;
    // SAFETY: the script made a cubin of squares.cu.
    unsafe { driver::check_squares(&outputs[0]) }
}

pub(crate) fn doctor() -> Outcome {
    let mut doctor = Command::new(check::own_folder()?.join("cuda-build"));
    let output = doctor.args(["doctor", "--json"]).output()?;
    let report: Value = serde_json::from_slice(&output.stdout)?;
    println!("CUDA {} at {}", report["version"], report["root"]);
    expect("problems", &report["problems"], &Value::Array(Vec::new()))?;
    expect("success", output.status.success(), true)?;

    let driver = runtime::driver_version()?.to_string();
    let reported = report["driver"]["cuda_version"].as_str();
    expect("driver", reported, Some(&driver))?;
    let mut gpus = Vec::new();
    for gpu in report["gpus"].as_array().ok_or("no list of GPUs")? {
        gpus.push(Listed {
            name: serde_json::from_value(gpu["name"].clone())?,
            capability: serde_json::from_value(gpu["capability"].clone())?,
        });
    }
    gpus.sort();
    expect("GPUs", gpus, listed_by_nvidia_smi()?)
}
