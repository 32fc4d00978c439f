//! Finds one part of a toolkit, checks it, and explains a miss.

mod custom;
pub(crate) mod loader;
pub(crate) mod names;
mod parts;
pub(crate) mod sources;

use std::path::{Path, PathBuf};

pub use custom::Search;
use names::Rejection;
pub(crate) use parts::driver;
use semver::Version;
use sources::{Slot, Source};

use crate::catalog::{Origin, Product};
use crate::discovery::layout::Dirs;
use crate::discovery::{self, FoundVia, Installation, remedy, watch};
use crate::environment::Context;
use crate::error::{Error, ErrorKind, Result};
use crate::{cargo, guard, version};

/// A header directory, library, bitcode file or program that was found.
#[derive(Clone, Debug)]
pub struct Located {
    pub(crate) name: String,
    pub(crate) path: PathBuf,
    pub(crate) via: FoundVia,
    pub(crate) version: Option<Version>,
}

impl Located {
    /// The name as the catalogue spells it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The absolute path: of the directory for headers, else of the file.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// How the place that holds it was found.
    pub fn found_via(&self) -> &FoundVia {
        &self.via
    }

    /// The item's own version, such as cuDNN's, if it can be read.
    pub fn version(&self) -> Option<&Version> {
        self.version.as_ref()
    }
}

/// What a search is for.
struct Wanted<'a> {
    name: &'a str,
    /// The item in a report's words, such as `the header curand.h`.
    what: String,
    product: Option<&'static Product>,
    slot: Slot,
    /// Picks the file from the directories of one place.
    pick: &'a dyn Fn(&Dirs, &mut Vec<Rejection>) -> Option<PathBuf>,
    /// Gives the file's version, or the proof that it does not belong.
    check: &'a dyn Fn(&Path) -> Result<Option<Version>>,
}

/// Searches on behalf of one installation.
#[derive(Clone, Copy)]
pub(crate) struct Finder<'a> {
    pub cx: &'a Context,
    pub toolkit: &'a Installation,
    /// Whether a miss looks for another toolkit to suggest. Callers that expect misses save that time.
    pub explains: bool,
}

