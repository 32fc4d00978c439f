//! Launches embedded device code through the driver's table. The program links no CUDA library.

mod jit;

use std::ffi::CString;
use std::process::ExitCode;

use check::{Outcome, expect};
use cuda_build::runtime;
use driver::{api, check_squares, per_thread_api, use_first_gpu};

mod ptx {
    include!(concat!(env!("OUT_DIR"), "/ptx.rs"));
}

mod fatbin {
    include!(concat!(env!("OUT_DIR"), "/fatbin.rs"));
}

struct Cubin {
    capability: u32,
    by_nvrtc: bool,
    image: &'static [u8],
}

const CUBINS: &[Cubin] = include!(concat!(env!("OUT_DIR"), "/cubins.rs"));

fn ptx() -> Outcome {
    let text = CString::new(ptx::SQUARES)?;
    // SAFETY: this is the whole PTX of squares.cu.
    unsafe { check_squares(text.as_bytes_with_nul()) }
}

fn fatbin() -> Outcome {
    // SAFETY: this is the whole fatbin of squares.cu.
    unsafe { check_squares(fatbin::SQUARES) }
}

fn cubin(by_nvrtc: bool) -> Outcome {
    let own = use_first_gpu()?.capability;
    for cubin in CUBINS {
        let fits = cubin.capability / 10 == own / 10 && cubin.capability <= own;
        if fits && cubin.by_nvrtc == by_nvrtc {
            // The heap aligns the copy.
            let image = cubin.image.to_vec();
            // SAFETY: this is a whole cubin of squares.cu.
            return unsafe { check_squares(&image) };
        }
    }
    Err(format!("the suite has no cubin for this GPU; build it with CUDAARCHS={own}").into())
}

/// Asks each table which stream the null stream is.
fn default_streams() -> Outcome {
    const NULL: usize = 0;
    const LEGACY: usize = 1;
    const PER_THREAD: usize = 2;
    use_first_gpu()?;
    let (mut legacy, mut per_thread) = (0, 0);
    let (mut null_in_legacy_table, mut null_in_per_thread_table) = (0, 0);
    // SAFETY: the handles are cuda.h's three special streams, and the pointers are to live locals.
    let statuses = unsafe {
        [
            api::cuStreamGetId(LEGACY as _, &raw mut legacy)?.0,
            api::cuStreamGetId(PER_THREAD as _, &raw mut per_thread)?.0,
            api::cuStreamGetId(NULL as _, &raw mut null_in_legacy_table)?.0,
            per_thread_api::cuStreamGetId(NULL as _, &raw mut null_in_per_thread_table)?.0,
        ]
    };
    expect("statuses", statuses, [0; 4])?;
    expect("the streams differ", legacy != per_thread, true)?;
    expect("legacy table", null_in_legacy_table, legacy)?;
    expect("per-thread table", null_in_per_thread_table, per_thread)?;
    expect("support", runtime::per_thread_stream_supported(), true)
}

/// A driver that is as new as a function's signature must have that function.
fn whole_table() -> Outcome {
    let driver = runtime::driver_version()?;
    let newest = driver.major * 1000 + driver.minor * 10;
    let mut found = 0;
    let mut missing = Vec::new();
    for (name, function) in &api::FUNCTIONS {
        if function.address().is_ok() {
            found += 1;
        } else if u64::from(function.version()) <= newest {
            missing.push(*name);
        }
    }
    println!("{found} of {} functions", api::FUNCTIONS.len());
    expect("missing functions", missing, Vec::new())
}

fn main() -> ExitCode {
    check::run_named(&[
        ("ptx", ptx),
        ("fatbin", fatbin),
        ("cubin", || cubin(false)),
        ("cubin-by-nvrtc", || cubin(true)),
        ("default-streams", default_streams),
        ("whole-table", whole_table),
        ("nvrtc", jit::nvrtc),
        ("lto-ir", jit::lto_ir),
    ])
}
