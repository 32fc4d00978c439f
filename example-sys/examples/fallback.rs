//! Links no CUDA library. It loads the driver and NVRTC if they are there, and else computes on
//! the CPU.

use std::error::Error;
use std::ffi::{CStr, CString, c_char, c_void};
use std::ptr::{null, null_mut};

use cuda_build::runtime;

type Outcome<T = ()> = Result<T, Box<dyn Error>>;
type Handle = *mut c_void;

const COUNT: usize = 8;

const KERNEL: &CStr = cr#"
    extern "C" __global__ void squares(unsigned *out) {
        out[threadIdx.x] = threadIdx.x * threadIdx.x;
    }"#;

fn succeeded(status: i32, call: &str) -> Outcome {
    if status == 0 {
        Ok(())
    } else {
        Err(format!("{call} returned {status}").into())
    }
}

cuda_build::checked! {
    from "nvrtc";
    check succeeded => Outcome;
    fn nvrtcCreateProgram(
        program: *mut Handle, source: *const c_char, name: *const c_char,
        header_count: i32, header_texts: Handle, header_names: Handle
    ) -> i32;
    fn nvrtcCompileProgram(program: Handle, count: i32, options: *const *const c_char) -> i32;
    fn nvrtcGetCUBINSize(program: Handle, size: *mut usize) -> i32;
    fn nvrtcGetCUBIN(program: Handle, cubin: *mut u64) -> i32;
}

cuda_build::checked! {
    from "cuda";
    check succeeded => Outcome;
    fn cuDeviceGet(device: *mut i32, ordinal: i32) -> i32;
    fn cuDevicePrimaryCtxRetain(context: *mut Handle, device: i32) -> i32;
    fn cuCtxSetCurrent(context: Handle) -> i32;
    fn cuModuleLoadData(module: *mut Handle, image: *const u64) -> i32;
    fn cuModuleGetFunction(function: *mut Handle, module: Handle, name: *const c_char) -> i32;
    fn cuMemAlloc(pointer: *mut u64, size: usize) -> i32 = "cuMemAlloc_v2";
    fn cuMemcpyDtoH(host: *mut u32, device: u64, size: usize) -> i32 = "cuMemcpyDtoH_v2";
    fn cuLaunchKernel(
        function: Handle,
        grid_x: u32, grid_y: u32, grid_z: u32,
        block_x: u32, block_y: u32, block_z: u32,
        shared_bytes: u32, stream: Handle, arguments: *mut Handle, extra: *mut Handle
    ) -> i32;
}

/// The cubin is in words, as the driver needs it aligned.
fn compile(capability: u32) -> Outcome<Vec<u64>> {
    let architecture = CString::new(format!("--gpu-architecture=sm_{capability}"))?;
    let options = [architecture.as_ptr()];
    let mut program = null_mut();
    let mut size = 0;
    // SAFETY: the declarations are those of nvrtc.h. The strings outlive the calls, and the buffer
    // has the size that NVRTC asked for. The end of the process frees the program.
    unsafe {
        let no_headers = null_mut();
        nvrtcCreateProgram(
            &raw mut program,
            KERNEL.as_ptr(),
            null(),
            0,
            no_headers,
            no_headers,
        )?;
        nvrtcCompileProgram(program, 1, options.as_ptr())?;
        nvrtcGetCUBINSize(program, &raw mut size)?;
        let mut cubin = vec![0; size.div_ceil(size_of::<u64>())];
        nvrtcGetCUBIN(program, cubin.as_mut_ptr())?;
        Ok(cubin)
    }
}

fn squares_on_gpu() -> Outcome<[u32; COUNT]> {
    let gpu = &runtime::usable_gpus()?[0];
    let cubin = compile(gpu.capability)?;

    let [mut context, mut module, mut function] = [null_mut(); 3];
    let mut device = 0;
    let mut buffer = 0_u64;
    let mut squares = [0; COUNT];
    // SAFETY: the declarations are those of cuda.h. Every pointer is to a live value of the size
    // that the call expects, and the kernel writes one number for each of its threads. The end of
    // the process frees the handles.
    unsafe {
        cuDeviceGet(&raw mut device, gpu.ordinal)?;
        cuDevicePrimaryCtxRetain(&raw mut context, device)?;
        cuCtxSetCurrent(context)?;
        cuModuleLoadData(&raw mut module, cubin.as_ptr())?;
        cuModuleGetFunction(&raw mut function, module, c"squares".as_ptr())?;
        cuMemAlloc(&raw mut buffer, size_of_val(&squares))?;

        let mut arguments = [(&raw mut buffer).cast()];
        let (threads, default_stream) = (COUNT as u32, null_mut());
        cuLaunchKernel(
            function,
            1,
            1,
            1,
            threads,
            1,
            1,
            0,
            default_stream,
            arguments.as_mut_ptr(),
            null_mut(),
        )?;
        cuMemcpyDtoH(squares.as_mut_ptr(), buffer, size_of_val(&squares))?;
    }
    Ok(squares)
}

fn main() {
    match squares_on_gpu() {
        Ok(squares) => println!("on the GPU: {squares:?}"),
        Err(why) => {
            let squares: [usize; COUNT] = std::array::from_fn(|index| index * index);
            println!("on the CPU: {squares:?}");
            println!("because {why}");
        }
    }
}
