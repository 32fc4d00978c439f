//! The process-wide loader: its settings, and the choice of one file for each library.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};

use semver::VersionReq;

use super::candidates::Candidates;
use super::member::{Driver, Member};
use super::{Library, mapped};
use crate::catalog::{self, LIBRARIES, LibraryInfo, Origin, file_names};
use crate::discovery::{FoundVia, usable, variables};
use crate::environment::Context;
use crate::error::{Error, ErrorKind, Result};
use crate::parts::{self, system_loader};
use crate::sys::{self, paths};
use crate::{dl, version};

/// One answer for each row of the catalogue. Reading one takes no lock.
static ANSWERS: [OnceLock<Result<Library>>; LIBRARIES.len()] =
    [const { OnceLock::new() }; LIBRARIES.len()];

/// Held while a library is chosen, so that two threads cannot pick two that do not belong together.
static PROCESS: Mutex<Option<Process>> = Mutex::new(None);

/// Settings for [`load`] and everything built on it. Without any, the greatest version that fits wins.
///
/// ```
/// cuda_build::runtime::Loader::new().version("12").install()?;
/// # Ok::<(), cuda_build::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Loader {
    root: Option<PathBuf>,
    range: Option<String>,
    libraries: Vec<(String, PathBuf)>,
}

impl Loader {
    /// No settings.
    pub fn new() -> Self {
        Self::default()
    }

    /// Takes the toolkit's libraries only from this installation or directory, whatever the variables say.
    pub fn root(mut self, path: impl Into<PathBuf>) -> Self {
        self.root = Some(path.into());
        self
    }

    /// Takes only libraries of a CUDA release in this range, written as in `Cargo.toml`.
    pub fn version(mut self, range: &str) -> Self {
        self.range = Some(range.to_owned());
        self
    }

    /// Takes one library from this file or directory.
    pub fn library(mut self, name: &str, path: impl Into<PathBuf>) -> Self {
        self.libraries.push((name.to_owned(), path.into()));
        self
    }

    /// Makes these the process's settings. That is possible once, before anything is loaded.
    pub fn install(self) -> Result<()> {
        let configured = Process::new(self)?;
        match &mut *sys::lock(&PROCESS) {
            Some(_) => Err(Error::new(
                ErrorKind::BadSetting,
                "the loader is in use already, so its settings cannot change",
            )
            .help("call `Loader::install` once, before any other function of `runtime`")),
            unset => {
                *unset = Some(configured);
                Ok(())
            }
        }
    }
}

/// Loads a [shared library](crate::catalog::dynamic_libs) after those that it needs, or gives the copy that the process
/// has already. It never loads a stub, and never looks in the current directory.
pub fn load(name: &str) -> Result<&'static Library> {
    let index = catalog::library_index(name)?;
    match ANSWERS[index].get() {
        Some(answer) => answer.as_ref().map_err(Error::clone),
        None => load_first(&LIBRARIES[index]),
    }
}

