//! Whether a library file may serve this process.

use semver::{Version, VersionReq};

use super::library_file::LibraryFile;
use crate::catalog::Origin;
use crate::compat;
use crate::error::{Error, ErrorKind, Result};
use crate::version::{self, Verdict};

pub(super) enum Refusal {
    /// It does not meet what the program or the user asked for.
    Setting(Error),
    /// It is known not to work here, which `CUDA_BUILD_GUARD_RAILS=warn` overrides.
    GuardRail(Error),
}

pub(super) struct Rules<'a> {
    pub ranges: &'a [VersionReq],
    /// What our own module uses: the libraries that we have handed out or are loading, and its
    /// static runtime.
    pub in_use: &'a [LibraryFile],
    /// Every CUDA library in the process, whoever loaded it.
    pub in_process: &'a [LibraryFile],
    /// The newest CUDA major that the installed driver runs.
    pub driver_major: Option<u64>,
}

impl Rules<'_> {
    pub(super) fn check(&self, file: &LibraryFile) -> Result<(), Refusal> {
        if file.library.product.origin == Origin::Driver {
            return Ok(());
        }
        for range in self.ranges {
            within_range(file, range).map_err(Refusal::Setting)?;
        }
        for other in self.in_use.iter().chain(self.nearest_in_process(file)) {
            belong_together(file, other).map_err(Refusal::GuardRail)?;
        }
        runs_on_driver(file, self.driver_major).map_err(Refusal::GuardRail)
    }

    /// The libraries that a file would join. Others may have brought several CUDAs into the
    /// process, as Python packages do. The file then has to belong only with those of its own major
    /// and installation.
    fn nearest_in_process(&self, file: &LibraryFile) -> Vec<&LibraryFile> {
        let mut nearest: Vec<&LibraryFile> = self.in_process.iter().chain(self.in_use).collect();
        let same_major = |other: &&LibraryFile| other.major() == file.major();
        if nearest.iter().any(same_major) {
            nearest.retain(same_major);
        }
        let same_installation = |other: &&LibraryFile| other.installation == file.installation;
        if nearest.iter().any(same_installation) {
            nearest.retain(same_installation);
        }
        nearest
    }
}

fn is_add_on(file: &LibraryFile) -> bool {
    file.library.product.origin == Origin::AddOn
}

/// The range must be proven for the toolkit's libraries. An add-on serves a whole major.
fn within_range(file: &LibraryFile, range: &VersionReq) -> Result<()> {
    let known: Vec<u64> = file.major().into_iter().chain(file.minor()).collect();
    match version::judge(range, &known) {
        Verdict::Outside => {
            let summary = format!("{file} is outside the program's range {range}");
            Err(Error::new(ErrorKind::Incompatible, summary))
        }
        Verdict::Unknown if !is_add_on(file) => {
            let summary = format!("{file} cannot be shown to be in the program's range {range}");
            Err(Error::new(ErrorKind::InsufficientMetadata, summary))
        }
        Verdict::Inside | Verdict::Unknown => Ok(()),
    }
}

fn known_to_differ(one: Option<u64>, other: Option<u64>) -> bool {
    one.is_some() && other.is_some() && one != other
}

/// Two libraries belong together if they are of one installation or one release. Add-ons and
/// nvJitLink, which are made to be mixed, need only the same major.
fn belong_together(file: &LibraryFile, present: &LibraryFile) -> Result<()> {
    let mixes = |file: &LibraryFile| is_add_on(file) || file.library.name == "nvJitLink";
    let may_differ_in_minor =
        file.installation == present.installation || mixes(file) || mixes(present);
    if known_to_differ(file.major(), present.major())
        || (known_to_differ(file.minor(), present.minor()) && !may_differ_in_minor)
    {
        let summary = format!("{file} does not belong with {present}, which is in this process");
        return Err(Error::new(ErrorKind::Incompatible, summary));
    }
    let (linker, nvrtc) = match (file.library.name, present.library.name) {
        ("nvJitLink", "nvrtc") => (file, present),
        ("nvrtc", "nvJitLink") => (present, file),
        _ => return Ok(()),
    };
    let release = |file: &LibraryFile| Some(Version::new(file.major()?, file.minor()?, 0));
    compat::jit_linker_fits(release(linker).as_ref(), release(nvrtc).as_ref())
}

fn runs_on_driver(file: &LibraryFile, driver_major: Option<u64>) -> Result<()> {
    if let (Some(major), Some(driver_major)) = (file.major(), driver_major)
        && major > driver_major
    {
        let summary = format!(
            "{file} needs driver {} or later, and the installed one runs up to CUDA {driver_major}",
            compat::oldest_driver(major),
        );
        return Err(Error::new(ErrorKind::Incompatible, summary).help("upgrade the NVIDIA driver"));
    }
    Ok(())
}
