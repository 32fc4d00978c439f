//! What a toolkit's compiler can do and needs: GPU architectures and a host compiler.

pub(crate) mod arch;
pub(crate) mod arch_choice;
#[cfg(feature = "cc")]
pub(crate) mod cc;
pub(crate) mod cmake;
#[cfg(any(feature = "bindgen", feature = "kernels"))]
pub(crate) mod headers;
pub(crate) mod host;
pub(crate) mod options;

use crate::cargo::Build;
use crate::error::Result;
use crate::sys::process;
use crate::{catalog, parts};

/// The compute capabilities, such as 89, that this toolkit compiles for, in rising order.
pub(crate) fn supported_archs(build: &Build) -> Result<Vec<u32>> {
    let mut listed = Vec::new();
    if build.can_compile() {
        let mut command = build.cx.command(build.finder().binary("nvcc")?.path());
        command
            .arg("--list-gpu-code")
            .env_remove("NVCC_PREPEND_FLAGS")
            .env_remove("NVCC_APPEND_FLAGS");
        let answer = process::ask(command, process::PATIENCE)?.text;
        listed.extend(
            answer
                .lines()
                .filter_map(|line| line.trim().strip_prefix("sm_")?.parse::<u32>().ok()),
        );
    }
    // Only nvcc 11.1 and later can be asked.
    if listed.is_empty() {
        listed = arch_choice::known_for(build.version());
    }
    listed.sort();
    listed.dedup();
    Ok(listed)
}

/// The compute capabilities of this machine's GPUs, in rising order. Empty if there is no driver or no GPU.
pub(crate) fn local_gpus(build: &Build) -> Vec<u32> {
    let cx = &build.cx;
    let host = cx.for_host();
    let Ok(driver) = catalog::library("cuda").and_then(|library| parts::driver(&host, library))
    else {
        return Vec::new();
    };
    build.cargo.watch_variable("CUDA_VISIBLE_DEVICES");
    let mut capabilities = ask_gpus(build, driver.path());
    capabilities.sort();
    capabilities.dedup();
    capabilities
}

#[cfg(any(feature = "kernels", feature = "runtime"))]
fn ask_gpus(_build: &Build, driver: &std::path::Path) -> Vec<u32> {
    let gpus = crate::dl::open(driver).and_then(|driver| crate::dl::driver::gpus(&driver));
    gpus.unwrap_or_default()
        .iter()
        .map(|gpu| gpu.capability)
        .collect()
}

/// Without the code to load the driver, the helper behind `nvcc -arch=native` does it for us.
#[cfg(not(any(feature = "kernels", feature = "runtime")))]
fn ask_gpus(build: &Build, _driver: &std::path::Path) -> Vec<u32> {
    let cx = &build.cx;
    let helper = build
        .finder()
        .quietly()
        .custom_binary(&"__nvcc_device_query".into())
        .map(|helper| cx.command(helper.path()));
    let command = helper.unwrap_or_else(|_| {
        let mut command = cx.command("nvidia-smi".as_ref());
        command.args(["--query-gpu=compute_cap", "--format=csv,noheader"]);
        command
    });
    let answer = process::ask(command, process::PATIENCE)
        .ok()
        .filter(|answer| answer.succeeded);
    let numbers = crate::version::numbers(
        &answer
            .map(|answer| answer.text.replace('.', ""))
            .unwrap_or_default(),
    );
    numbers
        .into_iter()
        .filter_map(|number| number.try_into().ok())
        .collect()
}
