//! Finds the installations that the environment offers, and ranks them.

pub(crate) mod choice;
pub(crate) mod guesses;
mod installation;
pub(crate) mod layout;
pub(crate) mod packages;
pub(crate) mod place;
pub(crate) mod remedy;
pub(crate) mod variables;
pub(crate) mod watch;

use std::path::{Path, PathBuf};

pub use installation::{FoundVia, Installation};
use layout::{Packaging, Prefix};

use crate::environment::{Context, Setting};
use crate::error::{Error, ErrorKind, Result};
use crate::{files, order};

/// Installations in rank order, and the places that were passed over.
#[derive(Default)]
pub(crate) struct Candidates {
    pub found: Vec<Installation>,
    pub skipped: Vec<String>,
}

impl Candidates {
    fn add(&mut self, mut more: Vec<Installation>) {
        // Without a version the order stays, so an environment's own toolkit comes before equal wheels inside it.
        order::sort_by(&mut more, &|a, b| b.version.cmp(&a.version));
        for installation in more {
            if !self
                .found
                .iter()
                .any(|known| known.prefix.real == installation.prefix.real)
            {
                self.found.push(installation);
            }
        }
    }

    fn add_step(&mut self, cx: &Context, step: guesses::Step, may_run: bool) {
        let mut more = Vec::new();
        for (place, via) in step {
            match at(cx, &place, &via, may_run) {
                Ok(found) => more.extend(found),
                Err(why) => self
                    .skipped
                    .push(format!("skipped {} ({via}): {why}", place.display())),
            }
        }
        self.add(more);
    }

    fn rank(&mut self) {
        order::sort_by(&mut self.found, &|a, b| {
            b.binding.cmp(&a.binding).then(a.class().cmp(&b.class()))
        });
    }
}

/// The installations in and below a directory.
fn in_prefix(cx: &Context, prefix: Prefix, via: &FoundVia) -> Vec<Installation> {
    let open = |prefix: Prefix| Installation::open(cx, &[prefix], via);
    let own = open(prefix.clone());
    let may_hold_more = own.as_ref().is_none_or(|own| match own.layout.packaging {
        Packaging::Conda | Packaging::SplitWheels => true,
        Packaging::Nvidia => !own.has_headers(),
        Packaging::Wheels | Packaging::Distribution => false,
    });
    let mut found: Vec<Installation> = own.into_iter().collect();
    if may_hold_more && *via != FoundVia::Distribution {
        found.extend(place::nested(&prefix.path).into_iter().filter_map(open));
    }
    found
}

/// The installations at a place, which is a directory or a compiler.
fn at(
    cx: &Context,
    place: &Path,
    via: &FoundVia,
    may_run: bool,
) -> Result<Vec<Installation>, String> {
    if place.is_dir() {
        let found = in_prefix(cx, place::climb(place), via);
        return match std::fs::read_dir(place) {
            _ if !found.is_empty() || *via == FoundVia::Distribution => Ok(found),
            Ok(_) => Err("it holds no cuda.h, libcudart or nvcc".to_owned()),
            Err(cause) => Err(format!("it cannot be read: {cause}")),
        };
    }
    let chain = place::behind_nvcc(place);
    for file in &chain {
        let mut found = in_prefix(cx, place::climb(file), via);
        // A wrapper's own directory says nothing, unless a toolkit is installed around it.
        let is_real = files::dir_of(file).join("nvcc.profile").exists();
        found.retain(|installation| is_real || installation.has_headers());
        found.truncate(1);
        if !found.is_empty() {
            return Ok(found);
        }
    }
    if !may_run || !place.is_file() {
        return Err("it is not part of a CUDA toolkit".to_owned());
    }
    at(cx, &place::ask_nvcc(cx, place)?, via, false)
}

