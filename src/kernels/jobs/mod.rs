//! Runs the jobs of all calls of a build script, longest first, within Cargo's job limit.
//!
//! Each call starts the threads for its own jobs, when the shared schedule gives them a slot.

mod job;
mod join;
mod limit;
#[cfg(target_os = "linux")]
mod ptxas;
mod queue;
mod schedule;
mod slots;

use std::any::Any;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::thread;
use std::time::Duration;

pub(super) use job::Job;
pub use join::join;
pub(super) use schedule::Schedule;
use slots::Slots;

use crate::environment::Context;
use crate::error::{Error, ErrorKind, Result};

/// NVRTC compiles on the calling thread and recurses deeply.
const STACK_SIZE: usize = 32 << 20;

/// How often a call looks whether the one that it is joined with has failed.
const PARTNER_CHECK: Duration = Duration::from_millis(50);

/// A schedule with the limits that Cargo and the user set.
pub(super) fn schedule(cx: &Context) -> Result<Schedule> {
    Ok(Schedule::new(limit::of_script(cx)?, limit::jobserver(cx)))
}

/// The place of one call of the builder in the schedule.
pub(super) struct Runner {
    slots: Slots,
    is_preparing: bool,
    stop: AtomicBool,
    first_error: OnceLock<Error>,
}

impl Runner {
    /// Announces a call, which may use up to `limit` slots. No other job starts until it has
    /// queued its own, or is dropped.
    pub(super) fn new(schedule: Arc<Schedule>, limit: Option<usize>) -> Self {
        let call = schedule.update(|state| {
            state.preparing_calls += 1;
            state.queue.add_call(limit.unwrap_or(usize::MAX).max(1))
        });
        Self {
            slots: Slots { schedule, call },
            is_preparing: true,
            stop: AtomicBool::new(false),
            first_error: OnceLock::new(),
        }
    }

    /// Runs `work` once for each of the expected times, with its index. The first error or panic
    /// stops the other jobs.
    pub(super) fn run_all(
        &mut self,
        expected: &[Duration],
        work: &(dyn Fn(usize, &Job) -> Result<()> + Sync),
    ) -> Result<()> {
        let was_preparing = std::mem::replace(&mut self.is_preparing, false);
        self.slots.schedule.update(|state| {
            state.queue.add_jobs(self.slots.call, expected);
            state.preparing_calls -= usize::from(was_preparing);
        });

        let runner = &*self;
        thread::scope(|scope| {
            while let Some(ready) = runner.wait_for_slots() {
                // All are made before any runs, so that the first leaves free slots for the rest.
                let mut jobs = Vec::new();
                for index in ready {
                    jobs.push((index, Job::new(&runner.slots, &runner.stop)));
                }
                for (index, job) in jobs {
                    let started = thread::Builder::new()
                        .stack_size(STACK_SIZE)
                        .spawn_scoped(scope, move || runner.run_one(|| work(index, &job)));
                    if let Err(cause) = started {
                        runner.fail(cause.into());
                    }
                }
            }
        });
        match self.first_error.get() {
            Some(error) => Err(error.clone()),
            None => Ok(()),
        }
    }

    /// The jobs that may start now, or `None` when all have ended.
    fn wait_for_slots(&self) -> Option<Vec<usize>> {
        let Slots { schedule, call } = &self.slots;
        schedule.wait_until(PARTNER_CHECK, |state| {
            state.queue.has_ready(*call) || state.queue.is_done(*call)
        });
        if schedule.update(|state| state.queue.is_done(*call)) {
            return None;
        }
        if join::partner_has_failed() {
            let summary = "the compilers were stopped, as a call beside this one failed";
            self.fail(Error::new(ErrorKind::CompilerFailed, summary));
        }
        Some(schedule.update(|state| state.queue.take_ready(*call)))
    }

    fn run_one(&self, work: impl FnOnce() -> Result<()>) {
        if self.stop.load(Ordering::Relaxed) {
            return;
        }
        match panic::catch_unwind(AssertUnwindSafe(work)) {
            Ok(Ok(())) => {}
            Ok(Err(error)) => self.fail(error),
            Err(panic) => self.fail(panic_report(&*panic)),
        }
    }

    fn fail(&self, error: Error) {
        self.first_error.get_or_init(|| error);
        self.stop.store(true, Ordering::Relaxed);
        let Slots { schedule, call } = &self.slots;
        schedule.update(|state| state.queue.cancel(*call));
    }
}

impl Drop for Runner {
    fn drop(&mut self) {
        self.slots.schedule.update(|state| {
            state.queue.remove_call(self.slots.call);
            state.preparing_calls -= usize::from(self.is_preparing);
        });
    }
}

fn panic_report(panic: &(dyn Any + Send)) -> Error {
    let message = match panic.downcast_ref::<String>() {
        Some(message) => message.as_str(),
        None => panic.downcast_ref::<&str>().copied().unwrap_or_default(),
    };
    let summary = format!("a job that builds kernels panicked: {message}");
    Error::new(ErrorKind::CompilerFailed, summary).help("please report this to cuda-build")
}

#[cfg(test)]
mod tests;
