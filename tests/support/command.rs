//! Runs programs, apart from the settings and the CUDA of the machine.

use std::path::Path;
use std::process::Command;

use super::assert_has;

/// The starts of the variables that would change what we, the compilers or Cargo do.
const SETTINGS: &[&str] = &[
    // Toolkits and add-ons.
    "CUDA",
    "CUDNN",
    "CUDSS",
    "CUSPARSELT",
    "CUTENSOR",
    "CUTLASS",
    "NCCL",
    "NVHPC",
    "NVSHMEM",
    "TENSORRT",
    "TRT_",
    "CONDA_PREFIX",
    "VIRTUAL_ENV",
    "PKG_CONFIG",
    "LD_LIBRARY_PATH",
    // Compilers.
    "NVCC",
    "CMAKE_CUDA",
    "TORCH_CUDA",
    "CXX",
    "CPATH",
    "C_INCLUDE_PATH",
    "CPLUS_INCLUDE_PATH",
    "LIBRARY_PATH",
    "CCACHE",
    "SCCACHE",
    // Cargo.
    "CARGO_BUILD_",
    "DOCS_RS",
    "OUT_DIR",
    "RUSTC_WRAPPER",
    "RUSTFLAGS",
];

/// A command that sees none of the CUDA settings of whoever runs the tests. On Linux it does not
/// see their driver or system toolkit either.
pub(crate) fn clean_command(program: impl AsRef<Path>) -> Command {
    let mut command = Command::new(program.as_ref());
    for (name, _) in std::env::vars_os() {
        let text = name.to_string_lossy();
        if SETTINGS.iter().any(|start| text.starts_with(start)) {
            command.env_remove(name);
        }
    }
    #[cfg(target_os = "linux")]
    super::machine::hide_cuda_from(&mut command);
    command
}

/// Whether the command succeeded, and all that it printed.
pub(crate) fn outcome(command: &mut Command) -> (bool, String) {
    let output = command
        .output()
        .unwrap_or_else(|cause| panic!("{command:?}: {cause}"));
    let printed = [output.stdout, output.stderr].concat();
    let text = String::from_utf8_lossy(&printed).into_owned();
    (output.status.success(), text)
}

#[track_caller]
pub(crate) fn succeed(command: &mut Command) -> String {
    let (succeeded, text) = outcome(command);
    assert!(succeeded, "{command:?} failed:\n{text}");
    text
}

#[track_caller]
pub(crate) fn fail(command: &mut Command) -> String {
    let (succeeded, text) = outcome(command);
    assert!(!succeeded, "{command:?} succeeded:\n{text}");
    text
}

/// Runs `body` in a process of its own with these variables, for tests of what a process does
/// only once. That process runs the whole test again, and passes over the test's other cases.
pub(crate) fn in_own_process(case: &str, variables: &[(&str, &Path)], body: impl FnOnce()) {
    const CASE_VARIABLE: &str = "TEST_CASE_OF_THIS_PROCESS";
    let finished = format!("finished {case}");

    if let Ok(running) = std::env::var(CASE_VARIABLE) {
        if running == case {
            body();
            println!("{finished}");
        }
        return;
    }

    // The harness names each thread after its test.
    let thread = std::thread::current();
    let mut command = clean_command(std::env::current_exe().unwrap());
    command
        .args(["--exact", thread.name().unwrap(), "--nocapture"])
        .env(CASE_VARIABLE, case)
        .envs(variables.iter().copied());
    assert_has(&succeed(&mut command), &[&finished]);
}
