//! The same toolkit and compilers, for CMake.

use std::path::Path;

use super::host;
use crate::cargo::Build;
use crate::discovery::layout::Packaging;
use crate::error::Result;
use crate::sys::paths;

/// CMake reads a backslash as an escape.
fn cmake_path(path: &Path) -> Result<String> {
    let text = paths::text(path)?;
    Ok(if cfg!(windows) {
        text.replace('\\', "/")
    } else {
        text.to_owned()
    })
}

/// The `-D` definitions that make CMake use this toolkit and the host compiler that we would use. Architectures are
/// among them only if `CUDAARCHS` or `CUDA_COMPUTE_CAP` is set.
///
pub(crate) fn defines(build: &Build, _driver_stub: Option<&Path>) -> Result<Vec<(String, String)>> {
    let root = cmake_path(build.root())?;
    let mut defines = vec![
        ("CUDAToolkit_ROOT", root.clone()),
        ("CUDA_TOOLKIT_ROOT_DIR", root),
    ];
    let is_wheels = build.installation.layout.packaging == Packaging::Wheels;
    if is_wheels
        && let Ok(cudart) = build.finder().shared(crate::catalog::library("cudart")?)
        && !build.cx.target.is_windows()
    {
        // Wheels have no `libcudart.so`, which FindCUDAToolkit insists on, and their nvcc looks in a missing `lib64`.
        let lib = cmake_path(paths::dir_of(cudart.path()))?;
        defines.push(("CUDA_CUDART", cmake_path(cudart.path())?));
        defines.push(("CMAKE_CUDA_FLAGS_INIT", format!("-L\"{lib}\"")));
    }
    if build.can_compile() {
        defines.push(("CMAKE_CUDA_COMPILER", cmake_path(build.compiler()?.path())?));
        // Visual Studio's generators pick `cl.exe` themselves.
        if !build.cx.host.is_windows() {
            defines.push((
                "CMAKE_CUDA_HOST_COMPILER",
                cmake_path(&host::choose(build, None)?.path)?,
            ));
        }
    }
    if let Some(archs) = super::archs::chosen_by_variable(build)? {
        defines.push((
            "CMAKE_CUDA_ARCHITECTURES",
            archs
                .iter()
                .map(ToString::to_string)
                .collect::<Vec<_>>()
                .join(";"),
        ));
    }
    Ok(defines
        .into_iter()
        .map(|(name, value)| (name.to_owned(), value))
        .collect())
}
