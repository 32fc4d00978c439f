//! A program that links cuDNN. `run` bundles it with the machine's own cuDNN, which is too large
//! for the suite to carry.

macro_rules! declare_cudnn {
    ($($declarations:tt)*) => { cuda_build::checked! { $($declarations)* } };
}

#[path = "../../machine/src/cudnn.rs"]
mod cudnn;

use std::process::ExitCode;

use check::Outcome;

fn compute() -> Outcome {
    cudnn::compute()?;
    check::loaded_from_own_folder(&["libcudnn", "libcublas", "libcudart", "libnvrtc"])
}

fn main() -> ExitCode {
    check::run_named(&[("compute", compute)])
}
