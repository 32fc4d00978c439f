//! Keeps compilers to the toolkit's own headers.

use std::path::{Path, PathBuf};

use crate::catalog::{Origin, PRODUCTS, Product};
use crate::files;
use crate::toolkit::Toolkit;

/// The variables from which gcc and clang take include directories.
pub(crate) const SEARCH_VARIABLES: [&str; 3] = ["CPATH", "CPLUS_INCLUDE_PATH", "C_INCLUDE_PATH"];

/// Each header that marks a part of the toolkit, with that part.
pub(crate) fn markers() -> impl Iterator<Item = (&'static str, &'static Product)> {
    let parts = PRODUCTS
        .iter()
        .filter(|product| product.origin != Origin::AddOn);
    parts.flat_map(|product| product.headers.iter().map(move |header| (*header, product)))
}

/// A directory that compilers search by themselves. Naming it again would break `#include_next`.
pub(crate) fn is_system_dir(dir: &Path) -> bool {
    ["/usr/include", "/usr/local/include"]
        .iter()
        .any(|system| files::resolved(dir) == Path::new(system))
}

impl Toolkit {
    /// The include directories that a compiler must be told.
    pub(crate) fn dirs_for_compiler(&self) -> Vec<PathBuf> {
        self.include_dirs()
            .iter()
            .filter(|dir| !is_system_dir(dir))
            .cloned()
            .collect()
    }

    /// The directories that a search variable lists.
    pub(crate) fn dirs_in_variable(&self, name: &str) -> Vec<PathBuf> {
        self.cx()
            .var(name)
            .map(|setting| std::env::split_paths(&setting.value).collect())
            .unwrap_or_default()
    }
}
