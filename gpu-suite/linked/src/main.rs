//! Launches kernels that `Kernels::compile` linked into the program.

use std::process::ExitCode;

use check::{Outcome, expect};

/// `cudaErrorStreamCaptureImplicit`
const LEGACY_STREAM_DURING_CAPTURE: i32 = 906;

// SAFETY: the declarations are those of the files in `cuda/`, and the functions take any numbers.
unsafe extern "C" {
    safe fn separate_sum(threads: i32) -> i32;
    safe fn lto_sum(threads: i32) -> i32;
    safe fn gpu_capability() -> i32;
    safe fn everywhere_count() -> i32;
    #[cfg(has_ampere)]
    safe fn ampere_count() -> i32;
    safe fn hopper_count() -> i32;
    safe fn legacy_captured_launches() -> i32;
    safe fn per_thread_captured_launches() -> i32;
}

fn dynamic_parallelism() -> Outcome {
    expect("nodes", left_sys::left_count_nodes(4), 1 + 2 + 4 + 8 + 16)
}

/// The trees differ, so this fails if one crate's kernel took the place of the other's.
fn two_crates() -> Outcome {
    for _ in 0..2 {
        expect("left nodes", left_sys::left_count_nodes(2), 1 + 2 + 4)?;
        expect("right nodes", right_sys::right_count_nodes(2), 1 + 3 + 9)?;
    }
    Ok(())
}

/// What `caller.cu` computes.
fn sum_on_cpu(threads: i32) -> i32 {
    (0..threads).map(|thread| 3 * thread + 5).sum()
}

fn calls_across_files() -> Outcome {
    expect("sum", separate_sum(100), sum_on_cpu(100))
}

fn device_lto() -> Outcome {
    expect("sum", lto_sum(100), sum_on_cpu(100))
}

fn for_files() -> Outcome {
    let capability = gpu_capability();
    expect("everywhere.cu", everywhere_count(), 32)?;
    #[cfg(has_ampere)]
    if capability >= 80 {
        expect("ampere.cu", ampere_count(), 32 + 7)?;
    }
    if capability == 90 {
        expect("hopper.cu", hopper_count(), 128)
    } else {
        expect("hopper.cu is refused", hopper_count() < 0, true)
    }
}

fn legacy_stream() -> Outcome {
    let status = -legacy_captured_launches();
    expect("status", status, LEGACY_STREAM_DURING_CAPTURE)
}

fn per_thread_stream() -> Outcome {
    expect("captured launches", per_thread_captured_launches(), 1)
}

fn main() -> ExitCode {
    check::run_named(&[
        ("dynamic-parallelism", dynamic_parallelism),
        ("two-crates", two_crates),
        ("calls-across-files", calls_across_files),
        ("device-lto", device_lto),
        ("for-files", for_files),
        ("legacy-stream", legacy_stream),
        ("per-thread-stream", per_thread_stream),
    ])
}
