//! One installation as it lies on disk, before any crate's requirements.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use semver::Version;

use super::layout::{Dirs, Layout, Packaging, Prefix};
use super::packages::{self, Package};
use crate::catalog::{self, Product};
use crate::environment::Context;
use crate::error::{Error, ErrorKind};
use crate::locate::names;
use crate::object::{self, Kind};
use crate::{files, version};

/// How a toolkit or one of its parts was found.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FoundVia {
    /// The variable of this name, such as `CUDA_PATH` or `VIRTUAL_ENV`.
    Variable(String),
    /// A path that the calling code gave.
    Argument,
    /// The `nvcc` on `PATH`.
    NvccOnPath,
    /// A standard location such as `/usr/local/cuda`.
    StandardPrefix,
    /// NVIDIA's HPC SDK.
    HpcSdk,
    /// A `pkg-config` file.
    PkgConfig,
    /// The Linux distribution's own packages in `/usr`.
    Distribution,
    /// A directory that the system's loader searches.
    SystemLoader,
    /// It was in the process already.
    Process,
}

impl fmt::Display for FoundVia {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Variable(name) => name,
            Self::Argument => "a path in the code",
            Self::NvccOnPath => "nvcc on PATH",
            Self::StandardPrefix => "a standard prefix",
            Self::HpcSdk => "the HPC SDK",
            Self::PkgConfig => "pkg-config",
            Self::Distribution => "the distribution",
            Self::SystemLoader => "the system loader",
            Self::Process => "the running process",
        })
    }
}

/// A CUDA installation that a search came across, whether usable or not.
#[derive(Clone, Debug)]
pub struct Installation {
    pub(crate) prefix: Prefix,
    pub(crate) layout: &'static Layout,
    pub(crate) dirs: Dirs,
    pub(crate) via: FoundVia,
    /// Named by a variable or by the crate, as opposed to guessed.
    pub(crate) binding: bool,
    pub(crate) cuda_h: Option<PathBuf>,
    pub(crate) nvcc: Option<PathBuf>,
    pub(crate) version: Option<Version>,
    pub(crate) defect: Option<Error>,
    /// The runtime library, whose name and platform tell about the whole.
    pub(crate) cudart: Option<PathBuf>,
    packages: OnceLock<Vec<Package>>,
}

impl Installation {
    /// Reads the prefixes as one installation, if they hold any part of CUDA.
    pub(crate) fn open(cx: &Context, prefixes: &[Prefix], via: &FoundVia) -> Option<Self> {
        let has_header = |dir: &PathBuf| dir.join("cuda.h").is_file();
        let (mut dirs, mut main) = (Dirs::default(), None);
        for prefix in prefixes {
            let layout = Layout::of(prefix);
            let had_header = main.is_some() && dirs.include.iter().any(has_header);
            layout.add_dirs(cx, prefix, None, &mut dirs);
            if main.is_none() || (!had_header && dirs.include.iter().any(has_header)) {
                main = Some((prefix, layout));
            }
        }
        let (prefix, layout) = main?;
        let mut found = Self {
            prefix: prefix.clone(),
            layout,
            via: via.clone(),
            binding: false,
            cuda_h: dirs
                .include
                .iter()
                .find(|dir| has_header(dir))
                .map(|dir| dir.join("cuda.h")),
            nvcc: names::program_in(&cx.host, &dirs.bin, "nvcc", &mut Vec::new()),
            version: None,
            defect: None,
            cudart: None,
            packages: OnceLock::new(),
            dirs,
        };
        found.defect = found.read_version().err();
        found.cudart = found.find_cudart(cx);
        if found.cuda_h.is_none() {
            found.version = found.version_without_headers();
        }
        found.defect = found
            .defect
            .take()
            .or_else(|| found.platform_defect(cx))
            .or_else(|| found.flavour_defect());
        let is_cuda = found.cuda_h.is_some() || found.nvcc.is_some() || found.cudart.is_some();
        (is_cuda || found.version.is_some() || found.holds_only_other_targets()).then_some(found)
    }

