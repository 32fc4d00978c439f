//! The search for each kind of part in the catalogue.

use std::path::{Path, PathBuf};

use semver::Version;

use super::sources::Slot;
use super::{Finder, Located, Wanted, loader, names};
use crate::catalog::{self, Library, Origin, Product};
use crate::discovery::FoundVia;
use crate::discovery::layout::Dirs;
use crate::error::{Error, ErrorKind, Result};
use crate::object::Kind;
use crate::{files, guard, text, version};

/// The directory of a product's headers. From CUDA 13 on, CCCL has a directory of its own.
fn header_in(dirs: &Dirs, product: &Product) -> Option<PathBuf> {
    let below: &[&str] = if product.name == "cccl" {
        &["cccl", ""]
    } else {
        &[""]
    };
    for header in product.headers {
        for dir in &dirs.include {
            if let Some(path) = below
                .iter()
                .map(|below| dir.join(below).join(header))
                .find(|path| path.is_file())
            {
                return Some(path);
            }
        }
    }
    None
}

fn include_dir_of<'a>(header: &'a Path, product: &Product) -> &'a Path {
    let depth = product
        .headers
        .iter()
        .find(|name| header.ends_with(name))
        .map_or(1, |name| name.split('/').count());
    header.ancestors().nth(depth).unwrap_or(header)
}

/// The version that a product's headers in `dir` state.
fn stated_version(dir: &Path, product: &Product) -> Option<Version> {
    if product.name == "cudart" {
        let number = version::from_macros(&dir.join("cuda_runtime_api.h"), &["CUDART_VERSION"])?;
        return Some(version::from_cuda_number(number.major));
    }
    let (header, macros) = product.version?;
    // cuDNN 7 has no header just for the version.
    [header]
        .iter()
        .chain(product.headers)
        .find_map(|header| version::from_macros(&dir.join(header), &macros))
}

