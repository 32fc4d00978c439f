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
    check::loaded_from_own_folder(&["libcudnn.so", "libcublas", "libcudart", "libnvrtc"])?;
    // cuDNN asks for its parts by their full version first, so a system that has that very
    // release supplies them. The bundle must hold them all the same.
    for part in check::loaded_libraries("libcudnn_")? {
        let name = part.file_name().unwrap_or_default().to_string_lossy();
        let stem = name.split('.').next().unwrap_or_default();
        let bundled = check::own_folder()?.join(format!("{stem}.so.9"));
        check::expect(&format!("{stem} is bundled"), bundled.exists(), true)?;
    }
    Ok(())
}

fn main() -> ExitCode {
    check::run_named(&[("compute", compute)])
}
