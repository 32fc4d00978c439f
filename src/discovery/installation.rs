//! One installation as it lies on disk, before any crate's requirements.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use semver::Version;

use super::layout::{Dirs, Layout, Packaging, Prefix};
use super::layouts::INSTALLER;
use super::packages::{self, Package};
use super::{FoundVia, defects, usable};
use crate::catalog::{Origin, PRODUCTS, Product, file_names, products};
use crate::compat::{FIRST_MAJOR, LAST_MAJOR};
use crate::environment::Context;
use crate::error::Error;
use crate::sys::paths;
use crate::version;

/// How much of a toolkit an installation is, best first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Completeness {
    Complete,
    NoCompiler,
    NoHeaders,
    Broken,
}

/// A CUDA installation that a search came across, whether usable or not.
#[derive(Clone, Debug)]
pub struct Installation {
    pub(crate) prefix: Prefix,
    /// All the prefixes that it is made of. There are several only if a variable lists them.
    pub(crate) prefixes: Vec<Prefix>,
    pub(crate) layout: &'static Layout,
    pub(crate) dirs: Dirs,
    pub(crate) via: FoundVia,
    /// Named by a variable or by the crate, as opposed to guessed.
    pub(crate) binding: bool,
    pub(crate) cuda_h: Option<PathBuf>,
    pub(crate) nvcc: Option<PathBuf>,
    /// The major and the minor. The patch is always 0.
    pub(crate) version: Option<Version>,
    pub(crate) defect: Option<Error>,
    /// The runtime library, whose name and platform tell about the whole.
    pub(crate) cudart: Option<PathBuf>,
    packages: OnceLock<Vec<Package>>,
}

impl Installation {
    fn new(prefix: Prefix, layout: &'static Layout, via: FoundVia) -> Self {
        Self {
            prefix,
            prefixes: Vec::new(),
            layout,
            dirs: Dirs::default(),
            via,
            binding: false,
            cuda_h: None,
            nvcc: None,
            version: None,
            defect: None,
            cudart: None,
            packages: OnceLock::new(),
        }
    }

