//! Decides which GPU architectures to compile for.

use super::arch::{self, Arch, Spec};
use crate::cargo::Build;
use crate::error::{Error, ErrorKind, Result};
use crate::version;

type Release = (u64, u64);

/// Each architecture, with the first and the last release that has it. It serves toolkits whose compiler cannot be
/// asked, and reports.
const HISTORY: &[(u32, Release, Option<Release>)] = &[
    (20, (3, 0), Some((8, 0))),
    (30, (4, 2), Some((10, 2))),
    (35, (5, 0), Some((11, 8))),
    (37, (6, 5), Some((11, 8))),
    (50, (6, 0), Some((12, 9))),
    (52, (6, 5), Some((12, 9))),
    (53, (7, 0), Some((12, 9))),
    (60, (8, 0), Some((12, 9))),
    (61, (8, 0), Some((12, 9))),
    (62, (8, 0), Some((12, 9))),
    (70, (9, 0), Some((12, 9))),
    (72, (9, 2), Some((12, 9))),
    (75, (10, 0), None),
    (80, (11, 0), None),
    (86, (11, 1), None),
    (87, (11, 4), None),
    (88, (13, 0), None),
    (89, (11, 8), None),
    (90, (11, 8), None),
    (100, (12, 8), None),
    (101, (12, 8), Some((12, 9))),
    (103, (12, 9), None),
    (110, (13, 0), None),
    (120, (12, 8), None),
    (121, (12, 9), None),
];

pub(crate) fn known_for(release: &semver::Version) -> Vec<u32> {
    let release = (release.major, release.minor);
    let has = |(_, first, last): &&(u32, _, Option<_>)| {
        *first <= release && last.is_none_or(|last| release <= last)
    };
    HISTORY
        .iter()
        .filter(has)
        .map(|(capability, ..)| *capability)
        .collect()
}

/// What a crate says about architectures.
#[cfg(feature = "kernels")]
#[derive(Clone, Debug, Default)]
pub(crate) struct Wishes {
    pub archs: Option<String>,
    pub defaults: Option<String>,
    pub minimum: u32,
}

/// Works out one list against what one compiler supports.
pub(crate) struct Resolver<'a> {
    pub build: &'a Build,
    pub supported: &'a [u32],
    pub minimum: u32,
}

