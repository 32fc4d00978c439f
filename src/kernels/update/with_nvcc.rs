//! The slow path with nvcc: preprocess if that may find a product, and else compile.

use std::sync::atomic::AtomicBool;
use std::time::SystemTime;

use super::quick::Stored;
use super::{Stale, Update, Updater, Work};
use crate::error::Result;
use crate::kernels::backend::Slots;
use crate::kernels::backend::nvcc::{Job, NvccBackend};
use crate::kernels::cache::digest;
use crate::kernels::cache::survey::Findings;
use crate::kernels::cache::text::Text;
use crate::sys::{lock, paths};

pub(super) fn update(
    updater: &Updater,
    nvcc: &NvccBackend,
    stale: &Stale,
    slots: &dyn Slots,
    stop: &AtomicBool,
) -> Result<Update> {
    let Updater {
        build,
        cache,
        quick_check,
        ..
    } = updater;
    cache.wait_for_clock_tick();
    let scratch = cache.scratch_dir()?;
    let started = scratch.time()?;
    let job = Job {
        build,
        cache,
        source: &stale.source,
        scratch: &scratch,
        slots,
        stop,
    };

    let mut text_before = None;
    if stale.was_compiled || !nvcc.leaves_text(&stale.source) {
        // If this fails, the compile says why.
        text_before = nvcc.preprocess(&job).ok();
    }
    if let Some(text) = &text_before
        && !updater.must_compile()
        && let Some(stored) = entry_for(updater, stale, text)
        && let Some(log) = quick_check.restore(stored.key, &stale.output)
    {
        let (findings, _) = survey(updater, stale, text, started)?;
        quick_check.remember(stale, findings, Some(stored), &nvcc.setup)?;
        return Ok(Update {
            work: Work::SameText,
            log,
            command: String::new(),
        });
    }

    let mut compiled = nvcc.compile(&job, text_before.as_ref())?;
    if let Some(text) = &compiled.text
        && nvcc.can_ask_assembler(text)
        && compiled.assembler_inputs.is_none()
    {
        // Only now do we know that there is something to ask.
        compiled = nvcc.compile(&job, Some(text))?;
    }
    let is_its_own_text = compiled.text.is_some();
    let text = match compiled.text.or(text_before) {
        Some(text) => text,
        // An nvcc that names its intermediate files otherwise than all known ones.
        None => nvcc.preprocess(&job)?,
    };
    if text.files.is_empty() {
        updater.watch_possible_headers(&stale.source);
    }
    if nvcc.assembler_reads_files(&text) {
        let inputs = compiled.assembler_inputs;
        let inputs = inputs.map(|files| updater.survey().assembler_inputs(&files));
        lock(&updater.watchlist).add(inputs);
    }
    let (findings, has_been_still) = survey(updater, stale, &text, started)?;
    // The text of another run is that of this compile only if no file was touched in between.
    let stored = entry_for(updater, stale, &text).filter(|_| is_its_own_text || has_been_still);
    let key = stored.map(|stored| stored.key);
    quick_check.publish(key, &compiled.product, &compiled.log, &stale.output)?;
    quick_check.remember(stale, findings, stored, &nvcc.setup)?;
    Ok(Update {
        work: Work::Compiled,
        log: compiled.log,
        command: compiled.command,
    })
}

/// Where the product of this text belongs in the cache, unless it does not depend on the text
/// alone.
fn entry_for(updater: &Updater, stale: &Stale, text: &Text) -> Option<Stored> {
    if text.is_incomplete || !updater.is_key_current() {
        return None;
    }
    Some(Stored {
        key: digest::of_digests(&[stale.key, text.digest]),
        location: text.location,
    })
}

/// The files behind a text, and whether they have been left alone since `started`.
fn survey(
    updater: &Updater,
    stale: &Stale,
    text: &Text,
    started: SystemTime,
) -> Result<(Findings, bool)> {
    let survey = updater.survey();
    let source = paths::text(&stale.source)?;
    let mut findings = survey.take(source, &text.files);
    let has_been_still = survey.has_been_still(source, &findings, started);
    findings.is_complete &= has_been_still;
    Ok((findings, has_been_still))
}
