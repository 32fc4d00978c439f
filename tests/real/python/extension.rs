//! The source of the extension that `python.rs` builds. It uses PyO3's lowest layer, which compiles
//! far sooner.

use std::ffi::{CStr, CString, c_char, c_void};
use std::ptr::{null, null_mut};

use pyo3_ffi::*;

type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

fn succeeded(status: i32, call: &str) -> Outcome<()> {
    if status == 0 {
        Ok(())
    } else {
        Err(format!("{call} returned {status}").into())
    }
}

macro_rules! nvrtc_functions {
    ($($from:tt)*) => {
        cuda_build::checked! {
            $($from)*
            check succeeded => Outcome<()>;
            fn nvrtcVersion(major: *mut i32, minor: *mut i32) -> i32;
            fn nvrtcCreateProgram(
                program: *mut *mut c_void,
                source: *const c_char,
                name: *const c_char,
                header_count: i32,
                headers: *const *const c_char,
                header_names: *const *const c_char,
            ) -> i32;
            fn nvrtcCompileProgram(
                program: *mut c_void,
                count: i32,
                options: *const *const c_char,
            ) -> i32;
        }
    };
}

#[cfg(feature = "linked")]
nvrtc_functions!();
#[cfg(not(feature = "linked"))]
nvrtc_functions!(from "nvrtc";);

/// Compiling shows that NVRTC also has its built-ins, which it opens by name. Gives its version.
fn compile() -> Outcome<String> {
    let (mut major, mut minor, mut program) = (0, 0, null_mut());
    let source = c"__global__ void k(float *x) { *x = sinf(*x); }";
    // SAFETY: the declarations are those of nvrtc.h, and there are no headers or options.
    unsafe {
        nvrtcVersion(&raw mut major, &raw mut minor)?;
        nvrtcCreateProgram(&raw mut program, source.as_ptr(), null(), 0, null(), null())?;
        nvrtcCompileProgram(program, 0, null())?;
    }
    Ok(format!("{major}.{minor}"))
}

#[cfg(feature = "linked")]
fn driver_version() -> Outcome<String> {
    cuda_build::checked! {
        check succeeded => Outcome<()>;
        fn cuDriverGetVersion(version: *mut i32) -> i32;
    }
    let mut version = 0;
    // SAFETY: the declaration is that of cuda.h.
    unsafe { cuDriverGetVersion(&raw mut version)? };
    Ok(version.to_string())
}

/// `request` is `compile`, `driver` or the name of a library to load.
fn answer(request: &str) -> Outcome<String> {
    match request {
        "compile" => compile(),
        #[cfg(feature = "linked")]
        "driver" => driver_version(),
        name => Ok(cuda_build::runtime::load(name)?.path().display().to_string()),
    }
}

unsafe extern "C" fn ask(_module: *mut PyObject, request: *mut PyObject) -> *mut PyObject {
    // SAFETY: Python holds its lock, and the tests pass a string.
    let request = unsafe { CStr::from_ptr(PyUnicode_AsUTF8AndSize(request, null_mut())) };
    // Extensions often do their work on other threads, while this one waits with the lock.
    let work = || match answer(&request.to_string_lossy()) {
        Ok(answer) => answer,
        Err(error) => format!("{:?}", error.to_string()),
    };
    let answer = std::thread::scope(|scope| scope.spawn(work).join().unwrap());
    // SAFETY: Python holds its lock, and copies the string.
    unsafe { PyUnicode_FromString(CString::new(answer).unwrap().as_ptr()) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn PyInit_gpu_ext() -> *mut PyObject {
    let method = PyMethodDef {
        ml_name: c"ask".as_ptr(),
        ml_meth: PyMethodDefPointer { PyCFunction: ask },
        ml_flags: METH_O,
        ml_doc: null(),
    };
    let module = PyModuleDef {
        m_base: PyModuleDef_HEAD_INIT,
        m_name: c"gpu_ext".as_ptr(),
        m_doc: null(),
        m_size: 0,
        m_methods: Box::leak(Box::new([method, PyMethodDef::zeroed()])).as_mut_ptr(),
        m_slots: null_mut(),
        m_traverse: None,
        m_clear: None,
        m_free: None,
    };
    // SAFETY: the definition and its methods live for ever.
    unsafe { PyModuleDef_Init(Box::leak(Box::new(module))) }
}