/// The installations that an explicit choice names, best first. Several paths form one.
fn named(
    cx: &Context,
    paths: &[PathBuf],
    via: &FoundVia,
    may_run: bool,
) -> Result<Vec<Installation>, String> {
    let found = if let [only] = paths {
        at(cx, only, via, may_run)?
    } else {
        let root_of = |path: &PathBuf| match at(cx, path, via, may_run)
            .unwrap_or_default()
            .into_iter()
            .next()
        {
            Some(installation) => installation.prefix,
            None => place::climb(path),
        };
        let prefixes: Vec<Prefix> = paths.iter().map(root_of).collect();
        vec![
            Installation::open(cx, &prefixes, via)
                .ok_or("they hold no cuda.h, libcudart or nvcc")?,
        ]
    };
    let mut candidates = Candidates::default();
    candidates.add(found);
    candidates
        .found
        .iter_mut()
        .for_each(|installation| installation.binding = true);
    candidates.rank();
    Ok(candidates.found)
}

fn named_by(cx: &Context, setting: &Setting, may_run: bool) -> Result<Vec<Installation>> {
    named(
        cx,
        &variables::existing_paths(cx, setting)?,
        &FoundVia::Variable(setting.name.clone()),
        may_run,
    )
    .map_err(|why| {
        setting
            .invalid("is not a CUDA toolkit")
            .note(why)
            .help(format!("correct {}, or unset it", setting.name))
    })
}

pub(crate) fn named_in_code(cx: &Context, root: &Path) -> Result<Vec<Installation>> {
    let root = std::path::absolute(root).unwrap_or_else(|_| root.to_owned());
    crate::cargo::path_text(&root)?;
    let found = std::fs::metadata(&root).map_err(|cause| cause.to_string());
    found
        .and_then(|_| named(cx, std::slice::from_ref(&root), &FoundVia::Argument, true))
        .map_err(|why| {
            Error::new(
                ErrorKind::BadSetting,
                format!(
                    "the root {} that the code names is not a CUDA toolkit",
                    root.display()
                ),
            )
            .note(why)
            .help("correct the path that is given to `root`")
        })
}

/// What the binding variables name, if one is set.
pub(crate) fn bound(cx: &Context) -> Option<Result<Vec<Installation>>> {
    let settings = variables::binding(cx);
    let (winner, losers) = settings.split_first()?;
    Some(named_by(cx, winner, true).inspect(|found| {
        for loser in losers.iter().filter(|loser| loser.value != winner.value) {
            let theirs = named_by(cx, loser, false).unwrap_or_default();
            if let (Some(other), Some(used)) = (theirs.first(), found.first())
                && !theirs
                    .iter()
                    .any(|their| found.iter().any(|our| our.prefix.real == their.prefix.real))
            {
                cx.cargo.warn(&format!(
                    "{} names {used} and {} names {other}; using {0}",
                    winner.name, loser.name
                ));
            }
        }
    }))
}

/// The guesses before `pkg-config`. Without `may_run`, an opaque `nvcc` wrapper is not asked where its toolkit is.
pub(crate) fn usual(cx: &Context, may_run: bool) -> Candidates {
    let mut candidates = Candidates::default();
    for step in guesses::usual(cx) {
        candidates.add_step(cx, step, may_run);
    }
    candidates
}

/// Every guess, ranked. `pkg-config` starts processes, so it is asked only if `is_enough` accepts no earlier guess.
pub(crate) fn guess(cx: &Context, is_enough: &dyn Fn(&Installation) -> bool) -> Candidates {
    let mut candidates = usual(cx, true);
    if !candidates.found.iter().any(is_enough) {
        candidates.add_step(cx, guesses::pkg_config(cx), true);
    }
    candidates.add_step(cx, guesses::distribution(cx), true);
    candidates.rank();
    candidates
}

/// Every installation: the one that is named, those that other variables name, then the guesses.
pub(crate) fn all(cx: &Context, root: Option<&Path>) -> Candidates {
    let mut candidates = Candidates::default();
    let mut named: Vec<_> = variables::binding(cx)
        .iter()
        .map(|setting| named_by(cx, setting, true))
        .collect();
    named.extend(root.map(|root| named_in_code(cx, root)));
    let guessed = guess(cx, &|_| false);
    for installation in named.into_iter().flatten().flatten().chain(guessed.found) {
        candidates.add(vec![installation]);
    }
    candidates.skipped = guessed.skipped;
    candidates
}