impl Resolver<'_> {
    /// The architectures that the crate or a variable chose, if either did.
    pub(crate) fn chosen(&self, in_code: Option<&str>) -> Result<Option<Vec<Arch>>> {
        if let Some(list) = in_code {
            return self
                .expand(list, false)
                .map(Some)
                .map_err(|error| error.note("it comes from the crate's `archs` or flags"));
        }
        let cx = &self.build.cx;
        let Some(setting) = cx
            .setting("CUDAARCHS")
            .or_else(|| cx.setting("CUDA_COMPUTE_CAP"))
        else {
            return Ok(None);
        };
        self.expand(&setting.value, false)
            .map(Some)
            .map_err(|error| {
                error.note(format!("it comes from {}={}", setting.name, setting.value))
            })
    }

    /// The first that applies of: a choice, the local GPUs, the crate's defaults. `None` leaves only the portable set.
    #[cfg(feature = "kernels")]
    pub(crate) fn preferred(&self, wishes: &Wishes) -> Result<Option<Vec<Arch>>> {
        if let Some(chosen) = self.chosen(wishes.archs.as_deref())? {
            return Ok(Some(chosen));
        }
        if let Some(local) = self.local(true)? {
            return Ok(Some(local));
        }
        let defaults = wishes
            .defaults
            .as_deref()
            .map(|list| self.expand(list, true))
            .transpose()?;
        Ok(defaults.filter(|defaults| !defaults.is_empty()))
    }

    /// Native code for each supported architecture, or each major's oldest, and PTX for the newest.
    pub(crate) fn spread(&self, majors_only: bool) -> Result<Vec<Arch>> {
        let mut archs: Vec<Arch> = Vec::new();
        for &capability in self
            .supported
            .iter()
            .filter(|capability| **capability >= self.minimum)
        {
            if !majors_only
                || archs
                    .last()
                    .is_none_or(|last| last.capability / 10 != capability / 10)
            {
                archs.push(Arch {
                    capability,
                    suffix: None,
                    real: true,
                    ptx: false,
                });
            }
        }
        archs
            .last_mut()
            .ok_or_else(|| self.unsupported(self.minimum))?
            .ptx = true;
        Ok(archs)
    }

    /// Code for this machine's GPUs. `passes_over_old` leaves out one that is too old as long as another will do.
    fn local(&self, passes_over_old: bool) -> Result<Option<Vec<Arch>>> {
        let gpus = if self.build.cx.is_cross() {
            Vec::new()
        } else {
            super::local_gpus(self.build)
        };
        let (mut archs, mut too_old) = (Vec::new(), None);
        for gpu in gpus {
            let Some(&nearest) = self
                .supported
                .iter()
                .rfind(|&&known| known <= gpu && known >= self.minimum)
            else {
                too_old = Some(if gpu < self.minimum {
                    self.below_minimum(gpu)
                } else {
                    self.unsupported(gpu)
                });
                continue;
            };
            if nearest != gpu {
                let release = version::release(self.build.version());
                self.build.cargo.warn(&format!(
                    "CUDA {release} does not know this machine's sm_{gpu} GPU; it gets the PTX of sm_{nearest}"
                ));
            }
            archs.push(Arch {
                capability: nearest,
                suffix: None,
                real: nearest == gpu,
                ptx: true,
            });
        }
        match too_old {
            Some(error) if archs.is_empty() || !passes_over_old => Err(error
                .note("that is this machine's GPU")
                .help("set CUDAARCHS to build for other machines")),
            _ => Ok(Some(merged(archs)).filter(|archs| !archs.is_empty())),
        }
    }

    /// A crate's defaults are written for all toolkits, so with `lenient` what does not fit this one is dropped.
    fn expand(&self, list: &str, lenient: bool) -> Result<Vec<Arch>> {
        let mut archs = Vec::new();
        for spec in arch::parse_list(list)? {
            match spec {
                Spec::One(arch) => match self.check(&arch) {
                    Ok(()) => archs.push(arch),
                    Err(_) if lenient => {}
                    Err(error) => return Err(error),
                },
                Spec::All | Spec::AllMajor => archs.extend(self.spread(spec == Spec::AllMajor)?),
                Spec::Native if lenient => {}
                Spec::Native => archs.extend(self.local(false)?.ok_or_else(|| {
                    Error::new(
                        ErrorKind::NotFound,
                        "`native` needs a local GPU, and none was found or this is a cross build",
                    )
                    .help("name the architectures, as in CUDAARCHS=\"80;89\"")
                })?),
            }
        }
        Ok(merged(archs))
    }

    fn check(&self, arch: &Arch) -> Result<()> {
        if arch.capability < self.minimum {
            return Err(self.below_minimum(arch.capability));
        }
        if !self.supported.contains(&arch.capability) {
            return Err(self.unsupported(arch.capability));
        }
        let (oldest, since) = match arch.suffix {
            Some('a') => (90, (12, 0)),
            Some(_) => (100, (12, 9)),
            None => return Ok(()),
        };
        let release = self.build.version();
        if arch.capability < oldest || (release.major, release.minor) < since {
            return Err(Error::new(
                ErrorKind::Incompatible,
                format!(
                    "CUDA {} has no sm_{}",
                    version::release(release),
                    arch.name()
                ),
            )
            .note(format!(
                "that suffix needs sm_{oldest} and CUDA {}.{} or later",
                since.0, since.1
            ))
            .help(format!("use {}", arch.capability)));
        }
        Ok(())
    }

    fn below_minimum(&self, capability: u32) -> Error {
        Error::new(
            ErrorKind::Incompatible,
            format!(
                "this crate's kernels need sm_{} or later, not sm_{capability}",
                self.minimum
            ),
        )
    }

    fn unsupported(&self, capability: u32) -> Error {
        let release = self.build.version();
        let supported = self
            .supported
            .iter()
            .map(u32::to_string)
            .collect::<Vec<_>>()
            .join(", ");
        let error = Error::new(
            ErrorKind::Incompatible,
            format!(
                "CUDA {} cannot compile for sm_{capability}",
                version::release(release)
            ),
        )
        .note(format!("it supports {supported}"));
        match HISTORY.iter().find(|(known, ..)| *known == capability) {
            Some((_, (major, minor), _)) if (release.major, release.minor) < (*major, *minor) => {
                error.help(format!("set CUDA_PATH to CUDA {major}.{minor} or later"))
            }
            Some((_, _, Some((major, minor)))) => error.help(format!(
                "the last toolkit that has it is CUDA {major}.{minor}; set CUDA_PATH to that"
            )),
            _ => error.help("choose one of those, or set CUDA_PATH to a newer toolkit"),
        }
    }
}

/// Sorted, with one entry for each architecture.
fn merged(mut archs: Vec<Arch>) -> Vec<Arch> {
    archs.sort();
    archs.dedup_by(|later, kept| {
        let is_same = later.name() == kept.name();
        if is_same {
            (kept.real, kept.ptx) = (kept.real || later.real, kept.ptx || later.ptx);
        }
        is_same
    });
    archs
}