impl Finder<'_> {
    pub(crate) fn header_dir(&self, product: &'static Product) -> Result<Located> {
        let wanted = Wanted {
            name: product.name,
            what: format!("the header {}", product.headers[0]),
            product: Some(product),
            slot: Slot::Include,
            pick: &|dirs, _| header_in(dirs, product),
            check: &|header| Ok(stated_version(include_dir_of(header, product), product)),
        };
        let found = self.search(&wanted, Vec::new())?;
        Ok(Located {
            path: include_dir_of(&found.path, product).to_owned(),
            ..found
        })
    }

    /// The headers that a library must agree with, if they are installed and state a version.
    fn versioned_headers(&self, library: &Library) -> Option<Located> {
        let product = library.product();
        let is_versioned = product.version.is_some() || library.name == "cudart";
        is_versioned
            .then(|| self.quietly().header_dir(product).ok())
            .flatten()
            .filter(|headers| headers.version.is_some())
    }

    fn ensure_shipped(&self, library: &Library) -> Result<()> {
        if !library.ships_for(&self.cx.target) {
            return Err(self.not_available(library.name));
        }
        if self
            .toolkit
            .major()
            .is_some_and(|major| major < library.since)
        {
            let summary = format!(
                "{} came with CUDA {}, and the toolkit is {}",
                library.name, library.since, self.toolkit
            );
            return Err(Error::new(ErrorKind::NotAvailable, summary)
                .help("set CUDA_PATH to a newer toolkit"));
        }
        Ok(())
    }

    pub(crate) fn shared(&self, library: &'static Library) -> Result<Located> {
        self.ensure_shipped(library)?;
        if !library.shared {
            let summary = format!("{} has no shared form", library.name);
            return Err(Error::new(ErrorKind::NotAvailable, summary)
                .help("use `static_lib`, `link_static` or `link`"));
        }
        if library.product().origin == Origin::Driver {
            return driver(self.cx, library);
        }
        let (target, headers) = (&self.cx.target, self.versioned_headers(library));
        let stem = library.shared_stem(target);
        let stated = headers.as_ref().and_then(Located::version);
        let major = self
            .toolkit
            .major()
            .filter(|_| library.numbered_like_toolkit)
            .or(stated.map(|version| version.major));
        let check = |path: &Path| {
            let numbers = names::numbers_of(path, stem);
            guard::library_agrees(library, path, &numbers, self.toolkit, headers.as_ref())?;
            let named = version::from_numbers(&numbers).filter(|_| numbers.len() >= 3);
            Ok(named.or_else(|| stated.filter(|_| library.name != "cudart").cloned()))
        };
        let wanted = Wanted {
            name: library.name,
            what: format!(
                "the shared library {}",
                names::plain_shared_name(target, stem)
            ),
            product: Some(library.product()),
            slot: Slot::Shared,
            pick: &|dirs, rejections| {
                names::shared_in(target, &dirs.shared, stem, major, rejections)
            },
            check: &check,
        };
        self.search(&wanted, Vec::new())
    }

    pub(crate) fn archive(&self, library: &'static Library) -> Result<Located> {
        self.ensure_shipped(library)?;
        if !library.has_archive_for(&self.cx.target) {
            let error = self.not_available(&format!("a static {}", library.name));
            return Err(error.help("use `dynamic_lib`, `link_dynamic` or `link`"));
        }
        self.archive_named(library, &library.archives(), "static library")
    }

    /// Windows' `.lib` for a DLL.
    pub(crate) fn import_library(&self, library: &'static Library) -> Result<Located> {
        self.archive_named(library, &[library.name.to_owned()], "import library")
    }

    fn archive_named(
        &self,
        library: &'static Library,
        stems: &[String],
        noun: &str,
    ) -> Result<Located> {
        let target = &self.cx.target;
        let file_names: Vec<String> = stems.iter().map(|stem| target.archive_name(stem)).collect();
        let wanted = Wanted {
            name: library.name,
            what: format!("the {noun} {}", file_names[0]),
            product: Some(library.product()),
            slot: Slot::Lib,
            pick: &|dirs, rejections| {
                names::first_fit(target, &dirs.lib, &file_names, Kind::Archive, rejections)
            },
            check: &|_| {
                Ok(self
                    .versioned_headers(library)
                    .filter(|_| library.name != "cudart")
                    .and_then(|found| found.version))
            },
        };
        self.search(&wanted, Vec::new())
    }

    /// `capability` picks among the files that libdevice had before CUDA 9.
    pub(crate) fn bitcode(&self, name: &str, capability: Option<u32>) -> Result<Located> {
        let (name, product) = catalog::bitcode(name)?;
        let file_names = if name == "device" {
            libdevice_names(capability)
        } else {
            vec![format!("lib{name}.bc")]
        };
        let pick = |dirs: &Dirs, rejections: &mut _| {
            let dirs = [&dirs.bitcode[..], &dirs.lib].concat();
            names::first_fit(
                &self.cx.target,
                &dirs,
                &file_names,
                Kind::Bitcode,
                rejections,
            )
            .or_else(|| {
                let mut listed = files::names_in(dirs.first().filter(|_| name == "device")?);
                listed.retain(|file| text::matches("libdevice.#*.bc", file));
                text::sort_greatest_first(&mut listed);
                names::first_fit(&self.cx.target, &dirs, &listed, Kind::Bitcode, rejections)
            })
        };
        let what = format!("the bitcode library {}", file_names[0]);
        let wanted = Wanted {
            name,
            what,
            product: Some(product),
            slot: Slot::Bitcode,
            pick: &pick,
            check: &|_| Ok(None),
        };
        self.search(&wanted, Vec::new())
    }

    pub(crate) fn binary(&self, name: &str) -> Result<Located> {
        let (name, product) = catalog::binary(name)?;
        let wanted = Wanted {
            name,
            what: format!("the program {name}"),
            product: Some(product),
            slot: Slot::Bin,
            pick: &|dirs, rejections| names::program_in(&self.cx.host, &dirs.bin, name, rejections),
            check: &|_| Ok(None),
        };
        self.search(&wanted, Vec::new())
    }
}

/// The one file of CUDA 9 and later, then the older file for this capability, as the libdevice guide maps them.
fn libdevice_names(capability: Option<u32>) -> Vec<String> {
    let levels: &[u32] = match capability {
        None => &[50, 35, 30, 20],
        Some(30 | 60..) => &[30],
        Some(35..=37) => &[35],
        Some(50..=59) => &[50, 30],
        Some(_) => &[20],
    };
    let old = levels
        .iter()
        .map(|level| format!("libdevice.compute_{level}.10.bc"));
    std::iter::once("libdevice.10.bc".to_owned())
        .chain(old)
        .collect()
}

/// A library of the installed driver, never a stub.
pub(crate) fn driver(cx: &crate::environment::Context, library: &Library) -> Result<Located> {
    let mut rejections = Vec::new();
    let Some(path) = loader::driver_library(cx, library, &mut rejections) else {
        return Err(loader::no_driver(library)
            .with_notes(rejections.into_iter().map(|file| file.note).collect()));
    };
    let version = loader::driver_release(&path, library.stem);
    Ok(Located {
        name: library.name.to_owned(),
        path,
        via: FoundVia::SystemLoader,
        version,
    })
}
