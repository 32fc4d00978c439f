//! Makes machine code at run time, with libraries that the loader finds on this machine.

use std::ffi::{CString, c_char, c_void};
use std::ptr::{null, null_mut};

use check::{Outcome, succeeded};
use cuda_build::runtime;
use driver::{check_squares, use_first_gpu};

mod lto_ir {
    include!(concat!(env!("OUT_DIR"), "/lto_ir.rs"));
}

type Handle = *mut c_void;
type Text = *const c_char;

/// `NVJITLINK_INPUT_LTOIR`
const INPUT_LTO_IR: i32 = 3;

cuda_build::checked! {
    from "nvrtc";
    check succeeded => Outcome;
    fn nvrtcCreateProgram(
        program: *mut Handle, source: Text, name: Text,
        header_count: i32, headers: *const Text, header_names: *const Text,
    ) -> i32;
    fn nvrtcCompileProgram(program: Handle, count: i32, options: *const Text) -> i32;
    fn nvrtcGetCUBINSize(program: Handle, size: *mut usize) -> i32;
    fn nvrtcGetCUBIN(program: Handle, cubin: *mut u8) -> i32;
}

cuda_build::checked! {
    from "nvJitLink";
    check succeeded => Outcome;
    fn nvJitLinkCreate(linker: *mut Handle, count: u32, options: *const Text) -> i32;
    fn nvJitLinkAddData(linker: Handle, kind: i32, data: *const u8, size: usize, name: Text) -> i32;
    fn nvJitLinkComplete(linker: Handle) -> i32;
    fn nvJitLinkGetLinkedCubinSize(linker: Handle, size: *mut usize) -> i32;
    fn nvJitLinkGetLinkedCubin(linker: Handle, cubin: *mut u8) -> i32;
}

fn architecture_option() -> Outcome<CString> {
    let capability = use_first_gpu()?.capability;
    Ok(CString::new(format!("-arch=sm_{capability}"))?)
}

pub(crate) fn nvrtc() -> Outcome {
    println!("{}", runtime::load("nvrtc")?.path().display());
    let source = CString::new(include_str!("../../cuda/squares.cu"))?;
    let architecture = architecture_option()?;
    let options = [architecture.as_ptr()];
    let mut program = null_mut();
    let mut size = 0;
    // SAFETY: the declarations are those of nvrtc.h, each pointer is to a live value, and the
    // buffer has the size that NVRTC asked for. What it then holds is a cubin of squares.cu.
    unsafe {
        nvrtcCreateProgram(&raw mut program, source.as_ptr(), null(), 0, null(), null())?;
        nvrtcCompileProgram(program, 1, options.as_ptr())?;
        nvrtcGetCUBINSize(program, &raw mut size)?;
        let mut cubin = vec![0; size];
        nvrtcGetCUBIN(program, cubin.as_mut_ptr())?;
        check_squares(&cubin)
    }
}

pub(crate) fn lto_ir() -> Outcome {
    println!("{}", runtime::load("nvJitLink")?.path().display());
    let architecture = architecture_option()?;
    let options = [architecture.as_ptr(), c"-lto".as_ptr()];
    let (code, name) = (lto_ir::SQUARES, c"squares".as_ptr());
    let mut linker = null_mut();
    let mut size = 0;
    // SAFETY: the declarations are those of nvJitLink.h, each pointer is to a live value, and the
    // buffer has the size that the linker asked for. What it then holds is a cubin of squares.cu.
    unsafe {
        nvJitLinkCreate(&raw mut linker, 2, options.as_ptr())?;
        nvJitLinkAddData(linker, INPUT_LTO_IR, code.as_ptr(), code.len(), name)?;
        nvJitLinkComplete(linker)?;
        nvJitLinkGetLinkedCubinSize(linker, &raw mut size)?;
        let mut cubin = vec![0; size];
        nvJitLinkGetLinkedCubin(linker, cubin.as_mut_ptr())?;
        check_squares(&cubin)
    }
}