impl Finder<'_> {
    pub(crate) fn quietly(self) -> Self {
        Self {
            explains: false,
            ..self
        }
    }

    fn search(&self, wanted: &Wanted, first: Vec<Source>) -> Result<Located> {
        let (cx, toolkit) = (self.cx, self.toolkit);
        if let Some(product) = wanted
            .product
            .filter(|product| product.linux_only && cx.target.is_windows())
        {
            return Err(self.not_available(product.name));
        }
        let mut places = sources::named(
            cx,
            wanted.name,
            wanted.product,
            wanted.slot,
            toolkit.major(),
        )?;
        let binding = places.last().and_then(|source| source.binding.clone());
        if binding.is_none() {
            places.extend(first);
            places.push(Source::toolkit(toolkit));
        }
        let later = std::iter::once_with(|| {
            sources::beyond(cx, Some(toolkit), wanted.product, wanted.slot)
        });
        let (mut rejections, mut searched, mut refused) = (Vec::new(), Vec::new(), None);
        for source in places
            .into_iter()
            .chain(later.take(usize::from(binding.is_none())).flatten())
        {
            let Some(path) = (wanted.pick)(&source.dirs, &mut rejections) else {
                searched.extend(
                    wanted
                        .slot
                        .of(&source.dirs)
                        .iter()
                        .map(|dir| dir.display().to_string()),
                );
                continue;
            };
            let belongs = self.belongs(wanted, &source, &path);
            match belongs.and_then(|()| (wanted.check)(&path)) {
                Ok(version) => return self.accept(wanted, &source, path, version),
                Err(mismatch) => drop(refused.get_or_insert((mismatch, source, path))),
            }
        }
        if let Some((mismatch, source, path)) = refused {
            let error = match &binding {
                Some(setting) => mismatch.help(format!("correct {}, or unset it", setting.name)),
                None => self.with_remedies(mismatch, wanted),
            };
            guard::refuse(cx, error)?;
            return self.accept(wanted, &source, path, None);
        }
        let kind = if rejections.iter().any(|file| file.wrong_platform) {
            ErrorKind::Incompatible
        } else {
            ErrorKind::NotFound
        };
        let error = match &binding {
            Some(setting) => Error::new(
                kind,
                format!(
                    "{}={:?} does not hold {}",
                    setting.name, setting.value, wanted.what
                ),
            )
            .help(format!("correct {}, or unset it", setting.name)),
            None => self.with_remedies(
                Error::new(kind, format!("{toolkit} lacks {}", wanted.what)),
                wanted,
            ),
        };
        searched.dedup();
        let looked =
            (!searched.is_empty()).then(|| format!("looked in {}", searched.join("\n          ")));
        Err(error.with_notes(
            rejections
                .into_iter()
                .map(|file| file.note)
                .chain(looked)
                .collect(),
        ))
    }

    /// Refuses a file from outside the toolkit that is proven to be made for another.
    fn belongs(&self, wanted: &Wanted, source: &Source, path: &Path) -> Result<()> {
        let (Some(product), Some(ours)) = (wanted.product, &self.toolkit.version) else {
            return Ok(());
        };
        let theirs = match product.origin {
            Origin::AddOn => sources::built_for(path, product)
                .filter(|major| *major != ours.major)
                .map(|major| major.to_string()),
            Origin::Toolkit if !source.is_toolkit() => {
                let release = sources::release_around(self.cx, path);
                release
                    .filter(|theirs| !version::same_release(theirs, ours))
                    .map(|theirs| version::release(&theirs))
            }
            _ => None,
        };
        let Some(theirs) = theirs else { return Ok(()) };
        let summary = format!(
            "{} is for CUDA {theirs}, but the toolkit is {}",
            path.display(),
            self.toolkit
        );
        Err(Error::new(ErrorKind::Incompatible, summary)
            .note(format!("it was found via {}", source.via)))
    }

    fn accept(
        &self,
        wanted: &Wanted,
        source: &Source,
        path: PathBuf,
        own: Option<Version>,
    ) -> Result<Located> {
        cargo::path_text(&path)?;
        watch::file(self.cx, &path)?;
        let product = wanted.product.filter(|_| source.is_toolkit());
        if let Some(product) = product {
            watch::package(self.cx, self.toolkit, product)?;
        }
        let packaged = || Some(self.toolkit.package(product?)?.version.clone());
        let of_release = || {
            self.toolkit
                .version
                .clone()
                .filter(|_| product.is_some_and(Product::follows_release))
        };
        let of_own_wheel = || Some(sources::wheel_around(&path, wanted.product?)?.version);
        let version = own
            .or_else(packaged)
            .or_else(of_own_wheel)
            .or_else(of_release);
        Ok(Located {
            name: wanted.name.to_owned(),
            path,
            via: source.via.clone(),
            version,
        })
    }

    fn with_remedies(&self, mut error: Error, wanted: &Wanted) -> Error {
        if !self.explains {
            return error;
        }
        if let Some(product) = wanted.product {
            error = error.help(remedy::install(
                self.cx,
                self.toolkit,
                &[product],
                wanted.what.contains("static"),
            ));
        }
        let others = discovery::all(&self.cx.silent(), None).found;
        let has_it = |other: &&Installation| {
            other.prefix.real != self.toolkit.prefix.real
                && other.class() < 2
                && (wanted.pick)(&other.dirs, &mut Vec::new()).is_some()
        };
        if let Some(other) = others.iter().find(has_it) {
            error = error.help(format!(
                "or use {other}, which has it: {}",
                remedy::select(self.cx, other)
            ));
        }
        if wanted
            .product
            .is_none_or(|product| product.origin == Origin::AddOn)
        {
            let name = wanted.product.map_or(wanted.name, |product| product.name);
            error = error.help(format!(
                "if it is installed elsewhere, set {} to that place",
                sources::dir_variable(name)
            ));
        }
        error
    }

    pub(crate) fn not_available(&self, what: &str) -> Error {
        Error::new(
            ErrorKind::NotAvailable,
            format!("NVIDIA does not ship {what} for {}", self.cx.target.triple),
        )
    }
}