    fn read_version(&mut self) -> Result<(), Error> {
        for header in self
            .dirs
            .include
            .iter()
            .map(|dir| dir.join("cuda.h"))
            .filter(|header| header.is_file())
        {
            let version = version::from_cuda_h(&header).map_err(|why| {
                Error::new(
                    ErrorKind::InsufficientMetadata,
                    format!("{} {why}", header.display()),
                )
                .help("reinstall this toolkit, or set CUDA_PATH to another")
            })?;
            if let Some(first) = self.version.as_ref().filter(|first| **first != version) {
                let summary = format!(
                    "the listed prefixes hold both CUDA {first} and {version}, and must form one toolkit"
                );
                return Err(Error::new(ErrorKind::BadSetting, summary)
                    .note(format!("{} is from {version}", header.display()))
                    .help("list only the prefixes of the toolkit that you want"));
            }
            self.version = Some(version);
        }
        Ok(())
    }

    /// Tries names, not listings: conda's `lib` and the distribution's hold thousands of files.
    fn find_cudart(&self, cx: &Context) -> Option<PathBuf> {
        let majors = self
            .version
            .as_ref()
            .map_or(9..=crate::cfgs::LAST_MAJOR, |known| {
                known.major..=known.major
            });
        let mut file_names = Vec::new();
        for major in majors.rev() {
            file_names.extend(names::usual_shared_names(&cx.target, "cudart", major));
        }
        file_names.extend([
            "libcudart.so".to_owned(),
            cx.target.archive_name("cudart_static"),
        ]);
        let dirs = || self.dirs.shared.iter().chain(&self.dirs.lib);
        file_names
            .iter()
            .find_map(|name| dirs().map(|dir| dir.join(name)).find(|path| path.exists()))
    }

    fn version_without_headers(&self) -> Option<Version> {
        let named = self
            .cudart
            .as_ref()
            .map(|path| names::numbers_in(&files::resolved(path), "cudart"));
        let packaged = || {
            ["cudart", "nvrtc", "nvcc", "cublas"]
                .iter()
                .find_map(|name| self.package(catalog::product(name)))
        };
        match named.unwrap_or_default()[..] {
            [major, minor, _, ..] => Some(Version::new(major, minor, 0)),
            _ => packaged()
                .map(|package| Version::new(package.version.major, package.version.minor, 0)),
        }
    }

    fn holds_only_other_targets(&self) -> bool {
        self.cuda_h.is_none()
            && !files::matching_dirs(&self.prefix.path, "targets/*-linux/include").is_empty()
    }

    fn platform_defect(&self, cx: &Context) -> Option<Error> {
        let reason = match &self.cudart {
            Some(path) => {
                let kind = if files::name_of(path).contains("_static") {
                    Kind::Archive
                } else {
                    Kind::Shared
                };
                let unfit = object::check(path, kind, cx.target.platform)
                    .err()
                    .filter(|unfit| unfit.wrong_platform)?;
                format!("{} {}", path.display(), unfit.reason)
            }
            None if self.holds_only_other_targets() => {
                "its `targets` directory has only other platforms".to_owned()
            }
            None => {
                let foreign = if cx.target.is_windows() {
                    "lib*/libcudart*"
                } else {
                    "lib/*/cudart*.lib"
                };
                let (dirs, name) = foreign.rsplit_once('/')?;
                let roots = [
                    self.prefix.path.clone(),
                    self.prefix.path.join("cuda_runtime"),
                ];
                let is_shared =
                    self.layout.packaging == Packaging::Distribution || self.cuda_h.is_none();
                let mut dirs = roots
                    .iter()
                    .filter(|_| !is_shared)
                    .flat_map(|root| files::matching_dirs(root, dirs));
                let dir = dirs.find(|dir| {
                    files::names_in(dir)
                        .iter()
                        .any(|file| crate::text::matches(name, file))
                })?;
                format!(
                    "{} holds libraries for another operating system",
                    dir.display()
                )
            }
        };
        let triple = &cx.target.triple;
        let summary = format!(
            "the CUDA toolkit at {} has no files for {triple}",
            self.root().display()
        );
        let variable = format!("CUDA_PATH_{}", triple.replace('-', "_"));
        Some(
            Error::new(ErrorKind::Incompatible, summary)
                .note(reason)
                .help(format!("set {variable} to a toolkit for that target")),
        )
    }

