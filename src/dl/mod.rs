//! Opens a shared library by its path. Kernel builds and the run-time loader share this.

pub(crate) mod driver;
pub(crate) mod nvrtc;

use std::error::Error as _;
use std::ffi::c_void;
use std::path::{Path, PathBuf};
use std::ptr::NonNull;

use crate::error::{Error, ErrorKind, Result};
use crate::sys::paths;

/// A library that stays loaded. CUDA's libraries start threads and register exit handlers, so none can be unloaded.
#[derive(Debug)]
pub(crate) struct Opened {
    library: std::mem::ManuallyDrop<libloading::Library>,
    pub path: PathBuf,
}

pub(crate) fn open(path: &Path) -> Result<Opened> {
    // SAFETY: loading runs the library's initialisers. Callers pass a file that was found and checked as a CUDA library.
    #[cfg(not(windows))]
    let library = unsafe { libloading::Library::new(path) };
    // SAFETY: as above. The flag makes Windows look for dependencies beside the file, not in the current directory.
    #[cfg(windows)]
    let library = unsafe {
        use libloading::os::windows::{
            LOAD_LIBRARY_SEARCH_DEFAULT_DIRS, LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR, Library,
        };
        let flags = LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR | LOAD_LIBRARY_SEARCH_DEFAULT_DIRS;
        Library::load_with_flags(path.components().collect::<PathBuf>(), flags)
            .map(libloading::Library::from)
    };
    let library = library.map_err(|cause| {
        Error::new(
            ErrorKind::Incompatible,
            format!("the system cannot load {}", path.display()),
        )
        .note(
            cause
                .source()
                .map_or_else(|| cause.to_string(), ToString::to_string),
        )
        .help("install what it lacks, or reinstall it")
    })?;
    Ok(Opened {
        library: std::mem::ManuallyDrop::new(library),
        path: path.to_owned(),
    })
}

impl Opened {
    pub(crate) fn address(&self, symbol: &str) -> Result<NonNull<c_void>> {
        // SAFETY: the symbol is taken as a bare address, which assumes nothing about its type.
        let address = unsafe { self.library.get::<*mut c_void>(symbol) }
            .ok()
            .and_then(|address| NonNull::new(*address));
        address.ok_or_else(|| {
            Error::new(
                ErrorKind::NotFound,
                format!("{} does not export {symbol}", paths::name_of(&self.path)),
            )
            .note(format!("it is {}", self.path.display()))
            .help("use a version of the library that has this function")
        })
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
        // SAFETY: the sizes are equal, the library is never unloaded, and the caller vouches for the type.
        self.address(symbol)
            .map(|address| unsafe { std::mem::transmute_copy(&address) })
    }
}
