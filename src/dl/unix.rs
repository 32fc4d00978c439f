//! `dlopen`.

use std::path::Path;

use libloading::{Error, Library};

// The `libc` crate declares it only for glibc, though musl has it too.
#[cfg(all(feature = "runtime", target_os = "linux"))]
unsafe extern "C" {
    pub(crate) fn dlinfo(
        handle: *mut std::ffi::c_void,
        request: std::ffi::c_int,
        info: *mut std::ffi::c_void,
    ) -> std::ffi::c_int;
}

pub(super) fn open(path: &Path) -> Result<Library, Error> {
    // SAFETY: loading runs the library's initialisers. Callers pass a file that was checked as a
    // CUDA library.
    unsafe { Library::new(path) }
}

#[cfg(feature = "runtime")]
pub(super) fn open_loaded(loaded_as: &Path) -> Result<Library, Error> {
    use libloading::os::unix;

    let flags = unix::RTLD_LAZY | libc::RTLD_NOLOAD;
    // SAFETY: with RTLD_NOLOAD nothing is loaded, so no initialiser runs.
    unsafe { unix::Library::open(Some(loaded_as), flags) }.map(Library::from)
}

/// Has the system's loader find and load one of the driver's libraries, and tells which file it
/// took.
#[cfg(all(feature = "runtime", target_os = "linux"))]
pub(crate) fn open_by_name(name: &str) -> Option<std::path::PathBuf> {
    use std::ffi::{CStr, OsStr, c_char};
    use std::os::unix::ffi::OsStrExt;

    const RTLD_DI_LINKMAP: std::ffi::c_int = 2;

    /// The start of `struct link_map`.
    #[repr(C)]
    struct LinkMap {
        bias: usize,
        name: *const c_char,
    }

    // SAFETY: loading runs the initialisers of the library that any CUDA program on this machine
    // gets.
    let library = unsafe { libloading::os::unix::Library::new(name) }.ok()?;
    let handle = library.into_raw();
    let mut map: *const LinkMap = std::ptr::null();
    // SAFETY: the handle is never closed, and this request gives its record, whose name is a C
    // string.
    let path = unsafe {
        if dlinfo(handle, RTLD_DI_LINKMAP, (&raw mut map).cast()) != 0 {
            return None;
        }
        CStr::from_ptr((*map).name)
    };
    std::path::absolute(OsStr::from_bytes(path.to_bytes())).ok()
}

/// No other Unix has CUDA.
#[cfg(all(feature = "runtime", not(target_os = "linux")))]
pub(crate) fn open_by_name(_name: &str) -> Option<std::path::PathBuf> {
    None
}
