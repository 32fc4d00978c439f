//! Prints the versions, compiles a kernel with NVRTC and, on a GPU, runs the dynamic-parallelism kernel.

use std::error::Error;
use std::ffi::CStr;
use std::ptr;

use example_sys::*;

fn error_text(status: cudaError_t) -> String {
    // SAFETY: the runtime returns a static C string for any value.
    unsafe { CStr::from_ptr(cudaGetErrorString(status)) }
        .to_string_lossy()
        .into_owned()
}

fn ptx_size(source: &CStr) -> Result<usize, String> {
    let (mut program, mut size) = (ptr::null_mut(), 0);
    // SAFETY: the strings and locals outlive the calls, which all accept a null program, and it is destroyed once.
    let statuses = unsafe {
        [
            nvrtcCreateProgram(
                &raw mut program,
                source.as_ptr(),
                c"fill.cu".as_ptr(),
                0,
                ptr::null(),
                ptr::null(),
            ),
            nvrtcCompileProgram(program, 0, ptr::null()),
            nvrtcGetPTXSize(program, &raw mut size),
            nvrtcDestroyProgram(&raw mut program),
        ]
    };
    match statuses
        .iter()
        .find(|status| **status != nvrtcResult::NVRTC_SUCCESS)
    {
        Some(status) => Err(format!("NVRTC failed with {status:?}")),
        None => Ok(size),
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let (mut version, mut gpus) = (0, 0);
    // SAFETY: each pointer is to a live integer.
    let (_, status) = unsafe {
        (
            cudaRuntimeGetVersion(&raw mut version),
            cudaGetDeviceCount(&raw mut gpus),
        )
    };
    println!("toolkit {}", TOOLKIT_VERSION.unwrap_or("unknown"));
    println!("runtime {}.{}", version / 1000, version % 1000 / 10);
    let size = ptx_size(c"extern \"C\" __global__ void fill(int *out) { out[threadIdx.x] = 7; }")?;
    println!("NVRTC compiled a kernel to {size} bytes of PTX");
    if status != cudaError_t::cudaSuccess || gpus == 0 {
        println!(
            "no GPU, so the kernel is not launched ({})",
            error_text(status)
        );
        return Ok(());
    }

    let (depth, mut nodes) = (4, 0);
    // SAFETY: the pointer is to a live integer.
    let status = unsafe { count_tree_nodes(depth, &raw mut nodes) };
    if status != cudaError_t::cudaSuccess || nodes != (2 << depth) - 1 {
        return Err(format!("the GPU counted {nodes} nodes: {}", error_text(status)).into());
    }
    println!("the GPU counted {nodes} nodes, which is right");
    Ok(())
}
