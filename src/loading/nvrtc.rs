//! Loads NVRTC so that it works.

use std::ffi::c_int;
use std::path::Path;

use semver::Version;

use super::Opened;
use crate::error::Result;
use crate::locate::names;
use crate::target::Target;
use crate::{catalog, files, text};

/// NVRTC opens its built-ins by name, and the copy in the wheels has no run path to find them with.
pub(crate) fn open(path: &Path) -> Result<Opened> {
    let nvrtc = super::open(path)?;
    let release = version(&nvrtc)
        .map(|version| [vec![version.major, version.minor], vec![64, version.major * 10 + version.minor]]);
    let is_own = |file: &Path| {
        release.as_ref().is_some_and(|spellings| spellings.contains(&text::numbers(files::name_of(file))))
    };
    let library = catalog::library("nvrtc")?;
    for place in [path.to_owned(), files::resolved(path)] {
        if let Some(builtins) = names::companions(library, &Target::native(), &place).iter().find(|file| is_own(file)) {
            super::open(builtins)?;
            break;
        }
    }
    Ok(nvrtc)
}

pub(crate) fn version(nvrtc: &Opened) -> Option<Version> {
    let (mut major, mut minor) = (0, 0);
    // SAFETY: the signature is that of nvrtc.h, and the pointers are to live integers.
    let status = unsafe {
        nvrtc.function::<unsafe extern "C" fn(*mut c_int, *mut c_int) -> c_int>("nvrtcVersion").ok()?(
            &raw mut major,
            &raw mut minor,
        )
    };
    (status == 0 && major > 0).then(|| Version::new(major.unsigned_abs().into(), minor.unsigned_abs().into(), 0))
}
