//! Times kernels that were built with `CUDA_BUILD_KERNELS=fast` against their usual builds.

use std::ffi::CStr;
use std::time::{Duration, Instant};

use check::{Outcome, expect};
use driver::{Buffer, Kernel, Shape, synchronize, use_first_gpu};

use crate::script::Script;

/// One file for each of [`WORKLOADS`].
pub(crate) const SOURCES: [&str; 4] = [
    "candle/affine.cu",
    "candle/reduce.cu",
    "candle/quantized.cu",
    "matmul.cu",
];
const WORKLOADS: [fn() -> Outcome<Workload>; 4] = [affine, softmax, quantized_product, matmul];

/// All matrices are square.
const SIDE: u32 = 4096;
const ELEMENTS: u32 = SIDE * SIDE;

struct Workload {
    kernel: &'static CStr,
    shape: Shape,
    arguments: Vec<u64>,
    result: Buffer<f32>,
}

/// Numbers between 0 and 1.
fn numbers(count: u32) -> Outcome<Buffer<f32>> {
    let pattern: Vec<f32> = (0..64_u8).map(|step| f32::from(step) / 64.0).collect();
    Buffer::new(&pattern.repeat(count as usize / pattern.len()))
}

fn zeroes(count: u32) -> Outcome<Buffer<f32>> {
    Buffer::new(&vec![0.0; count as usize])
}

fn affine() -> Outcome<Workload> {
    let (input, result) = (numbers(ELEMENTS)?, zeroes(ELEMENTS)?);
    let (dimensions, strides) = (0, 0);
    let (factor, offset) = (2.0_f32.to_bits(), 1.0_f32.to_bits());
    Ok(Workload {
        kernel: c"affine_f32",
        shape: Shape {
            grid: [ELEMENTS / 1024, 1],
            block: [1024, 1],
        },
        arguments: vec![
            ELEMENTS.into(),
            dimensions,
            strides,
            input.address,
            result.address,
            factor.into(),
            offset.into(),
        ],
        result,
    })
}

fn softmax() -> Outcome<Workload> {
    let (input, result) = (numbers(ELEMENTS)?, zeroes(ELEMENTS)?);
    Ok(Workload {
        kernel: c"softmax_f32",
        shape: Shape {
            grid: [SIDE, 1],
            block: [1, 32],
        },
        arguments: vec![input.address, result.address, SIDE.into()],
        result,
    })
}

fn quantized_product() -> Outcome<Workload> {
    // A block is a scale of 1.0 in half precision, then 32 weights of four bits.
    let block = [[0x00, 0x3c].as_slice(), &[0xb9; 16]].concat();
    let matrix = Buffer::<u8>::new(&block.repeat(ELEMENTS as usize / 32))?;
    let (vector, result) = (numbers(SIDE)?, zeroes(SIDE)?);
    let side = SIDE.into();
    Ok(Workload {
        kernel: c"dequantize_mul_mat_vec_q4_0_cuda",
        shape: Shape {
            grid: [SIDE, 1],
            block: [32, 1],
        },
        arguments: vec![matrix.address, vector.address, result.address, side, side],
        result,
    })
}

fn matmul() -> Outcome<Workload> {
    let (input, result) = (numbers(ELEMENTS)?, zeroes(ELEMENTS)?);
    Ok(Workload {
        kernel: c"matmul",
        shape: Shape {
            grid: [SIDE / 16; 2],
            block: [16; 2],
        },
        arguments: vec![input.address, input.address, result.address, SIDE.into()],
        result,
    })
}

/// The time of one launch, from the best of three batches, and the kernel's results.
fn measure(cubin: &[u8], workload: &Workload) -> Outcome<(Duration, Vec<f32>)> {
    const BATCH: u32 = 10;
    // SAFETY: the cubin is a whole file that the build script wrote.
    let kernel = unsafe { Kernel::load(cubin, workload.kernel)? };
    let mut best = Duration::MAX;
    for _ in 0..3 {
        let start = Instant::now();
        for _ in 0..BATCH {
            // SAFETY: each workload has its kernel's arguments, with buffers that fit its shape.
            unsafe { kernel.launch(workload.shape, &workload.arguments)? };
        }
        synchronize()?;
        best = best.min(start.elapsed() / BATCH);
    }
    Ok((best, workload.result.read()?))
}

/// Optimisation may fuse or reorder arithmetic, so the last digits can differ.
fn check_alike(usual: &[f32], fast: &[f32]) -> Outcome {
    let is_written = usual.iter().any(|&number| number != 0.0);
    expect("the kernel wrote results", is_written, true)?;
    for (one, other) in usual.iter().zip(fast) {
        let is_close = (one - other).abs() <= one.abs() * 1e-4;
        if !is_close {
            return Err(format!("the usual build gives {one}, and the fast one {other}").into());
        }
    }
    Ok(())
}

fn build(mode: Option<&str>) -> Outcome<(Duration, Vec<Vec<u8>>)> {
    let mut script = Script::new("script-timed-kernels")?;
    if let Some(mode) = mode {
        script.command.env("CUDA_BUILD_KERNELS", mode);
    }
    let start = Instant::now();
    let cubins = script.outputs()?;
    Ok((start.elapsed(), cubins))
}

fn report(what: &str, usual: Duration, fast: Duration) {
    let ratio = fast.div_duration_f64(usual);
    println!("{what:<34} usual {usual:>9.1?}   fast {fast:>9.1?}   {ratio:.2} times as long");
}

pub(crate) fn run() -> Outcome {
    let (usual_time, usual_cubins) = build(None)?;
    let (fast_time, fast_cubins) = build(Some("fast"))?;
    report("the build", usual_time, fast_time);

    use_first_gpu()?;
    for (index, prepare) in WORKLOADS.iter().enumerate() {
        let (usual, fast) = (prepare()?, prepare()?);
        let (usual_time, usual_result) = measure(&usual_cubins[index], &usual)?;
        let (fast_time, fast_result) = measure(&fast_cubins[index], &fast)?;
        report(usual.kernel.to_str()?, usual_time, fast_time);
        check_alike(&usual_result, &fast_result)?;
    }
    expect("fast code is other code", usual_cubins != fast_cubins, true)
}
