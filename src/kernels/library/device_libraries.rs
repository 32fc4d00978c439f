//! The libraries of relocatable device code that `-l` flags bring into the device link.

use std::path::PathBuf;

use crate::error::Result;
use crate::kernels::flags;
use crate::kernels::session::Session;
use crate::object;

/// Every object with relocatable device code defines a symbol that starts so.
pub(in crate::kernels) const DEVICE_CODE_SYMBOL: &str = "__fatbinwrap";

impl Session<'_> {
    /// Finds them as `nvlink` does, and watches them. Host libraries and `cudadevrt` are not among them.
    pub(in crate::kernels) fn device_libraries(&self) -> Result<Vec<PathBuf>> {
        let (build, cx) = (&self.kernels.build, &self.kernels.build.cx);
        let mut dirs = Vec::new();
        for dir in flags::items_of(&self.flags, &["-L", "--library-path"]) {
            dirs.push(std::env::current_dir()?.join(dir));
        }
        dirs.extend_from_slice(&build.installation.dirs.lib);
        let mut libraries = Vec::new();
        for name in flags::items_of(&self.flags, &["-l", "--library"])
            .iter()
            .filter(|name| *name != "cudadevrt")
        {
            let places: Vec<PathBuf> = dirs
                .iter()
                .map(|dir| dir.join(cx.target.archive_name(name)))
                .collect();
            let Some(found) = places.iter().position(|path| path.is_file()) else {
                continue;
            };
            if object::index_mentions(&places[found], DEVICE_CODE_SYMBOL) {
                self.watch(&places[found])?;
                self.watch_absent(places[..found].to_vec())?;
                libraries.push(places[found].clone());
            }
        }
        Ok(libraries)
    }
}
