//! The libraries that are in this process already.

use std::path::PathBuf;

#[cfg(target_os = "linux")]
pub(super) fn paths() -> Vec<PathBuf> {
    use std::ffi::{CStr, OsStr, c_int, c_void};
    use std::os::unix::ffi::OsStrExt;

    unsafe extern "C" fn collect(
        info: *mut libc::dl_phdr_info,
        _size: usize,
        paths: *mut c_void,
    ) -> c_int {
        // SAFETY: the loader passes a valid record whose name is null or a C string, and `paths` is the vector below.
        unsafe {
            if !(*info).dlpi_name.is_null() {
                (*paths.cast::<Vec<PathBuf>>())
                    .push(OsStr::from_bytes(CStr::from_ptr((*info).dlpi_name).to_bytes()).into());
            }
        }
        0
    }
    let mut paths: Vec<PathBuf> = Vec::new();
    // SAFETY: the callback has the documented signature, and the vector outlives the call.
    unsafe { libc::dl_iterate_phdr(Some(collect), (&raw mut paths).cast()) };
    paths
        .into_iter()
        .filter_map(|path| std::path::absolute(path).ok())
        .collect()
}

#[cfg(windows)]
pub(super) fn paths() -> Vec<PathBuf> {
    use std::os::windows::ffi::OsStringExt;

    #[link(name = "kernel32")]
    unsafe extern "system" {
        fn GetCurrentProcess() -> isize;
        fn K32EnumProcessModules(
            process: isize,
            modules: *mut isize,
            size: u32,
            needed: *mut u32,
        ) -> i32;
        fn GetModuleFileNameW(module: isize, name: *mut u16, size: u32) -> u32;
    }
    let (mut modules, mut needed, mut name) = (vec![0_isize; 4096], 0, vec![0_u16; 32768]);
    // SAFETY: the buffer is as long as the call is told.
    unsafe {
        K32EnumProcessModules(
            GetCurrentProcess(),
            modules.as_mut_ptr(),
            size_of_val(&modules[..]) as u32,
            &raw mut needed,
        )
    };
    modules.truncate(needed as usize / size_of::<isize>());
    let path_of = |module| {
        // SAFETY: the buffer is as long as the call is told; a module that has gone gives an empty name.
        let length = unsafe { GetModuleFileNameW(module, name.as_mut_ptr(), name.len() as u32) };
        std::ffi::OsString::from_wide(&name[..length as usize]).into()
    };
    modules.into_iter().map(path_of).collect()
}

/// No other system has CUDA.
#[cfg(not(any(target_os = "linux", windows)))]
pub(super) fn paths() -> Vec<PathBuf> {
    Vec::new()
}
