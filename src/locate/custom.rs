//! Searches for libraries and programs that the catalogue does not know.

use std::path::{Path, PathBuf};

use super::sources::{Slot, Source};
use super::{Finder, Located, Wanted, names};
use crate::discovery::FoundVia;
use crate::discovery::layout::Dirs;
use crate::error::{Error, ErrorKind, Result};
use crate::object::Kind;
use crate::{files, text, version};

/// What [`find_library`](crate::Toolkit::find_library) and [`find_binary`](crate::Toolkit::find_binary) look for.
/// A plain name converts into one.
///
/// ```no_run
/// use cuda_build::{Config, Search};
///
/// let cuda = Config::new().probe()?;
/// let found = cuda.find_library(Search::new("nvinfer").or("nvinfer_lean").version("10").location("/opt/tensorrt"))?;
/// # Ok::<(), cuda_build::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Search {
    names: Vec<String>,
    range: Option<String>,
    locations: Vec<PathBuf>,
    as_static: bool,
}

impl Search {
    /// Looks for this name, given without `lib`, version or extension.
    pub fn new(name: &str) -> Self {
        Self {
            names: vec![name.to_owned()],
            range: None,
            locations: Vec::new(),
            as_static: false,
        }
    }

    /// Adds a name to try after the earlier ones.
    pub fn or(mut self, name: &str) -> Self {
        self.names.push(name.to_owned());
        self
    }

    /// Accepts only a shared library whose file name states a version in this range.
    pub fn version(mut self, range: &str) -> Self {
        self.range = Some(range.to_owned());
        self
    }

    /// Adds a prefix or directory to search before the toolkit.
    pub fn location(mut self, path: impl Into<PathBuf>) -> Self {
        self.locations.push(path.into());
        self
    }

    /// Looks for a static library instead of a shared one.
    pub fn statically(mut self) -> Self {
        self.as_static = true;
        self
    }
}

impl From<&str> for Search {
    fn from(name: &str) -> Self {
        Self::new(name)
    }
}

impl Finder<'_> {
    fn custom(&self, search: &Search, noun: &str, wanted: Wanted) -> Result<Located> {
        if let Some(name) = search
            .names
            .iter()
            .find(|name| name.is_empty() || name.contains(['/', '\\', '\n', '\r']))
        {
            return Err(Error::new(
                ErrorKind::BadSetting,
                format!("{name:?} is not the name of a {noun}"),
            )
            .help("give the bare name, and the directory through `Search::location`"));
        }
        let locations: Vec<PathBuf> = search
            .locations
            .iter()
            .filter_map(|path| std::path::absolute(path).ok())
            .collect();
        let first = Source::at(
            self.cx,
            &locations,
            self.toolkit.major(),
            FoundVia::Argument,
        );
        let range = search
            .range
            .as_ref()
            .map(|range| format!(" in version {range}"))
            .unwrap_or_default();
        let what = format!("the {noun} {}{range}", search.names.join(" or "));
        self.search(&Wanted { what, ..wanted }, vec![first])
    }

    pub(crate) fn custom_library(&self, search: &Search) -> Result<Located> {
        let target = &self.cx.target;
        let range = search.range.as_deref().map(version::pin).transpose()?;
        let version_of = |path: &Path| {
            let stem = search
                .names
                .iter()
                .find(|stem| names::version_part(files::name_of(path), stem).is_some())?;
            version::from_numbers(&names::numbers_of(path, stem))
        };
        let pick = |dirs: &Dirs, rejections: &mut _| {
            search.names.iter().find_map(|stem| {
                if search.as_static {
                    let file_names = [format!("{stem}_static"), stem.clone()]
                        .map(|stem| target.archive_name(&stem));
                    return names::first_fit(
                        target,
                        &dirs.lib,
                        &file_names,
                        Kind::Archive,
                        rejections,
                    );
                }
                let Some(range) = &range else {
                    return names::shared_in(target, &dirs.shared, stem, None, rejections);
                };
                dirs.shared.chunks(1).find_map(|dir| {
                    let mut listed = names::listed_shared_names(&dir[0], stem);
                    text::sort_greatest_first(&mut listed);
                    listed.retain(|name| {
                        version_of(&dir[0].join(name))
                            .is_some_and(|version| range.matches(&version))
                    });
                    names::first_fit(target, dir, &listed, Kind::Shared, rejections)
                })
            })
        };
        let (slot, noun) = if search.as_static {
            (Slot::Lib, "static library")
        } else {
            (Slot::Shared, "shared library")
        };
        let check = |path: &Path| Ok(version_of(path));
        let wanted = Wanted {
            name: &search.names[0],
            what: String::new(),
            product: None,
            slot,
            pick: &pick,
            check: &check,
        };
        self.custom(search, noun, wanted)
    }

    pub(crate) fn custom_binary(&self, search: &Search) -> Result<Located> {
        let pick = |dirs: &Dirs, rejections: &mut _| {
            search
                .names
                .iter()
                .find_map(|name| names::program_in(&self.cx.host, &dirs.bin, name, rejections))
        };
        let name = &search.names[0];
        let wanted = Wanted {
            name,
            what: String::new(),
            product: None,
            slot: Slot::Bin,
            pick: &pick,
            check: &|_| Ok(None),
        };
        self.custom(search, "program", wanted)
    }
}
