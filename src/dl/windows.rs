//! `LoadLibraryExW`, always with flags that keep the current directory and `PATH` out of its
//! search.

use std::path::{Path, PathBuf};

use libloading::os::windows;
use libloading::{Error, Library};

pub(super) fn open(path: &Path) -> Result<Library, Error> {
    let flags =
        windows::LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR | windows::LOAD_LIBRARY_SEARCH_DEFAULT_DIRS;
    let with_backslashes: PathBuf = path.components().collect();
    // SAFETY: loading runs the library's initialisers. Callers pass a file that was checked as a
    // CUDA library.
    unsafe { windows::Library::load_with_flags(with_backslashes, flags) }.map(Library::from)
}

#[cfg(feature = "runtime")]
pub(super) fn open_loaded(loaded_as: &Path) -> Result<Library, Error> {
    windows::Library::open_already_loaded(loaded_as).map(Library::from)
}

/// The file of a loaded module.
#[cfg(feature = "runtime")]
pub(crate) fn module_path(module: isize) -> Option<PathBuf> {
    use std::os::windows::ffi::OsStringExt;

    const LONGEST_PATH: u32 = 32768;

    #[link(name = "kernel32")]
    unsafe extern "system" {
        fn GetModuleFileNameW(module: isize, name: *mut u16, size: u32) -> u32;
    }
    let mut buffer = vec![0; LONGEST_PATH as usize];
    // SAFETY: the buffer is as long as the call is told, and an unknown handle gives no name.
    let length = unsafe { GetModuleFileNameW(module, buffer.as_mut_ptr(), LONGEST_PATH) };
    buffer.truncate(length as usize);
    (length > 0).then(|| std::ffi::OsString::from_wide(&buffer).into())
}

/// Has Windows load one of the driver's libraries from its system directory, and tells which file
/// it took.
#[cfg(feature = "runtime")]
pub(crate) fn open_by_name(name: &str) -> Option<PathBuf> {
    let flags = windows::LOAD_LIBRARY_SEARCH_SYSTEM32;
    // SAFETY: loading runs the initialisers of the library that any CUDA program on this machine
    // gets.
    let library = unsafe { windows::Library::load_with_flags(name, flags) }.ok()?;
    module_path(library.into_raw())
}
