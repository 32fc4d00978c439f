//! What the program and the environment ask of the loader, once checked.

use std::path::{Path, PathBuf};

use semver::VersionReq;

use crate::catalog::{self, LibraryInfo};
use crate::environment::Context;
use crate::error::{Error, Result};
use crate::version;

pub(super) struct Settings {
    pub root: Option<PathBuf>,
    /// The program's range and `CUDA_BUILD_VERSION`. Both must hold.
    pub ranges: Vec<VersionReq>,
    library_paths: Vec<(&'static str, PathBuf)>,
}

fn absolute(path: &Path) -> Result<PathBuf> {
    std::path::absolute(path).map_err(|cause| Error::io("use", path, &cause))
}

impl Settings {
    pub(super) fn new(
        root: Option<&Path>,
        range: Option<&str>,
        libraries: &[(String, PathBuf)],
    ) -> Result<Self> {
        let mut library_paths = Vec::new();
        for (name, path) in libraries {
            library_paths.push((catalog::library(name)?.name, absolute(path)?));
        }
        let mut ranges = Vec::new();
        if let Some(range) = range {
            ranges.push(version::range(range)?);
        }
        if let Some(pin) = Context::native().setting("CUDA_BUILD_VERSION") {
            let from_variable = |error: Error| error.note(format!("it comes from {}", pin.name));
            ranges.push(version::pin(&pin.value).map_err(from_variable)?);
        }
        Ok(Self {
            root: root.map(absolute).transpose()?,
            ranges,
            library_paths,
        })
    }

    /// The file or directory that the program named last for a library.
    pub(super) fn path_of(&self, library: &LibraryInfo) -> Option<&Path> {
        let mut paths = self.library_paths.iter();
        let (_, path) = paths.rfind(|(name, _)| *name == library.name)?;
        Some(path)
    }
}
