//! Proves from the included files that no part of the toolkit was taken from anywhere else.

use std::path::Path;

use super::includes::Includes;
use super::session::Session;
use crate::catalog::Product;
use crate::error::{Error, ErrorKind, Result};
use crate::{files, guard, headers, locate, version};

impl Session<'_> {
    pub(super) fn check_headers(&self, includes: &Includes) -> Result<()> {
        let toolkit = &self.kernels.toolkit;
        for (header, product) in headers::markers() {
            // Comparing text first spares most paths from being parsed.
            for file in includes.files.iter().filter(|file| file.ends_with(header)) {
                if !Path::new(file).ends_with(header) || self.belongs(file, header, product) {
                    continue;
                }
                let summary = format!(
                    "a kernel included {file}, which is not part of {}",
                    toolkit.0.installation
                );
                let error = Error::new(ErrorKind::Incompatible, summary);
                let error = match toolkit.finder().header_dir(product) {
                    Err(missing) => error.caused_by(&missing),
                    Ok(_) => {
                        error.help("take that directory out of the include directories and flags")
                    }
                };
                guard::refuse(toolkit.cx(), error)?;
            }
        }
        Ok(())
    }

    /// A crate may bring its own copy of a part, such as a newer CCCL, as long as that is not another toolkit's.
    fn belongs(&self, file: &str, header: &str, product: &'static Product) -> bool {
        let (toolkit, real) = (&self.kernels.toolkit, files::resolved(Path::new(file)));
        let is_in =
            |dir: &Path| real.starts_with(files::resolved(dir)) && !headers::is_system_dir(dir);
        let is_crates_own = || {
            let release = locate::sources::release_around(toolkit.cx(), &real);
            !self.search.is_installed(file)
                && release.is_none_or(|release| version::same_release(&release, toolkit.version()))
        };
        toolkit
            .include_dirs()
            .iter()
            .any(|dir| real == files::resolved(&dir.join(header)) || is_in(dir))
            || is_crates_own()
            || toolkit
                .finder()
                .quietly()
                .header_dir(product)
                .is_ok_and(|found| is_in(found.path()))
    }
}
