//! Loads NVRTC so that it works.

use std::ffi::c_int;
use std::path::{Path, PathBuf};

use semver::Version;

use super::Opened;
use crate::error::Result;
use crate::parts::needs;
use crate::sys::paths;
use crate::target::Target;
use crate::{catalog, version};

/// NVRTC opens its built-ins by name, and the copy in the wheels has no run path to find them with.
pub(crate) fn open(path: &Path) -> Result<Opened> {
    let nvrtc = super::open(path)?;
    let library = catalog::library("nvrtc")?;
    let numbers = |file: &PathBuf| version::numbers(paths::name_of(file));
    let beside = |place: &Path| {
        let mut builtins = needs::companions(library, &Target::native(), place);
        builtins.retain(|file| numbers(file).len() == 2);
        Some(builtins).filter(|builtins| !builtins.is_empty())
    };
    let mut builtins = beside(path)
        .or_else(|| beside(&paths::resolved(path)))
        .unwrap_or_default();
    // Asking for the version starts NVRTC up, so it is done only where there is a choice.
    if builtins.len() > 1
        && let Some(Version { major, minor, .. }) = version(&nvrtc)
    {
        builtins.retain(|file| {
            [[major, minor], [64, major * 10 + minor]]
                .iter()
                .any(|own| numbers(file) == own)
        });
    }
    builtins.first().map(|file| super::open(file)).transpose()?;
    Ok(nvrtc)
}

pub(crate) fn version(nvrtc: &Opened) -> Option<Version> {
    let (mut major, mut minor) = (0, 0);
    // SAFETY: the signature is that of nvrtc.h, and the pointers are to live integers.
    let status = unsafe {
        nvrtc
            .function::<unsafe extern "C" fn(*mut c_int, *mut c_int) -> c_int>("nvrtcVersion")
            .ok()?(&raw mut major, &raw mut minor)
    };
    (status == 0 && major > 0)
        .then(|| Version::new(major.unsigned_abs().into(), minor.unsigned_abs().into(), 0))
}