    /// One with no files, for a build that only makes documentation.
    pub(crate) fn empty(version: Version) -> Self {
        let via = FoundVia::Variable("DOCS_RS".to_owned());
        let prefix = Prefix::new(PathBuf::from("/no/cuda/toolkit"));
        Self {
            version: Some(version),
            ..Self::new(prefix, &INSTALLER, via)
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.prefixes.is_empty()
    }

    /// Reads the prefixes as one installation, if they hold any part of CUDA.
    /// Its root is the prefix that holds `cuda.h`, or else the first.
    pub(crate) fn open(cx: &Context, prefixes: &[Prefix], via: &FoundVia) -> Option<Self> {
        let first = prefixes.first()?;
        let mut found = Self::new(first.clone(), &INSTALLER, via.clone());
        found.prefixes = prefixes.to_vec();
        for (index, prefix) in prefixes.iter().enumerate() {
            let layout = Layout::of(prefix);
            layout.add_dirs(cx, prefix, None, &mut found.dirs);
            if found.cuda_h.is_some() {
                continue;
            }
            found.cuda_h = found.copies_of_cuda_h().into_iter().next();
            if index == 0 || found.cuda_h.is_some() {
                found.prefix = prefix.clone();
                found.layout = layout;
            }
        }
        found.nvcc = usable::program_in(&cx.host, &found.dirs.bin, "nvcc", &mut Vec::new());
        match defects::version_in_headers(&found.copies_of_cuda_h()) {
            Ok(version) => found.version = version,
            Err(defect) => found.defect = Some(defect),
        }
        found.cudart = found.find_cudart(cx);
        if found.cuda_h.is_none() {
            found.version = found.version_without_headers();
        }
        if found.defect.is_none() {
            found.defect = defects::find(cx, &found);
        }
        found.holds_any_cuda().then_some(found)
    }

    fn copies_of_cuda_h(&self) -> Vec<PathBuf> {
        let places = self.dirs.include.iter().map(|dir| dir.join("cuda.h"));
        places.filter(|header| header.is_file()).collect()
    }

    fn holds_any_cuda(&self) -> bool {
        if self.cuda_h.is_some() || self.nvcc.is_some() || self.cudart.is_some() {
            return true;
        }
        let is_installed_library = |product: &Product| {
            product.origin == Origin::Toolkit
                && !product.headers.is_empty()
                && self.package(product).is_some()
        };
        PRODUCTS.iter().any(is_installed_library) || defects::holds_only_other_targets(self)
    }

    /// Tries names, not listings: conda's `lib` and the distribution's hold thousands of files.
    fn find_cudart(&self, cx: &Context) -> Option<PathBuf> {
        let majors = match &self.version {
            Some(known) => known.major..=known.major,
            None => FIRST_MAJOR..=LAST_MAJOR,
        };
        let mut names = Vec::new();
        for major in majors.rev() {
            names.extend(file_names::usual_shared_names(&cx.target, "cudart", major));
        }
        names.push("libcudart.so".to_owned());
        names.push(cx.target.archive_name("cudart_static"));
        for name in names {
            for dir in self.dirs.shared.iter().chain(&self.dirs.lib) {
                let path = dir.join(&name);
                if path.exists() {
                    return Some(path);
                }
            }
        }
        None
    }

    fn version_without_headers(&self) -> Option<Version> {
        if let Some(cudart) = &self.cudart
            && let [major, minor, _, ..] =
                file_names::numbers_in(&paths::resolved(cudart), "cudart")[..]
        {
            return Some(Version::new(major, minor, 0));
        }
        // The math libraries count on their own: cuBLAS 13.1 is part of CUDA 13.0.
        for product in [&products::CUDART, &products::NVRTC, &products::NVCC] {
            if let Some(Package { version, .. }) = self.package(product) {
                return Some(Version::new(version.major, version.minor, 0));
            }
        }
        None
    }

    /// The major, which a file's name may tell where nothing tells the whole release.
    pub(crate) fn major(&self) -> Option<u64> {
        if let Some(version) = &self.version {
            return Some(version.major);
        }
        match &self.cudart {
            Some(cudart) => file_names::numbers_of(cudart, "cudart").first().copied(),
            None => Some(self.package(&products::CUBLAS)?.version.major),
        }
    }

    /// The oldest release that it can be. Never refuse anything for this number alone.
    pub(crate) fn version_or_guess(&self) -> Version {
        let of_major = || Version::new(self.major().unwrap_or(0), 0, 0);
        self.version.clone().unwrap_or_else(of_major)
    }

    /// The include directories. From CUDA 13 on, CCCL has one of its own.
    pub(crate) fn include_dirs(&self) -> Vec<PathBuf> {
        let mut dirs = self.dirs.include.clone();
        for dir in &self.dirs.include {
            let cccl = dir.join("cccl");
            if cccl.is_dir() {
                dirs.push(cccl);
            }
        }
        dirs
    }

    /// The `site-packages` directory of wheels.
    pub(crate) fn site(&self) -> Option<&Path> {
        self.layout.site(&self.prefix)
    }

    /// The packages that make it up, without those of a toolkit that shares its `site-packages`.
    pub(crate) fn packages(&self) -> &[Package] {
        self.packages.get_or_init(|| {
            if self.layout.packaging == Packaging::Conda {
                return packages::conda(&self.prefix.path);
            }
            let mut wheels = self.site().map(packages::wheels).unwrap_or_default();
            wheels.retain(|wheel| wheel.packaging() == self.layout.packaging);
            wheels
        })
    }

    /// The package that holds a product.
    pub(crate) fn package(&self, product: &Product) -> Option<&Package> {
        let find = |name: &str| packages::latest(self.packages(), name);
        match self.layout.packaging {
            Packaging::Wheels => find(product.wheel),
            Packaging::SplitWheels => find(product.split_wheel),
            Packaging::Conda => {
                let base = product.package.trim_end_matches("-dev");
                let suffixes = ["-tools", "-dev", "", "-static"];
                suffixes
                    .iter()
                    .find_map(|suffix| find(&format!("{base}{suffix}")))
            }
            Packaging::Distribution | Packaging::Nvidia => None,
        }
    }

    /// The record of a product's package, by a path that vanishes when a link to the root is
    /// switched.
    pub(crate) fn package_record(&self, product: &Product) -> Option<PathBuf> {
        let record = &self.package(product)?.record;
        if self.prefix.path != self.prefix.real
            && let Some(site) = self.site()
            && let Ok(within_site) = record.strip_prefix(site)
        {
            let to_site = match self.layout.packaging {
                Packaging::Wheels => "../..",
                _ => "..",
            };
            return Some(self.prefix.path.join(to_site).join(within_site));
        }
        Some(record.clone())
    }

    pub(crate) fn is_same_as(&self, other: &Self) -> bool {
        self.prefix.identity() == other.prefix.identity()
    }

    pub(crate) fn completeness(&self) -> Completeness {
        if self.defect.is_some() {
            Completeness::Broken
        } else if !self.has_headers() {
            Completeness::NoHeaders
        } else if !self.has_compiler() {
            Completeness::NoCompiler
        } else {
            Completeness::Complete
        }
    }

    /// Whether it is good enough to suggest in place of another.
    pub(crate) fn can_build(&self) -> bool {
        self.completeness() <= Completeness::NoCompiler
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
        let how = if self.binding {
            "named by"
        } else {
            "found via"
        };
        let state = match (&self.defect, self.completeness()) {
            (Some(defect), _) => defect.summary(),
            (None, Completeness::Complete) => "headers and compiler",
            (None, Completeness::NoCompiler) => "headers, no compiler",
            (None, _) => "no headers",
        };
        format!("{how} {}; {state}", self.via)
    }
}

impl fmt::Display for Installation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let root = self.root().display();
        match &self.version {
            Some(version) => write!(f, "CUDA {} at {root}", version::release(version)),
            None => write!(f, "CUDA of unknown version at {root}"),
        }
    }
}
