//! Links no CUDA library: it loads the driver and NVRTC if they are there, and else computes on the CPU.

use std::error::Error;
use std::ffi::{c_char, c_void};
use std::ptr::{null, null_mut};

use cuda_build::runtime;

type Outcome<T = ()> = Result<T, Box<dyn Error>>;
type Handle = *mut c_void;

const COUNT: usize = 8;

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
    fn nvrtcCreateProgram(program: *mut Handle, source: *const c_char, name: *const c_char, headers: i32, texts: Handle, names: Handle) -> i32;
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
    fn cuLaunchKernel(function: Handle, gx: u32, gy: u32, gz: u32, bx: u32, by: u32, bz: u32, shared: u32, stream: Handle, arguments: *mut Handle, extra: *mut Handle) -> i32;
}

fn squares_on_gpu() -> Outcome<[u32; COUNT]> {
    let gpu = &runtime::usable_gpus()?[0];
    let source =
        c"extern \"C\" __global__ void squares(unsigned *out) { out[threadIdx.x] = threadIdx.x * threadIdx.x; }";
    let architecture = format!("--gpu-architecture=sm_{}\0", gpu.capability);
    let [mut program, mut context, mut module, mut function] = [null_mut(); 4];
    let (mut size, mut device, mut buffer, mut squares) = (0, 0, 0_u64, [0; COUNT]);
    // SAFETY: the declarations are those of nvrtc.h and cuda.h. Every pointer is to a live value of the size that the
    // call expects, and the kernel writes one number for each of its threads. The process's end frees the handles.
    unsafe {
        nvrtcCreateProgram(
            &raw mut program,
            source.as_ptr(),
            null(),
            0,
            null_mut(),
            null_mut(),
        )?;
        nvrtcCompileProgram(program, 1, &architecture.as_ptr().cast())?;
        nvrtcGetCUBINSize(program, &raw mut size)?;
        let mut cubin = vec![0; size.div_ceil(8)];
        nvrtcGetCUBIN(program, cubin.as_mut_ptr())?;
        cuDeviceGet(&raw mut device, gpu.ordinal)?;
        cuDevicePrimaryCtxRetain(&raw mut context, device)?;
        cuCtxSetCurrent(context)?;
        cuModuleLoadData(&raw mut module, cubin.as_ptr())?;
        cuModuleGetFunction(&raw mut function, module, c"squares".as_ptr())?;
        cuMemAlloc(&raw mut buffer, size_of_val(&squares))?;
        cuLaunchKernel(
            function,
            1,
            1,
            1,
            COUNT as u32,
            1,
            1,
            0,
            null_mut(),
            &mut (&raw mut buffer).cast(),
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
            println!(
                "on the CPU: {:?}",
                std::array::from_fn::<_, COUNT, _>(|index| index * index)
            );
            println!("because {why}");
        }
    }
}
