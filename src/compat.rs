//! Which versions belong together. These are pure functions of the numbers.

use semver::Version;

use crate::error::{Error, ErrorKind, Result};

/// The first CUDA major whose libraries we look for by name.
pub(crate) const FIRST_MAJOR: u64 = 9;

/// The last major that is known by name without a toolkit that has it.
/// Later ones work once they are found.
pub(crate) const LAST_MAJOR: u64 = 15;

/// A CUDA release, and the Linux driver that came with it.
struct DriverOfRelease {
    major: u64,
    minor: u64,
    driver: u64,
}

const fn release(major: u64, minor: u64, driver: u64) -> DriverOfRelease {
    DriverOfRelease {
        major,
        minor,
        driver,
    }
}

/// From NVIDIA's release notes, oldest first.
const DRIVERS: &[DriverOfRelease] = &[
    release(9, 0, 384),
    release(9, 1, 390),
    release(9, 2, 396),
    release(10, 0, 410),
    release(10, 1, 418),
    release(10, 2, 440),
    release(11, 0, 450),
    release(11, 1, 455),
    release(11, 2, 460),
    release(11, 3, 465),
    release(11, 4, 470),
    release(11, 5, 495),
    release(11, 6, 510),
    release(11, 7, 515),
    release(11, 8, 520),
    release(12, 0, 525),
    release(12, 1, 530),
    release(12, 2, 535),
    release(12, 3, 545),
    release(12, 4, 550),
    release(12, 5, 555),
    release(12, 6, 560),
    release(12, 8, 570),
    release(12, 9, 575),
    release(13, 0, 580),
    release(13, 1, 590),
    release(13, 2, 595),
];

/// The oldest driver that runs native code of this major.
/// A major past our table needs at least what the last one in it needs.
pub(crate) fn oldest_driver(major: u64) -> u64 {
    let first_release = DRIVERS
        .iter()
        .rfind(|row| row.minor == 0 && row.major <= major);
    first_release.map_or(0, |row| row.driver)
}

/// The oldest driver that can compile the PTX of this release.
/// A release past our table needs a newer driver than any in it.
#[cfg(any(feature = "kernels", feature = "cli", test))]
pub(crate) fn oldest_driver_for_ptx(toolkit: &Version) -> u64 {
    let wanted = (toolkit.major, toolkit.minor);
    let Some(row) = DRIVERS.iter().rfind(|row| (row.major, row.minor) <= wanted) else {
        return 0;
    };
    let is_listed = (row.major, row.minor) == wanted;
    if is_listed {
        row.driver
    } else {
        row.driver + 1
    }
}

/// The releases that we know of, newest first.
pub(crate) fn known_releases() -> impl Iterator<Item = Version> {
    let newest_first = DRIVERS.iter().rev();
    newest_first.map(|row| Version::new(row.major, row.minor, 0))
}

/// Whether the numbers in a shared library's name allow it to be of this version.
pub(crate) fn name_fits(numbers: &[u64], version: &Version) -> bool {
    match *numbers {
        [] => true,
        [major, minor, _, ..] => (major, minor) == (version.major, version.minor),
        // A soname such as `libcudart.so.11.0` serves all of 11.
        [major, ..] => major == version.major,
    }
}

/// `nvlink` takes no device runtime that is newer than itself or of another major.
#[cfg(any(feature = "kernels", feature = "cli"))]
pub(crate) fn device_runtime_fits(nvlink: &Version, cudadevrt: &Version) -> bool {
    nvlink.major == cudadevrt.major && nvlink.minor >= cudadevrt.minor
}

/// nvJitLink reads what NVRTC writes, and knows no later format than its own.
pub(crate) fn jit_linker_fits(linker: Option<&Version>, nvrtc: Option<&Version>) -> Result<()> {
    let (Some(linker), Some(nvrtc)) = (linker, nvrtc) else {
        return Ok(());
    };
    if (linker.major, linker.minor) >= (nvrtc.major, nvrtc.minor) {
        return Ok(());
    }
    let summary =
        format!("nvJitLink {linker} is older than NVRTC {nvrtc}, whose output it cannot link");
    Err(Error::new(ErrorKind::Incompatible, summary))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ptx_needs_the_driver_of_its_release_and_native_code_that_of_its_major() {
        assert_eq!(oldest_driver(12), 525);
        assert_eq!(oldest_driver_for_ptx(&Version::new(12, 9, 86)), 575);
        assert!(oldest_driver_for_ptx(&Version::new(14, 0, 0)) > 595);
        assert_eq!(oldest_driver(14), 580);
    }
}