#[cold]
fn load_first(library: &'static LibraryInfo) -> Result<&'static Library> {
    match &mut *sys::lock(&PROCESS) {
        Some(process) => process.load(library),
        unset => unset.insert(Process::new(Loader::new())?).load(library),
    }
}

struct Process {
    root: Option<PathBuf>,
    ranges: Vec<VersionReq>,
    paths: Vec<(&'static str, PathBuf)>,
    /// The CUDA libraries that are in the process, and those whose dependencies are being loaded.
    members: Vec<Member>,
}

impl Process {
    fn new(settings: Loader) -> Result<Self> {
        let absolute =
            |path: &Path| std::path::absolute(path).map_err(|cause| Error::io("use", path, &cause));
        let mut paths = Vec::new();
        for (name, path) in &settings.libraries {
            paths.insert(0, (catalog::library(name)?.name, absolute(path)?));
        }
        let mut ranges = Vec::from_iter(settings.range.as_deref().map(version::range).transpose()?);
        ranges.extend(
            Context::native()
                .setting("CUDA_BUILD_VERSION")
                .map(|pin| version::pin(&pin.value))
                .transpose()?,
        );
        Ok(Self {
            root: settings.root.as_deref().map(absolute).transpose()?,
            ranges,
            paths,
            members: Vec::new(),
        })
    }

    fn load(&mut self, library: &'static LibraryInfo) -> Result<&'static Library> {
        let answer = &ANSWERS[catalog::library_index(library.name)?];
        let answer = answer.get().unwrap_or_else(|| {
            let loaded = self.choose_and_open(&Context::native(), library);
            answer.get_or_init(|| loaded)
        });
        answer.as_ref().map_err(Error::clone)
    }

    fn note_what_is_mapped(&mut self, cx: &Context) {
        for path in mapped::paths() {
            let is_it = |library: &&LibraryInfo| {
                file_names::version_part(paths::name_of(&path), library.shared_stem(&cx.target))
                    .is_some()
            };
            if let Some(library) = LIBRARIES.iter().find(is_it)
                && self
                    .members
                    .iter()
                    .all(|known| known.library.name != library.name)
            {
                self.members
                    .push(Member::of(cx, library, path, FoundVia::Process, None));
            }
        }
    }

    fn choose_and_open(&mut self, cx: &Context, library: &'static LibraryInfo) -> Result<Library> {
        if !cx.target.has_cuda() || !library.ships_for(&cx.target) || !library.shared {
            let summary = format!(
                "NVIDIA does not ship a shared {} for {}",
                library.name, cx.target.triple
            );
            return Err(Error::new(ErrorKind::NotAvailable, summary));
        }
        if let Some(setting) = variables::switched_off(cx)? {
            return Err(Error::new(
                ErrorKind::NotFound,
                format!("CUDA is switched off by {setting}"),
            )
            .help("unset it"));
        }
        self.note_what_is_mapped(cx);
        let present = self
            .members
            .iter()
            .find(|member| member.library.name == library.name)
            .cloned();
        let was_already_loaded = present.is_some();
        let member = match present {
            Some(present) => self.check_present(cx, &present).map(|()| present)?,
            None => self.choose(cx, library)?,
        };
        if !was_already_loaded {
            self.members.push(member.clone());
        }
        let opened = self.open(&member).inspect_err(|_| {
            self.members
                .retain(|known| was_already_loaded || known.path != member.path)
        })?;
        Ok(Library {
            name: library.name,
            opened,
            via: member.via,
            was_already_loaded,
        })
    }

    fn open(&mut self, member: &Member) -> Result<dl::Opened> {
        for (other, is_required) in crate::parts::needs::shared_needs(member.library, &member.path)
        {
            // One that is being loaded further up has no answer yet, and must not be asked for again.
            if self
                .members
                .iter()
                .all(|known| known.library.name != other.name)
                && let Err(error) = self.load(other)
                && is_required
            {
                return Err(error.note(format!("{} needs it", member.path.display())));
            }
        }
        if member.library.name == "nvrtc" {
            dl::nvrtc::open(&member.path)
        } else {
            dl::open(&member.path)
        }
    }

    fn own_path(&self, library: &LibraryInfo) -> Option<&Path> {
        self.paths
            .iter()
            .find(|(name, _)| *name == library.name)
            .map(|(_, path)| path.as_path())
    }

    /// A second copy cannot be loaded beside the first, so the first must meet the program's settings.
    fn check_present(&mut self, cx: &Context, present: &Member) -> Result<()> {
        let conflict = |what: String| {
            Error::new(
                ErrorKind::Incompatible,
                format!(
                    "{} is in this process already, and {what}",
                    present.path.display()
                ),
            )
            .help("find what links or loads it, and make that use the same library")
        };
        if usable::is_stub(&present.path) {
            return Err(conflict("is a stub".to_owned()));
        }
        let (own_path, root) = (self.own_path(present.library), self.root.as_deref());
        if own_path.is_some()
            || (root.is_some() && present.library.product.origin == Origin::Toolkit)
        {
            let mut pinned = Candidates::new(cx, present.library);
            pinned.gather(own_path, root, &[])?;
            if !pinned
                .found
                .iter()
                .any(|member| paths::resolved(&member.path) == paths::resolved(&present.path))
            {
                return Err(conflict(format!(
                    "is not from {}",
                    pinned.pin.unwrap_or_default()
                )));
            }
        }
        self.meets_ranges(present)?;
        let driver = self.driver(cx, present.library);
        self.passes_guard_rails(present, driver.as_ref())
            .or_else(|mismatch| cx.refuse(mismatch))
    }

    fn meets_ranges(&self, member: &Member) -> Result<()> {
        let is_driver = member.library.product.origin == Origin::Driver;
        self.ranges
            .iter()
            .filter(|_| !is_driver)
            .try_for_each(|range| member.is_within(range))
    }

    fn passes_guard_rails(&self, member: &Member, driver: Option<&Driver>) -> Result<()> {
        self.members
            .iter()
            .try_for_each(|present| member.fits(present))?;
        driver.map_or(Ok(()), |driver| member.runs_on(driver))
    }

    /// The installed driver, for a library that it must be able to run.
    fn driver(&mut self, cx: &Context, for_library: &LibraryInfo) -> Option<Driver> {
        let cuda = catalog::library("cuda")
            .ok()
            .filter(|_| for_library.product.origin != Origin::Driver)?;
        let present = self
            .members
            .iter()
            .find(|member| member.library.name == cuda.name)
            .cloned();
        let path = present.or_else(|| self.choose(cx, cuda).ok())?.path;
        Driver::by_name(&path).or_else(|| {
            let version = dl::driver::version(&self.load(cuda).ok()?.opened).ok()?;
            Some(Driver {
                newest_major: version.major,
            })
        })
    }

    fn choose(&mut self, cx: &Context, library: &'static LibraryInfo) -> Result<Member> {
        let mut candidates = Candidates::new(cx, library);
        candidates.gather(self.own_path(library), self.root.as_deref(), &self.members)?;
        let Candidates {
            mut found,
            rejections,
            pin,
            ..
        } = candidates;
        let is_at_home = |member: &Member| {
            self.members
                .iter()
                .any(|present| present.home == member.home && present.major.is_some())
        };
        found.sort_by_cached_key(|member| {
            std::cmp::Reverse((
                is_at_home(member),
                member.major,
                member.minor,
                member.numbers.first().copied(),
            ))
        });
        let driver = if found.is_empty() {
            None
        } else {
            self.driver(cx, library)
        };
        let (mut refusals, mut tolerable) = (Vec::new(), None);
        for member in found {
            match self
                .meets_ranges(&member)
                .map(|()| self.passes_guard_rails(&member, driver.as_ref()))
            {
                Ok(Ok(())) => return Ok(member),
                Ok(Err(mismatch)) => {
                    tolerable.get_or_insert(member);
                    refusals.push(mismatch);
                }
                Err(outside) => refusals.push(outside),
            }
        }
        let mut notes: Vec<String> = rejections.into_iter().map(|file| file.note).collect();
        let error = match (refusals.split_first(), &pin) {
            (Some((first, others)), _) => {
                notes.extend(others.iter().map(|other| other.summary().to_owned()));
                notes.extend(pin.as_ref().map(|pin| format!("the search was limited by {pin}")));
                first.clone().help(format!("install a {} that fits, and set CUDA_PATH to it", library.name))
            }
            (None, Some(pin)) => {
                Error::new(ErrorKind::NotFound, format!("there is no usable {} in {pin}", library.name))
                    .help("install it there, or change that setting")
            }
            (None, None) if library.product.origin == Origin::Driver => system_loader::no_driver(library),
            (None, None) => Error::new(
                ErrorKind::NotFound,
                format!("the CUDA library {} is not installed", library.name),
            )
            .note("looked in VIRTUAL_ENV, CONDA_PREFIX, the standard prefixes and the system loader's directories")
            .help(format!(
                "install NVIDIA's {}, or set CUDA_PATH or {} to where it is",
                library.product.name,
                parts::sources::dir_variable(library.name)
            )),
        };
        match tolerable {
            Some(member) => cx.refuse(error.with_notes(notes)).map(|()| member),
            None => Err(error.with_notes(notes)),
        }
    }
}
