//! The checks and benchmarks that depend on what this machine has: its GPUs, toolkits and cores.

mod build_scripts;
mod fast_cost;
mod gpus;
mod libraries;
mod machine_code;
mod many_cores;
mod script;

use std::process::ExitCode;

fn main() -> ExitCode {
    check::run_named(&[
        ("driver", gpus::print_driver),
        ("gpu-listing", gpus::listing),
        ("local-gpus", gpus::local_gpus),
        ("local-architecture", gpus::local_architecture),
        ("doctor", gpus::doctor),
        ("cublas", libraries::cublas),
        ("cudnn", libraries::cudnn),
        ("many-cores", many_cores::run),
        ("fast-cost", fast_cost::run),
        ("script-squares", build_scripts::squares),
        ("script-timed-kernels", build_scripts::timed_kernels),
        ("script-candle", build_scripts::candle),
        ("script-candle-with-cc", build_scripts::candle_with_cc),
    ])
}
