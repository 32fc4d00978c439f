//! Times each feature beside its peers; `scripts/bench.sh` runs it.

mod builds;
mod finding;
mod loading;
#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../../tests/support/mod.rs"]
mod support;

use std::time::{Duration, Instant};

fn once<T>(work: impl FnOnce() -> T) -> Duration {
    let start = Instant::now();
    std::hint::black_box(work());
    start.elapsed()
}

fn median(runs: usize, mut measure: impl FnMut() -> Duration) -> Duration {
    let mut times: Vec<Duration> = (0..runs).map(|_| measure()).collect();
    times.sort();
    times[runs / 2]
}

/// The time of one call, from batches of `calls`.
fn each<T>(calls: u32, mut work: impl FnMut() -> T) -> Duration {
    median(9, || {
        once(|| (0..calls).for_each(|_| drop(std::hint::black_box(work()))))
    }) / calls
}

fn report(what: &str, ours: Duration, peers: &[(&str, Duration)]) {
    let compared = |(name, theirs): &(&str, Duration)| {
        format!(
            "   {name} {theirs:.2?} ({:.2}x)",
            theirs.div_duration_f64(ours)
        )
    };
    println!(
        "{what:<62}{ours:>10.2?}{}",
        peers.iter().map(compared).collect::<String>()
    );
}

fn main() {
    let names: Vec<String> = std::env::args()
        .skip(1)
        .filter(|argument| argument != "--bench")
        .collect();
    if let [flag, how, name] = &names[..]
        && flag == "--first-load"
    {
        return loading::first_load(how, name);
    }
    let in_build_scripts: [(&str, fn()); 2] = [
        ("finding", finding::searches),
        ("linking", finding::directives),
    ];
    let others: [(&str, fn()); 4] = [
        ("loading", loading::run),
        ("compile-time", builds::compile_time),
        ("candle", builds::candle),
        ("small-kernels", builds::small_kernels),
    ];
    let is_optimised = !cfg!(debug_assertions);
    for (name, run) in in_build_scripts
        .iter()
        .chain(others.iter().filter(|_| is_optimised))
    {
        if names.is_empty() || names.iter().any(|wanted| wanted == name) {
            println!(
                "\n{name}{}",
                if is_optimised {
                    ""
                } else {
                    ", unoptimised as in a build script"
                }
            );
            run();
        }
    }
}
