//! Picks the one installation that every crate of a build gets.

use std::path::Path;

use super::{FoundVia, Installation, remedy, variables, watch};
use crate::catalog;
use crate::environment::Context;
use crate::error::{Error, ErrorKind, Result};
use crate::version;

pub(crate) enum Choice {
    Made(Box<Installation>),
    /// There is no toolkit, which is not an error for a crate that can do without.
    Absent(Error),
}

fn described(installations: &[Installation]) -> Vec<String> {
    installations
        .iter()
        .map(|found| format!("{found}: {}", found.rank_reason()))
        .collect()
}

/// Adds the toolkit that would be used if the broken choice were not there.
fn with_alternative(cx: &Context, error: Error) -> Error {
    match super::all(&cx.silent(), None)
        .found
        .iter()
        .find(|other| other.class() < 2)
    {
        Some(other) => error.help(format!("or use {other}: {}", remedy::select(cx, other))),
        None => error,
    }
}

/// What keeps an installation from being used.
fn flaw(cx: &Context, installation: &Installation, require_headers: bool) -> Option<Error> {
    let lacks_headers = || {
        Error::new(
            ErrorKind::NotFound,
            format!("{installation} has no headers: cuda.h is missing"),
        )
        .note(
            "runtime-only packages and `-runtime` images leave them out; `-devel` images have them",
        )
        .help(remedy::install(
            cx,
            installation,
            &[catalog::product("cudart")],
            false,
        ))
    };
    installation
        .defect
        .clone()
        .or_else(|| (require_headers && !installation.has_headers()).then(lacks_headers))
}

pub(crate) fn choose(cx: &Context, root: Option<&Path>, require_headers: bool) -> Result<Choice> {
    if let Some(setting) = variables::switched_off(cx)? {
        let error = Error::new(
            ErrorKind::NotFound,
            format!("CUDA is switched off by {setting}"),
        );
        return Ok(Choice::Absent(
            error.help("unset it, or build without this crate's CUDA support"),
        ));
    }
    if !cx.target.has_cuda() {
        let error = Error::new(
            ErrorKind::NotAvailable,
            format!("there is no CUDA for {}", cx.target.triple),
        );
        return Ok(Choice::Absent(error.help(
            "build for Linux or Windows, or without this crate's CUDA support",
        )));
    }
    let pin = cx.setting("CUDA_BUILD_VERSION");
    let from_pin = |error: Error| error.note("it comes from CUDA_BUILD_VERSION");
    let range = pin
        .as_ref()
        .map(|pin| version::pin(&pin.value).map_err(from_pin))
        .transpose()?;
    let is_pinned = |found: &Installation| {
        range
            .as_ref()
            .is_none_or(|range| found.version().is_some_and(|v| range.matches(v)))
    };

    let named = super::bound(cx).or_else(|| root.map(|root| super::named_in_code(cx, root)));
    let is_named = named.is_some();
    let (found, skipped) = match named {
        Some(named) => (
            named.map_err(|error| with_alternative(cx, error))?,
            Vec::new(),
        ),
        None => {
            let guessed = super::guess(cx, &|found| found.class() == 0 && is_pinned(found));
            (guessed.found, guessed.skipped)
        }
    };
    let best = found.iter().find(|found| is_pinned(found));
    let flaw = best.and_then(|best| flaw(cx, best, require_headers));
    if !is_named {
        let chosen = best.filter(|_| flaw.is_none());
        if found.len() > 1 || chosen.is_none_or(|chosen| chosen.via == FoundVia::NvccOnPath) {
            cx.cargo.watch_variable("PATH");
        }
        watch::better_guesses(cx, chosen)?;
    }
    match (best, flaw, pin) {
        (Some(best), None, _) => Ok(Choice::Made(Box::new(best.clone()))),
        (Some(best), Some(flaw), _) if is_named => Err(with_alternative(cx, flaw.note(format!("it is named by {}", best.via)))),
        (Some(best), Some(flaw), _) => {
            cx.cargo.warn(&format!("not using {best}: {}", flaw.summary()));
            Ok(Choice::Absent(flaw.with_notes(described(&found)).with_notes(skipped)))
        }
        (None, _, Some(pin)) if !found.is_empty() => {
            let kind = if found.iter().all(|found| found.version().is_none()) { ErrorKind::InsufficientMetadata } else { ErrorKind::Incompatible };
            Err(Error::new(kind, format!("{}={} matches no toolkit", pin.name, pin.value))
                .with_notes(described(&found))
                .help(format!("install that release, or change or unset {}", pin.name)))
        }
        (None, ..) => Ok(Choice::Absent(
            Error::new(ErrorKind::NotFound, "no CUDA toolkit was found")
                .note("CUDA_PATH, CUDA_HOME and CUDA_ROOT are not set")
                .note("looked in VIRTUAL_ENV, CONDA_PREFIX, PATH, /usr/local/cuda*, /opt/cuda*, Program Files,\nthe HPC SDK, pkg-config and /usr")
                .with_notes(skipped)
                .help("if one is installed, set CUDA_PATH to it")
                .help(remedy::INSTALL_A_TOOLKIT),
        )),
    }
}
