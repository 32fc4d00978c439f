//! Clocks, and the lines of the report.

use std::hint::black_box;
use std::process::Command;
use std::time::{Duration, Instant};

use crate::support::{package, succeed};

fn has_option(name: &str) -> bool {
    std::env::args().any(|argument| argument == name)
}

/// Whether to use the smallest inputs, which shows that a group works and measures nothing useful.
pub(crate) fn is_smoke_test() -> bool {
    has_option("--smoke")
}

/// The usual size of an input, and ten times that.
pub(crate) fn sizes(usual: usize) -> [usize; 2] {
    if is_smoke_test() {
        [1, 2]
    } else {
        [usual, 10 * usual]
    }
}

/// The CPU time of this process and of all that it has waited for.
#[cfg(unix)]
fn cpu_time() -> Duration {
    let mut total = Duration::ZERO;
    for whose in [libc::RUSAGE_SELF, libc::RUSAGE_CHILDREN] {
        // SAFETY: zeroes are a valid `rusage`, and the pointer is to it.
        let usage = unsafe {
            let mut usage: libc::rusage = std::mem::zeroed();
            libc::getrusage(whose, &raw mut usage);
            usage
        };
        for time in [usage.ru_utime, usage.ru_stime] {
            total += Duration::from_secs(time.tv_sec.try_into().unwrap());
            total += Duration::from_micros(time.tv_usec.try_into().unwrap());
        }
    }
    total
}

pub(crate) fn once<T>(work: impl FnOnce() -> T) -> Duration {
    #[cfg(unix)]
    if has_option("--cpu") {
        let start = cpu_time();
        black_box(work());
        return cpu_time() - start;
    }
    let start = Instant::now();
    black_box(work());
    start.elapsed()
}

fn sorted_times(runs: usize, mut measure: impl FnMut() -> Duration) -> Vec<Duration> {
    let runs = if is_smoke_test() { 1 } else { runs };
    let mut times: Vec<Duration> = (0..runs).map(|_| measure()).collect();
    times.sort();
    times
}

pub(crate) fn median(runs: usize, measure: impl FnMut() -> Duration) -> Duration {
    let times = sorted_times(runs, measure);
    times[times.len() / 2]
}

/// The time of one call, from batches of `calls`.
pub(crate) fn per_call<T>(calls: u32, mut work: impl FnMut() -> T) -> Duration {
    let mut batch = || {
        for _ in 0..calls {
            black_box(work());
        }
    };
    median(9, || once(&mut batch)) / calls
}

/// The time of a process from its start to its end.
pub(crate) fn whole_process(command: &mut Command) -> Duration {
    median(11, || once(|| succeed(command)))
}

/// What a process measured itself and printed in seconds. The fastest run has the least noise.
pub(crate) fn self_timed(command: &mut Command) -> Duration {
    let read = || {
        let printed = succeed(command);
        Duration::from_secs_f64(printed.lines().next().unwrap().parse().unwrap())
    };
    sorted_times(21, read)[0]
}

/// The most memory that the process, or any that it starts, has at one time.
pub(crate) fn peak_megabytes(command: &Command) -> f64 {
    let printed = succeed(&mut package::behind(&["time", "--format=%M"], command));
    let kilobytes: f64 = printed.lines().last().unwrap().parse().unwrap();
    kilobytes / 1024.0
}

/// Prints our time, then each peer's with how many times as long it is.
pub(crate) fn report(what: &str, ours: Duration, peers: &[(&str, Duration)]) {
    print!("{what:<64}{ours:>10.2?}");
    for (name, theirs) in peers {
        let ratio = theirs.div_duration_f64(ours);
        print!("   {name} {theirs:.2?} ({ratio:.2}x)");
    }
    println!();
}
