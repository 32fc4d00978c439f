//! Launches a kernel that cc compiled after `Toolkit::configure_cc`. The suite links the shared
//! runtime into this program, and ships both with `cuda-build bundle`.

use std::process::ExitCode;

use check::{Outcome, expect};

// SAFETY: the declaration is that of caller.cu, and the function takes any number.
unsafe extern "C" {
    safe fn with_cc_sum(threads: i32) -> i32;
}

fn launch() -> Outcome {
    expect("sum", with_cc_sum(3), 5 + 8 + 11)?;
    check::loaded_from_own_folder(&["libcudart"])
}

fn main() -> ExitCode {
    check::run_named(&[("launch", launch)])
}
