// Part of a test's program: a CUDA runtime that prints which kernel is registered in which binary.

#[unsafe(no_mangle)]
extern "C" fn __cudaRegisterFatBinary(binary: *const u8) -> *mut *const u8 {
    Box::into_raw(Box::new(binary))
}

#[unsafe(no_mangle)]
extern "C" fn __cudaRegisterFunction(handle: &*const u8, _stub: usize, name: *const i8) {
    // SAFETY: the code that nvcc generates passes a string literal.
    let name = unsafe { std::ffi::CStr::from_ptr(name) };
    println!("registered {} in {:?}", name.to_str().unwrap(), *handle);
}

macro_rules! succeeding {
    ($($name:ident)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name() -> i32 {
            0
        }
    )*};
}

succeeding! {
    __cudaRegisterFatBinaryEnd __cudaUnregisterFatBinary __cudaRegisterVar __cudaInitModule
    __cudaPushCallConfiguration __cudaPopCallConfiguration __cudaGetKernel __cudaLaunchKernel
    cudaGetLastError
}
