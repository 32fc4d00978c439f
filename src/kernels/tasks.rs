//! Turns the sources of a call that are out of date into jobs, and reports on each.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use super::backend::Slots;
use super::call::Call;
use super::jobs::{Job, Runner};
use super::log::Reporter;
use super::update::{Lookup, Outcome, Stale, Updater, Work};
use crate::error::Result;

/// A source whose output may be out of date.
struct Task<'a> {
    source: &'a Path,
    updater: &'a Updater<'a>,
    stale: Stale,
}

/// Brings the outputs up to date. There is one for each source, and an updater for each group.
pub(super) fn update_all(
    call: &Call,
    runner: &mut Runner,
    updaters: &[Updater],
    outputs: &[PathBuf],
) -> Result<()> {
    let updated = look_up_and_run(call, runner, updaters, outputs);
    // A script that goes on after an error must run again when the source is mended.
    let watched = updaters.iter().try_for_each(Updater::finish);
    updated.and(watched)
}

fn look_up_and_run(
    call: &Call,
    runner: &mut Runner,
    updaters: &[Updater],
    outputs: &[PathBuf],
) -> Result<()> {
    let mut tasks = Vec::new();
    for (source, output) in call.plan.sources.iter().zip(outputs) {
        let updater = &updaters[source.group];
        match updater.look_up(&source.path, output)? {
            Lookup::Fresh(outcome) => report(call, &source.path, &outcome),
            Lookup::Stale(stale) => tasks.push(Task {
                source: &source.path,
                updater,
                stale,
            }),
        }
    }
    let total = outputs.len();
    let fresh = total - tasks.len();
    call.progress(&format!(
        "{fresh} of {total} kernel files are up to date or cached"
    ));

    let expected: Vec<Duration> = tasks.iter().map(|task| task.stale.expected).collect();
    let finished = AtomicUsize::new(0);
    runner.run_all(&expected, &|index, job| {
        let task = &tasks[index];
        let source = task.source.display();
        let started = Instant::now();
        call.progress(&format!("checking {source}: {}", task.stale.reason));
        let slots = TaskSlots { call, task, job };
        let outcome = task.updater.update(&task.stale, &slots, job.stop)?;

        let mut result = match outcome.work {
            Work::Compiled => format!("compiled {source} in {:.1?}", started.elapsed()),
            _ => format!("reused {source}: its preprocessed text is the same"),
        };
        if job.ptxas_threads() > 1 {
            result += &format!(", with ptxas on {} threads", job.ptxas_threads());
        }
        let count = finished.fetch_add(1, Ordering::Relaxed) + 1;
        call.progress(&format!("[{count}/{}] {result}", tasks.len()));
        report(call, task.source, &outcome);
        Ok(())
    })
}

fn report(call: &Call, source: &Path, outcome: &Outcome) {
    call.log.detail(&outcome.command);
    call.log.warnings(&call.build.cargo, &outcome.messages);
    call.log.usage(source, &outcome.kernels, Reporter::Ptxas);
}

/// A job as the compiler's backend sees it.
struct TaskSlots<'a> {
    call: &'a Call<'a>,
    task: &'a Task<'a>,
    job: &'a Job<'a>,
}

impl Slots for TaskSlots<'_> {
    fn claim_to_preprocess(&self, wanted: usize) -> usize {
        self.job.claim(wanted)
    }

    fn claim(&self, wanted: usize) -> usize {
        let source = self.task.source.display();
        let reason = &self.task.stale.reason;
        self.call.progress(&format!("compiling {source}: {reason}"));
        self.job.claim(wanted)
    }

    fn share_with_ptxas(&self, command: &mut Command) -> Box<dyn Send> {
        let cx = &self.call.build.cx;
        // ptxas notes the number of its threads in its output, and this asks for the same bytes.
        if cx.undeclared("SOURCE_DATE_EPOCH").is_some() {
            return Box::new(());
        }
        let own_flags = cx.undeclared("PTXAS_FLAGS").unwrap_or_default();
        self.job.share_with_ptxas(command, own_flags)
    }
}
