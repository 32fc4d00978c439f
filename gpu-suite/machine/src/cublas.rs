//! Computes with the cuBLAS that the loader finds on this machine.

use std::ffi::c_void;
use std::ptr::null_mut;

use check::{Outcome, expect, succeeded};
use cuda_build::runtime;
use driver::{Buffer, use_first_gpu};

type Handle = *mut c_void;
/// An address on the GPU.
type Address = u64;

const NOT_TRANSPOSED: i32 = 0;

cuda_build::checked! {
    from "cublas";
    check succeeded => Outcome;
    fn cublasCreate(handle: *mut Handle) -> i32 = "cublasCreate_v2";
    fn cublasSgemm(
        handle: Handle, transpose_a: i32, transpose_b: i32, m: i32, n: i32, k: i32,
        alpha: &f32, a: Address, a_stride: i32, b: Address, b_stride: i32,
        beta: &f32, c: Address, c_stride: i32,
    ) -> i32 = "cublasSgemm_v2";
}

/// Multiplies two matrices.
pub(crate) fn compute() -> Outcome {
    use_first_gpu()?;
    println!("{}", runtime::load("cublas")?.path().display());
    // Matrices of 2 by 2, column after column.
    let a = Buffer::new(&[1.0_f32, 3.0, 2.0, 4.0])?;
    let b = Buffer::new(&[5.0_f32, 7.0, 6.0, 8.0])?;
    let product = Buffer::new(&[0.0_f32; 4])?;
    let mut handle = null_mut();
    // SAFETY: the declarations are those of cublas_api.h, and each buffer holds its matrix.
    unsafe {
        cublasCreate(&raw mut handle)?;
        #[rustfmt::skip]
        cublasSgemm(
            handle, NOT_TRANSPOSED, NOT_TRANSPOSED, 2, 2, 2,
            &1.0, a.address, 2, b.address, 2,
            &0.0, product.address, 2,
        )?;
    }
    expect("product", product.read()?, vec![19.0, 43.0, 22.0, 50.0])
}
