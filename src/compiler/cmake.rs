//! The same toolkit and compilers, for CMake.

use std::path::Path;

use super::host;
use super::targets::Resolver;
use crate::discovery::layout::Packaging;
use crate::error::Result;
use crate::toolkit::Toolkit;
use crate::{cargo, files};

/// CMake reads a backslash as an escape.
fn cmake_path(path: &Path) -> Result<String> {
    let text = cargo::path_text(path)?;
    Ok(if cfg!(windows) {
        text.replace('\\', "/")
    } else {
        text.to_owned()
    })
}

impl Toolkit {
    /// The `-D` definitions that make CMake use this toolkit and the host compiler that we would use. Architectures are
    /// among them only if `CUDAARCHS` or `CUDA_COMPUTE_CAP` is set.
    ///
    /// ```no_run
    /// let cuda = cuda_build::Config::new().probe()?;
    /// let mut cmake = std::process::Command::new("cmake");
    /// cmake.args(cuda.cmake_defines()?.iter().map(|(name, value)| format!("-D{name}={value}")));
    /// # Ok::<(), cuda_build::Error>(())
    /// ```
    pub fn cmake_defines(&self) -> Result<Vec<(String, String)>> {
        let root = cmake_path(self.root())?;
        let mut defines = vec![
            ("CUDAToolkit_ROOT", root.clone()),
            ("CUDA_TOOLKIT_ROOT_DIR", root),
        ];
        let is_wheels = self.0.installation.layout.packaging == Packaging::Wheels;
        if is_wheels
            && let Ok(cudart) = self.dynamic_lib("cudart")
            && !self.cx().target.is_windows()
        {
            // Wheels have no `libcudart.so`, which FindCUDAToolkit insists on, and their nvcc looks in a missing `lib64`.
            let lib = cmake_path(files::dir_of(cudart.path()))?;
            defines.push(("CUDA_CUDART", cmake_path(cudart.path())?));
            defines.push(("CMAKE_CUDA_FLAGS_INIT", format!("-L\"{lib}\"")));
        }
        if self.can_compile() {
            defines.push(("CMAKE_CUDA_COMPILER", cmake_path(self.compiler()?.path())?));
            // Visual Studio's generators pick `cl.exe` themselves.
            if !self.cx().host.is_windows() {
                defines.push((
                    "CMAKE_CUDA_HOST_COMPILER",
                    cmake_path(&host::choose(self, None)?.path)?,
                ));
            }
        }
        let resolver = Resolver {
            toolkit: self,
            supported: &self.supported_archs()?,
            minimum: 0,
        };
        if let Some(archs) = resolver.chosen(None)? {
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
}
