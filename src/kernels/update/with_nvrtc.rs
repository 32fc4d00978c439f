//! The slow path with NVRTC: gather the files, and compile them unless the cache knows them.

use super::quick::Stored;
use super::{Stale, Update, Updater, Work};
use crate::error::Result;
use crate::kernels::backend::Slots;
use crate::kernels::backend::nvrtc::{Attempt, Input, NvrtcBackend};
use crate::kernels::cache::digest;
use crate::sys::files;

pub(super) fn update(
    updater: &Updater,
    nvrtc: &NvrtcBackend,
    stale: &Stale,
    slots: &dyn Slots,
) -> Result<Update> {
    let Updater {
        build,
        cache,
        quick_check,
        ..
    } = updater;
    let mut input = Input::gather(nvrtc, cache, &stale.source)?;
    let mut has_started = false;
    let (key, update) = loop {
        let key = input
            .digest()
            .map(|text| digest::of_digests(&[stale.key, text]));
        if let Some(log) = key.and_then(|key| quick_check.restore(key, &stale.output)) {
            break (
                key,
                Update {
                    work: Work::SameText,
                    log,
                    command: String::new(),
                },
            );
        }
        if !has_started {
            slots.claim(1);
            has_started = true;
        }
        if let Attempt::Compiled { code, log } = input.compile(build)? {
            let scratch = cache.scratch_dir()?;
            let product = scratch.path().join("product");
            files::write(&product, &code)?;
            quick_check.publish(key, &product, &log, &stale.output)?;
            break (
                key,
                Update {
                    work: Work::Compiled,
                    log,
                    command: nvrtc.command_line(),
                },
            );
        }
    };
    let location = input.location(cache);
    let stored = key.map(|key| Stored { key, location });
    quick_check.remember(stale, input.into_findings(), stored, &nvrtc.setup)?;
    Ok(update)
}
