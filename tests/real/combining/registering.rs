//! The `main.rs` of a test program. It prints each kernel that registers itself with the runtime,
//! and what its three `-sys` crates answer.

use std::ffi::{CStr, c_char};

unsafe extern "C" {
    fn __real___cudaRegisterFunction(
        handle: usize,
        host_function: usize,
        name: *const c_char,
        device_name: usize,
        thread_limit: i32,
        thread_index: usize,
        block_index: usize,
        block_size: usize,
        grid_size: usize,
        warp_size: usize,
    );
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __wrap___cudaRegisterFunction(
    handle: usize,
    host_function: usize,
    name: *const c_char,
    device_name: usize,
    thread_limit: i32,
    thread_index: usize,
    block_index: usize,
    block_size: usize,
    grid_size: usize,
    warp_size: usize,
) {
    // SAFETY: nvcc's code passes a C string, and the real function gets what this one got.
    unsafe {
        println!("registered {:?}", CStr::from_ptr(name));
        __real___cudaRegisterFunction(
            handle,
            host_function,
            name,
            device_name,
            thread_limit,
            thread_index,
            block_index,
            block_size,
            grid_size,
            warp_size,
        );
    }
}

fn main() {
    let mut major = 0;
    jit_sys::nvrtcVersion(&mut major, &mut 0);
    println!("toolkit {} NVRTC {major}", env!("VERSION"));
    println!("values {} {}", left_sys::launch(), right_sys::launch());
}
