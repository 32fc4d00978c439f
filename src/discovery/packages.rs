//! What pip and conda recorded, read from the names of their records alone.

use std::fs;
use std::path::{Path, PathBuf};

use semver::Version;

use crate::{files, text, version};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Package {
    /// In lower case with dashes, and without a `-cuNN` suffix.
    pub name: String,
    /// The CUDA major that the suffix names.
    pub flavour: Option<u64>,
    pub version: Version,
    /// A file whose path holds the full version, so that it vanishes on an upgrade.
    pub record: PathBuf,
}

fn is_cuda_related(name: &str) -> bool {
    matches!(
        name.as_bytes(),
        [b'n', b'v' | b'c', ..] | [b'c', b'u', ..] | [b'l', b'i', b'b', b'c' | b'n', ..]
    )
}

/// The CUDA wheels in a `site-packages` directory.
pub(crate) fn wheels(site: &Path) -> Vec<Package> {
    let mut packages = Vec::new();
    for entry in files::names_in(site) {
        if is_cuda_related(&entry)
            && let Some((name, version)) = entry
                .strip_suffix(".dist-info")
                .and_then(|stem| stem.split_once('-'))
            && let Some(version) = version::from_numbers(&text::numbers(version))
        {
            let name = name.replace('_', "-").to_ascii_lowercase();
            let flavoured = name
                .rsplit_once("-cu")
                .and_then(|(base, major)| Some((base, major.parse().ok()?)));
            let (base, flavour) =
                flavoured.map_or((name.as_str(), None), |(base, major)| (base, Some(major)));
            let metadata = site.join(&entry).join("METADATA");
            let record = if metadata.exists() {
                metadata
            } else {
                site.join(&entry)
            };
            packages.push(Package {
                name: base.to_owned(),
                flavour,
                version,
                record,
            });
        }
    }
    packages
}

/// The CUDA packages of a conda environment, whose records are named `<name>-<version>-<build>.json`.
pub(crate) fn conda(prefix: &Path) -> Vec<Package> {
    let records = prefix.join("conda-meta");
    let mut packages = Vec::new();
    for entry in files::names_in(&records) {
        let mut parts = entry.rsplitn(3, '-').skip(1);
        if is_cuda_related(&entry)
            && let (Some(version), Some(name)) = (parts.next(), parts.next())
            && let Some(version) = version::from_numbers(&text::numbers(version))
        {
            // `cuda-cudart-dev_linux-64` holds the files of `cuda-cudart-dev`.
            let name = name.split('_').next().unwrap_or(name).to_owned();
            packages.push(Package {
                name,
                flavour: None,
                version,
                record: records.join(&entry),
            });
        }
    }
    packages
}

/// The package of this name that was installed last. pip lets flavours overwrite each other's files, and with
/// `--target` it leaves old records behind.
pub(crate) fn latest<'a>(packages: &'a [Package], name: &str) -> Option<&'a Package> {
    let installed = |package: &Package| {
        fs::metadata(files::dir_of(&package.record))
            .and_then(|m| m.modified())
            .ok()
    };
    packages
        .iter()
        .filter(|package| package.name == name)
        .max_by_key(|package| (installed(package), &package.version))
}
