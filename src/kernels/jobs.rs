//! Runs jobs on as many of Cargo's slots as it can get, and on no more.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, OnceLock, mpsc};
use std::thread;
use std::time::Duration;

use jobserver::{Acquired, Client};

use crate::environment::Context;
use crate::error::Result;
use crate::sys;

/// Slots that are free arrive well within this time.
const FIRST_SLOTS_WAIT: Duration = Duration::from_millis(5);

/// NVRTC compiles on the calling thread and recurses deeply.
const STACK_SIZE: usize = 32 << 20;

/// The one slot that a build script has without asking, which threads of one script must not each count on.
static OWN_SLOT: Mutex<()> = Mutex::new(());

enum Event {
    Slot(Acquired),
    Done { threads: usize, result: Result<()> },
}

fn jobserver(cx: &Context) -> Option<&'static Client> {
    static CLIENT: OnceLock<Option<Client>> = OnceLock::new();
    cx.undeclared("CARGO_MAKEFLAGS")?;
    // SAFETY: Cargo opened the descriptors that the variable names for us, and only this one client is made of them.
    CLIENT
        .get_or_init(|| unsafe { Client::from_env_ext(true) }.client.ok())
        .as_ref()
}

/// The most compilers that may run at once.
pub(super) fn limit(cx: &Context, in_code: Option<usize>) -> Result<usize> {
    let of_cargo = cx
        .undeclared("NUM_JOBS")
        .and_then(|jobs| jobs.to_str()?.parse().ok());
    let of_machine = || thread::available_parallelism().map_or(1, usize::from);
    let of_user = cx.var("CUDA_BUILD_JOBS").map(|setting| {
        let jobs = setting.value.parse::<usize>().ok().filter(|jobs| *jobs > 0);
        jobs.ok_or_else(|| {
            setting
                .invalid("is not a number of jobs")
                .help("set it to 1 or more, or unset it")
        })
    });
    Ok(of_user
        .transpose()?
        .into_iter()
        .chain(in_code)
        .fold(of_cargo.unwrap_or_else(of_machine), usize::min)
        .max(1))
}

/// Calls `job(index, threads, stop)` for each index below `count`, in order. A job may use up to `width` threads, and
/// gets more than one when there are more free slots than jobs left. The first error sets `stop`.
pub(super) fn run_all(
    cx: &Context,
    limit: usize,
    (count, width): (usize, usize),
    job: &(dyn Fn(usize, usize, &AtomicBool) -> Result<()> + Sync),
) -> Result<()> {
    let wanted = limit.min(count * width);
    let client = jobserver(cx);
    let _own_slot = client.map(|_| sys::lock(&OWN_SLOT));
    let (sender, events) = mpsc::channel();
    let slot_sender = sender.clone();
    let on_slot = move |slot: std::io::Result<Acquired>| {
        drop(slot.map(|slot| slot_sender.send(Event::Slot(slot))))
    };
    let helper = client
        .filter(|_| wanted > 1)
        .map(|client| client.clone().into_helper_thread(on_slot))
        .transpose()?;
    let mut slots: Vec<Acquired> = Vec::new();
    if let Some(helper) = &helper {
        (1..wanted).for_each(|_| helper.request_token());
        while slots.len() + 1 < wanted
            && let Ok(Event::Slot(slot)) = events.recv_timeout(FIRST_SLOTS_WAIT)
        {
            slots.push(slot);
        }
    }
    let stop = AtomicBool::new(false);
    let (mut next, mut busy, mut outcome) = (0, 0, Ok(()));
    thread::scope(|scope| {
        loop {
            let held = if client.is_some() {
                slots.len() + 1
            } else {
                wanted
            };
            while next < count && busy < held && outcome.is_ok() {
                let (index, threads) = (next, (held - busy).div_ceil(count - next).min(width));
                let (sender, stop) = (sender.clone(), &stop);
                let work = move || {
                    sender
                        .send(Event::Done {
                            threads,
                            result: job(index, threads, stop),
                        })
                        .is_ok()
                };
                match thread::Builder::new()
                    .stack_size(STACK_SIZE)
                    .spawn_scoped(scope, work)
                {
                    Ok(_) => (next, busy) = (next + 1, busy + threads),
                    Err(cause) => outcome = Err(cause.into()),
                }
            }
            if busy == 0 {
                return outcome;
            }
            // Slots that no job will need go back at once, for Cargo to use.
            slots.truncate(busy - 1);
            match events.recv() {
                Ok(Event::Slot(slot)) => slots.push(slot),
                Ok(Event::Done { threads, result }) => {
                    busy -= threads;
                    outcome = outcome.and(result);
                    stop.store(outcome.is_err(), Ordering::Relaxed);
                }
                Err(_) => return outcome,
            }
        }
    })
}
