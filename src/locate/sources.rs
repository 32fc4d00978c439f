//! The places that may hold a product, in order.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use crate::catalog::{self, Origin, Product};
use crate::discovery::layout::{ADD_ON, Dirs, Prefix};
use crate::discovery::packages::Package;
use crate::discovery::{FoundVia, Installation, guesses, packages, place, variables};
use crate::environment::{Context, Setting};
use crate::error::Result;
use crate::{files, version};

/// The endings of the variables that people use for add-ons, as in `CUDNN_PATH` and `NCCL_INCLUDE_DIR`.
const ROOT_ENDINGS: &[&str] = &["PATH", "HOME", "ROOT", "ROOT_DIR"];
const LIB_ENDINGS: &[&str] = &["LIB", "LIB_DIR", "LIBRARY", "LIBRARY_PATH"];
const INCLUDE_ENDINGS: &[&str] = &["INCLUDE_DIR", "INCLUDE_PATH"];

/// Which of a place's directories a search reads.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Slot {
    Include,
    Lib,
    Shared,
    Bin,
    Bitcode,
}

impl Slot {
    pub(crate) fn of(self, dirs: &Dirs) -> &[PathBuf] {
        match self {
            Self::Include => &dirs.include,
            Self::Lib => &dirs.lib,
            Self::Shared => &dirs.shared,
            Self::Bin => &dirs.bin,
            Self::Bitcode => &dirs.bitcode,
        }
    }
}

pub(crate) struct Source<'a> {
    pub dirs: Cow<'a, Dirs>,
    pub via: FoundVia,
    /// The variable that named this place, if no other place may be tried.
    pub binding: Option<Setting>,
}

impl<'a> Source<'a> {
    pub(crate) fn toolkit(installation: &'a Installation) -> Self {
        Self {
            dirs: Cow::Borrowed(&installation.dirs),
            via: installation.via.clone(),
            binding: None,
        }
    }

    /// Each path may be a prefix, a directory in one, or a file.
    pub(crate) fn at(cx: &Context, paths: &[PathBuf], major: Option<u64>, via: FoundVia) -> Self {
        let mut dirs = Dirs::default();
        for path in paths {
            let dir = if path.is_file() {
                files::dir_of(path)
            } else {
                path
            };
            let (given, root) = (Prefix::new(dir.to_owned()), place::climb(dir));
            ADD_ON.add_dirs(cx, &given, major, &mut dirs);
            if root.path != given.path {
                ADD_ON.add_dirs(cx, &root, major, &mut dirs);
            }
        }
        Self {
            dirs: Cow::Owned(dirs),
            via,
            binding: None,
        }
    }

    pub(crate) fn is_toolkit(&self) -> bool {
        matches!(self.dirs, Cow::Borrowed(_))
    }
}

/// The name of the variable that says where a library or product is.
pub(crate) fn dir_variable(name: &str) -> String {
    format!(
        "CUDA_BUILD_{}_DIR",
        name.to_ascii_uppercase()
            .replace(|c: char| !c.is_ascii_alphanumeric(), "_")
    )
}

/// The places that variables name for this item. One that is named for headers is only a hint for libraries.
pub(crate) fn named(
    cx: &Context,
    name: &str,
    product: Option<&Product>,
    slot: Slot,
    major: Option<u64>,
) -> Result<Vec<Source<'static>>> {
    let mut settings = vec![(cx.setting(&dir_variable(name)), true)];
    if let Some(product) = product {
        settings.push((cx.setting(&dir_variable(product.name)), true));
        let (own, other) = if slot == Slot::Include {
            (INCLUDE_ENDINGS, LIB_ENDINGS)
        } else {
            (LIB_ENDINGS, INCLUDE_ENDINGS)
        };
        for (endings, binds) in [(own, true), (ROOT_ENDINGS, true), (other, false)] {
            for ending in endings.iter().filter(|_| product.origin == Origin::AddOn) {
                settings.push((
                    cx.var(&format!("{}_{ending}", product.name.to_ascii_uppercase())),
                    binds,
                ));
            }
        }
    }
    let mut sources = Vec::new();
    for (setting, binds) in settings {
        let Some(setting) = setting else { continue };
        let mut paths = variables::existing_paths(cx, &setting)?;
        for path in paths.clone() {
            for site in place::site_packages(&path).iter().chain([&path]) {
                paths.extend(
                    product
                        .map(|product| wheel_dirs(site, product, major))
                        .unwrap_or_default(),
                );
            }
        }
        let source = Source::at(cx, &paths, major, FoundVia::Variable(setting.name.clone()));
        sources.push(Source {
            binding: binds.then_some(setting),
            ..source
        });
        if binds {
            break;
        }
    }
    Ok(sources)
}

