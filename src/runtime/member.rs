//! Which CUDA a library file belongs to, and whether it may join this process.

use std::fmt;
use std::path::{Path, PathBuf};

use semver::{Version, VersionReq};

use crate::catalog::{LibraryInfo, Origin, file_names};
use crate::compat;
use crate::discovery::{FoundVia, Installation, place};
use crate::environment::Context;
use crate::error::{Error, ErrorKind, Result};
use crate::parts::system_loader;
use crate::sys::paths;

/// More minors than any major has had.
const MINORS: u64 = 32;

/// A library file, with what can be told about its CUDA release.
#[derive(Clone, Debug)]
pub(super) struct Member {
    pub library: &'static LibraryInfo,
    pub path: PathBuf,
    pub via: FoundVia,
    /// The root of the installation that the real file lies in.
    pub home: PathBuf,
    pub major: Option<u64>,
    pub minor: Option<u64>,
    /// The library's own version, from its name.
    pub numbers: Vec<u64>,
}

impl Member {
    pub(super) fn of(
        cx: &Context,
        library: &'static LibraryInfo,
        path: PathBuf,
        via: FoundVia,
        within: Option<&Installation>,
    ) -> Self {
        let product = library.product;
        let real = if path.is_symlink() {
            paths::resolved(&path)
        } else {
            path.clone()
        };
        let numbers = file_names::numbers_of(&real, library.shared_stem(&cx.target));
        let prefix = within.map_or_else(
            || place::climb(&real),
            |installation| installation.prefix.clone(),
        );
        let named_major = numbers
            .first()
            .copied()
            .filter(|_| library.numbered_like_toolkit);
        let (major, minor) = match (product.origin, &numbers[..]) {
            (Origin::Driver, _) => (None, None),
            (Origin::AddOn, _) => (crate::parts::provenance::built_for(&real, product), None),
            (_, [major, minor, _, ..]) if named_major.is_some() && product.follows_release() => {
                (Some(*major), Some(*minor))
            }
            _ => {
                let opened = within
                    .is_none()
                    .then(|| Installation::open(cx, std::slice::from_ref(&prefix), &via))
                    .flatten();
                let around = within.or(opened.as_ref());
                let packaged = around
                    .filter(|_| product.follows_release())
                    .and_then(|around| around.package(product));
                let release = packaged
                    .map(|package| &package.version)
                    .or(around.and_then(Installation::version));
                match release
                    .filter(|release| named_major.is_none_or(|major| major == release.major))
                {
                    Some(release) => (Some(release.major), Some(release.minor)),
                    None => (
                        named_major.or_else(|| crate::parts::provenance::built_for(&real, product)),
                        None,
                    ),
                }
            }
        };
        Self {
            library,
            path,
            via,
            home: prefix.real,
            major,
            minor,
            numbers,
        }
    }

    fn release(&self) -> Option<Version> {
        Some(Version::new(self.major?, self.minor?, 0))
    }

    fn is_add_on(&self) -> bool {
        self.library.product.origin == Origin::AddOn
    }

    /// The program's range must be proven for the toolkit's libraries. An add-on serves a whole major.
    pub(super) fn is_within(&self, range: &VersionReq) -> Result<()> {
        let minors = self.minor.map_or(0..MINORS, |minor| minor..minor + 1);
        let verdicts: Vec<bool> = self
            .major
            .iter()
            .flat_map(|&major| {
                minors
                    .clone()
                    .map(move |minor| range.matches(&Version::new(major, minor, 0)))
            })
            .collect();
        if !verdicts.is_empty() && !verdicts.contains(&true) {
            return Err(Error::new(
                ErrorKind::Incompatible,
                format!("{self} is outside the program's range {range}"),
            ));
        }
        if !self.is_add_on() && (verdicts.is_empty() || verdicts.contains(&false)) {
            return Err(Error::new(
                ErrorKind::InsufficientMetadata,
                format!("{self} cannot be shown to be in the program's range {range}"),
            ));
        }
        Ok(())
    }

    /// Two libraries belong together if they are of one installation or one release. Add-ons and nvJitLink, which are
    /// made to be mixed, need only the same major.
    pub(super) fn fits(&self, present: &Self) -> Result<()> {
        let differs = |ours: Option<u64>, theirs: Option<u64>| {
            ours.zip(theirs)
                .is_some_and(|(ours, theirs)| ours != theirs)
        };
        let mixes = |member: &Self| member.is_add_on() || member.library.name == "nvJitLink";
        let is_stranger = self.home != present.home
            && !mixes(self)
            && !mixes(present)
            && differs(self.minor, present.minor);
        if differs(self.major, present.major) || is_stranger {
            return Err(Error::new(
                ErrorKind::Incompatible,
                format!("{self} does not belong with {present}, which is in this process"),
            ));
        }
        match (self.library.name, present.library.name) {
            ("nvJitLink", "nvrtc") => {
                compat::jit_linker_fits(self.release().as_ref(), present.release().as_ref())
            }
            ("nvrtc", "nvJitLink") => {
                compat::jit_linker_fits(present.release().as_ref(), self.release().as_ref())
            }
            _ => Ok(()),
        }
    }

    pub(super) fn runs_on(&self, driver: &Driver) -> Result<()> {
        match self.major {
            Some(major) if major > driver.newest_major => {
                let summary = format!(
                    "{self} needs driver {} or later, and the installed one runs up to CUDA {}",
                    compat::oldest_driver(major),
                    driver.newest_major
                );
                Err(Error::new(ErrorKind::Incompatible, summary).help("upgrade the NVIDIA driver"))
            }
            _ => Ok(()),
        }
    }
}

impl fmt::Display for Member {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.major, self.minor) {
            (Some(major), Some(minor)) => {
                write!(f, "{} (CUDA {major}.{minor})", self.path.display())
            }
            (Some(major), None) => write!(f, "{} (CUDA {major})", self.path.display()),
            _ => write!(f, "{}", self.path.display()),
        }
    }
}

pub(super) struct Driver {
    pub newest_major: u64,
}

impl Driver {
    /// From the file's name, which saves loading 90 MB. A release past our table may run majors that we do not know.
    pub(super) fn by_name(path: &Path) -> Option<Self> {
        let release = system_loader::driver_release(path, "cuda")?.major;
        let first_too_new =
            (0..=compat::LAST_MAJOR).find(|&major| compat::oldest_driver(major) > release)?;
        Some(Self {
            newest_major: first_too_new - 1,
        })
    }
}