    /// The cu11 and cu12 wheels unpack into the same directories, and only cu12 has static libraries.
    fn flavour_defect(&self) -> Option<Error> {
        let major = self
            .major()
            .filter(|&major| major < 12 && self.layout.packaging == Packaging::SplitWheels)?;
        let runtime = catalog::product("cudart").wheel;
        let newer = self
            .packages()
            .iter()
            .find(|package| package.name == runtime && package.flavour > Some(major))?;
        let summary = format!(
            "the CUDA {major} and {} wheels in {} overwrote each other",
            newer.version.major,
            self.root().display()
        );
        let fix = format!(
            "pip uninstall {runtime}-cu{major} && pip install --force-reinstall {runtime}-cu{}",
            newer.version.major
        );
        Some(Error::new(ErrorKind::Incompatible, summary).help(fix))
    }

    pub(crate) fn major(&self) -> Option<u64> {
        self.version.as_ref().map(|version| version.major)
    }

    /// The `site-packages` directory of wheels.
    pub(crate) fn site(&self) -> Option<&Path> {
        match self.layout.packaging {
            Packaging::Wheels => self.prefix.real.ancestors().nth(2),
            Packaging::SplitWheels => self.prefix.real.parent(),
            _ => None,
        }
    }

    /// The packages that make up this installation, without those of a toolkit that shares its `site-packages`.
    pub(crate) fn packages(&self) -> &[Package] {
        self.packages
            .get_or_init(|| match (self.site(), self.layout.packaging) {
                (Some(site), packaging) => {
                    let mut wheels = packages::wheels(site);
                    let is_split = |wheel: &Package| wheel.flavour.is_some_and(|major| major < 13);
                    wheels.retain(|wheel| is_split(wheel) == (packaging == Packaging::SplitWheels));
                    wheels
                }
                (None, Packaging::Conda) => packages::conda(&self.prefix.path),
                (None, _) => Vec::new(),
            })
    }

    /// The record of the package that holds a product.
    pub(crate) fn package(&self, product: &Product) -> Option<&Package> {
        let find = |name: &str| packages::latest(self.packages(), name);
        match self.layout.packaging {
            Packaging::Wheels => find(product.wheel),
            Packaging::SplitWheels => find(product.split_wheel),
            Packaging::Conda => {
                let base = product.package.trim_end_matches("-dev");
                ["-tools", "-dev", "", "-static"]
                    .iter()
                    .find_map(|suffix| find(&format!("{base}{suffix}")))
            }
            Packaging::Distribution | Packaging::Nvidia => None,
        }
    }

    /// Lower is better: a complete toolkit, one without a compiler, one without headers, a broken one.
    pub(crate) fn class(&self) -> u8 {
        match (&self.defect, &self.cuda_h, &self.nvcc) {
            (None, Some(_), Some(_)) => 0,
            (None, Some(_), None) => 1,
            (None, None, _) => 2,
            (Some(_), ..) => 3,
        }
    }

    /// The directory that the installation's layout starts from.
    pub fn root(&self) -> &Path {
        &self.prefix.path
    }

    /// The CUDA release, if it can be read.
    pub fn version(&self) -> Option<&Version> {
        self.version.as_ref()
    }

    /// How the installation was found.
    pub fn found_via(&self) -> &FoundVia {
        &self.via
    }

    /// Who installed it, in words, such as `conda` or `pip wheels`.
    pub fn layout(&self) -> &'static str {
        self.layout.name
    }

    /// Whether it has `cuda.h`.
    pub fn has_headers(&self) -> bool {
        self.cuda_h.is_some()
    }

    /// Whether it has an `nvcc` that runs on this host.
    pub fn has_compiler(&self) -> bool {
        self.nvcc.is_some()
    }

    /// What makes it unusable, if anything does.
    pub fn problem(&self) -> Option<&Error> {
        self.defect.as_ref()
    }

    /// Why it ranks where it does.
    pub fn rank_reason(&self) -> String {
        let state = match &self.defect {
            Some(defect) => defect.summary(),
            None => ["headers and compiler", "headers, no compiler", "no headers"]
                [usize::from(self.class())],
        };
        format!(
            "{} {}; {state}",
            if self.binding {
                "named by"
            } else {
                "found via"
            },
            self.via
        )
    }
}

impl fmt::Display for Installation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let release = self
            .version
            .as_ref()
            .map_or_else(|| "of unknown version".to_owned(), version::release);
        write!(f, "CUDA {release} at {}", self.root().display())
    }
}