fn wheel_dirs(site: &Path, product: &Product, major: Option<u64>) -> Vec<PathBuf> {
    let major = major.map_or_else(|| "##".to_owned(), |major| major.to_string());
    product
        .site_dirs
        .iter()
        .flat_map(|dir| files::matching_dirs(site, &dir.replace("{major}", &major)))
        .collect()
}

/// The places to try after the toolkit. Only add-ons may come from environments and system prefixes.
pub(crate) fn beyond(
    cx: &Context,
    toolkit: Option<&Installation>,
    product: Option<&Product>,
    slot: Slot,
) -> Vec<Source<'static>> {
    let major = toolkit.and_then(Installation::major);
    let mut sources = Vec::new();
    let mut add =
        |paths: Vec<PathBuf>, via: FoundVia| sources.push(Source::at(cx, &paths, major, via));
    if matches!(slot, Slot::Lib | Slot::Shared)
        && let Some(setting) = cx.var("CUDA_LIBRARY_PATH")
    {
        add(
            variables::listed_paths(cx, &setting),
            FoundVia::Variable(setting.name),
        );
    }
    let Some(product) = product.filter(|product| product.origin == Origin::AddOn) else {
        return sources;
    };
    let in_environment = |root: &Path| {
        let mut paths: Vec<PathBuf> = place::site_packages(root)
            .iter()
            .flat_map(|site| wheel_dirs(site, product, major))
            .collect();
        paths.push(root.to_owned());
        paths
    };
    if let Some(toolkit) = toolkit {
        add(
            toolkit.site().map_or_else(
                || in_environment(toolkit.root()),
                |site| wheel_dirs(site, product, major),
            ),
            toolkit.via.clone(),
        );
    }
    for name in guesses::ENVIRONMENTS {
        if let Some(setting) = cx.var(name) {
            add(
                in_environment(&variables::path(cx, &setting.value)),
                FoundVia::Variable(setting.name),
            );
        }
    }
    if cx.target.is_windows() {
        add(
            files::matching_dirs(
                &guesses::program_files(cx),
                &format!("NVIDIA/{}/v#*", product.name),
            ),
            FoundVia::StandardPrefix,
        );
    } else {
        add(vec![cx.system_path("usr/local")], FoundVia::StandardPrefix);
        add(vec![cx.system_path("usr")], FoundVia::Distribution);
    }
    sources
}

fn around(path: &Path) -> impl Iterator<Item = &Path> {
    path.ancestors().skip(1).take(7)
}

/// The record of the add-on's wheel that a file belongs to.
pub(crate) fn wheel_around(path: &Path, product: &Product) -> Option<Package> {
    let is_site = |dir: &&Path| {
        let fixed_part = |site_dir: &str| {
            dir.join(
                site_dir
                    .split('{')
                    .next()
                    .unwrap_or(site_dir)
                    .trim_end_matches("/cu"),
            )
        };
        product
            .site_dirs
            .iter()
            .any(|site_dir| path.starts_with(fixed_part(site_dir)))
    };
    around(path)
        .filter(is_site)
        .find_map(|site| packages::latest(&packages::wheels(site), product.wheel).cloned())
}

/// The CUDA major that an add-on's file is built for, if its package or its dependencies tell.
pub(crate) fn built_for(path: &Path, product: &Product) -> Option<u64> {
    if let Some(wheel) = wheel_around(path, product) {
        return wheel.flavour;
    }
    for dir in around(path) {
        if let Some(pin) = packages::latest(&packages::conda(dir), "cuda-version") {
            return Some(pin.version.major);
        }
    }
    let needed = crate::object::elf::dynamic(path).needed;
    catalog::LIBRARIES
        .iter()
        .filter(|library| library.numbered_like_toolkit)
        .find_map(|library| {
            needed.iter().find_map(|name| {
                super::names::numbers_in(Path::new(name), library.stem)
                    .first()
                    .copied()
            })
        })
}

/// The release of the toolkit that a file lies in, if it lies in one.
pub(crate) fn release_around(cx: &Context, path: &Path) -> Option<semver::Version> {
    let root = place::climb(path);
    let header = ["include/cuda.h", "../cuda_runtime/include/cuda.h"]
        .iter()
        .map(|name| root.path.join(name));
    let in_target = root
        .target_dir(cx)
        .map(|dir| root.path.join("targets").join(dir).join("include/cuda.h"));
    in_target
        .into_iter()
        .chain(header)
        .find_map(|header| version::from_cuda_h(&header).ok())
}
