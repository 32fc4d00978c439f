//! Opens one shared library. Kernel builds and the run-time loader share this.

pub(crate) mod driver;
pub(crate) mod nvrtc;
#[cfg_attr(windows, path = "windows.rs")]
#[cfg_attr(not(windows), path = "unix.rs")]
mod platform;

use std::error::Error as _;
use std::ffi::c_void;
use std::mem::{self, ManuallyDrop};
use std::path::{Path, PathBuf};
use std::ptr::NonNull;

#[cfg(all(feature = "runtime", target_os = "linux"))]
pub(crate) use platform::dlinfo;
#[cfg(all(feature = "runtime", windows))]
pub(crate) use platform::module_path;
#[cfg(feature = "runtime")]
pub(crate) use platform::open_by_name;

use crate::error::{Error, ErrorKind, Result};
use crate::object;
use crate::sys::paths;

/// A library that stays loaded. CUDA's libraries start threads and register exit handlers, so none
/// can be unloaded.
#[derive(Debug)]
pub(crate) struct Opened {
    library: ManuallyDrop<libloading::Library>,
    pub path: PathBuf,
}

/// The system's loader maps a file that is cut short without complaint, and the process then dies
/// of SIGBUS.
pub(crate) fn ensure_whole(path: &Path) -> Result<()> {
    object::check_whole(path).map_err(|flaw| {
        let summary = format!("{} {flaw}", path.display());
        Error::new(ErrorKind::Incompatible, summary).help("reinstall it")
    })
}

/// Loads a file that was found and checked as one of CUDA's libraries, by its absolute path.
pub(crate) fn open(path: &Path) -> Result<Opened> {
    ensure_whole(path)?;
    Opened::new(platform::open(path), path)
}

/// Gives a library that is in the process under the path `loaded_as`, without looking at its file.
#[cfg(feature = "runtime")]
pub(crate) fn open_loaded(loaded_as: &Path, path: &Path) -> Result<Opened> {
    Opened::new(platform::open_loaded(loaded_as), path)
}

impl Opened {
    fn new(outcome: Result<libloading::Library, libloading::Error>, path: &Path) -> Result<Self> {
        match outcome {
            Ok(library) => Ok(Self {
                library: ManuallyDrop::new(library),
                path: path.to_owned(),
            }),
            Err(cause) => {
                let summary = format!("the system cannot load {}", path.display());
                Err(Error::new(ErrorKind::Incompatible, summary)
                    .note(cause.source().unwrap_or(&cause).to_string())
                    .help("install what it lacks, or reinstall it"))
            }
        }
    }

    pub(crate) fn address(&self, symbol: &str) -> Result<NonNull<c_void>> {
        // SAFETY: the symbol is taken as a bare address, which assumes nothing about its type.
        let found = unsafe { self.library.get::<*mut c_void>(symbol) };
        if let Some(address) = found.ok().and_then(|address| NonNull::new(*address)) {
            return Ok(address);
        }
        let summary = format!("{} does not export {symbol}", paths::name_of(&self.path));
        Err(Error::new(ErrorKind::NotFound, summary)
            .note(format!("it is {}", self.path.display()))
            .help("use a version of the library that has this function"))
    }

    /// # Safety
    /// `F` must be the function pointer type that the symbol really has.
    pub(crate) unsafe fn function<F: Copy>(&self, symbol: &str) -> Result<F> {
        const {
            assert!(
                size_of::<F>() == size_of::<*mut c_void>(),
                "a symbol is a pointer"
            )
        };
        let address = self.address(symbol)?;
        // SAFETY: the sizes are equal, the library is never unloaded, and the caller vouches for
        // the type.
        Ok(unsafe { mem::transmute_copy(&address) })
    }
}
