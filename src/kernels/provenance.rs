//! Proves from the included files that no part of the toolkit was taken from anywhere else.

use std::path::Path;

use super::cache::includes::Includes;
use super::session::Session;
use crate::catalog::Product;
use crate::error::{Error, ErrorKind, Result};
use crate::sys::paths;
use crate::toolchain::headers;
use crate::{parts, version};

impl Session<'_> {
    pub(super) fn check_headers(&self, includes: &Includes) -> Result<()> {
        let build = &self.kernels.build;
        for (header, product) in headers::markers() {
            // Comparing text first spares most paths from being parsed.
            for file in includes.files.iter().filter(|file| file.ends_with(header)) {
                if !Path::new(file).ends_with(header) || self.belongs(file, header, product) {
                    continue;
                }
                let summary = format!(
                    "a kernel included {file}, which is not part of {}",
                    build.installation
                );
                let error = Error::new(ErrorKind::Incompatible, summary);
                let error = match build.finder().header_dir(product) {
                    Err(missing) => error.caused_by(&missing),
                    Ok(_) => {
                        error.help("take that directory out of the include directories and flags")
                    }
                };
                build.cx.refuse(error)?;
            }
        }
        Ok(())
    }

    /// A crate may bring its own copy of a part, such as a newer CCCL, as long as that is not another toolkit's.
    fn belongs(&self, file: &str, header: &str, product: &'static Product) -> bool {
        let (build, real) = (&self.kernels.build, paths::resolved(Path::new(file)));
        let is_in =
            |dir: &Path| real.starts_with(paths::resolved(dir)) && !headers::is_system_dir(dir);
        let is_crates_own = || {
            let release = parts::provenance::release_around(&build.cx, &real);
            !self.search.is_installed(file)
                && release.is_none_or(|release| version::same_release(&release, build.version()))
        };
        build
            .include_dirs()
            .iter()
            .any(|dir| real == paths::resolved(&dir.join(header)) || is_in(dir))
            || is_crates_own()
            || build
                .finder()
                .quietly()
                .header_dir(product)
                .is_ok_and(|found| is_in(found.path()))
    }
}
