//! Computes with libraries that the loader finds on this machine.

use std::ffi::c_void;
use std::ptr::null_mut;

use check::{Outcome, expect, succeeded};
use cuda_build::runtime;
use driver::{Buffer, use_first_gpu};

type Handle = *mut c_void;
/// An address on the GPU.
type Address = u64;

const NOT_TRANSPOSED: i32 = 0;
const LAYOUT_NCHW: i32 = 0;
const TYPE_FLOAT: i32 = 0;
const CROSS_CORRELATION: i32 = 1;
/// The algorithm that needs no workspace.
const IMPLICIT_GEMM: i32 = 0;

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

cuda_build::checked! {
    from "cudnn";
    check succeeded => Outcome;
    fn cudnnCreate(handle: *mut Handle) -> i32;
    fn cudnnCreateTensorDescriptor(tensor: *mut Handle) -> i32;
    fn cudnnCreateFilterDescriptor(filter: *mut Handle) -> i32;
    fn cudnnCreateConvolutionDescriptor(convolution: *mut Handle) -> i32;
    fn cudnnSetTensor4dDescriptor(
        tensor: Handle, layout: i32, element: i32, n: i32, c: i32, h: i32, w: i32,
    ) -> i32;
    fn cudnnSetFilter4dDescriptor(
        filter: Handle, element: i32, layout: i32, k: i32, c: i32, h: i32, w: i32,
    ) -> i32;
    fn cudnnSetConvolution2dDescriptor(
        convolution: Handle, pad_h: i32, pad_w: i32, stride_h: i32, stride_w: i32,
        dilation_h: i32, dilation_w: i32, mode: i32, element: i32,
    ) -> i32;
    fn cudnnConvolutionForward(
        handle: Handle, alpha: &f32, x_tensor: Handle, x: Address, filter: Handle, w: Address,
        convolution: Handle, algorithm: i32, workspace: Address, workspace_size: usize,
        beta: &f32, y_tensor: Handle, y: Address,
    ) -> i32;
}

pub(crate) fn cublas() -> Outcome {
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

/// Describes one square image with one channel.
fn square_tensor(side: i32) -> Outcome<Handle> {
    let mut tensor = null_mut();
    // SAFETY: the declarations are those of cuDNN's headers, and the pointer is to a live local.
    unsafe {
        cudnnCreateTensorDescriptor(&raw mut tensor)?;
        cudnnSetTensor4dDescriptor(tensor, LAYOUT_NCHW, TYPE_FLOAT, 1, 1, side, side)?;
    }
    Ok(tensor)
}

/// A convolution makes cuDNN open its engines, which are libraries that it asks for by name.
pub(crate) fn cudnn() -> Outcome {
    use_first_gpu()?;
    println!("{}", runtime::load("cudnn")?.path().display());
    let image = Buffer::new(&[1.0_f32, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0])?;
    let weights = Buffer::new(&[1.0_f32, 0.0, 0.0, 2.0])?;
    let result = Buffer::new(&[0.0_f32; 4])?;
    let (image_tensor, result_tensor) = (square_tensor(3)?, square_tensor(2)?);
    let [mut handle, mut filter, mut convolution] = [null_mut(); 3];
    // SAFETY: the declarations are those of cuDNN's headers, and each buffer is as it is described.
    unsafe {
        cudnnCreate(&raw mut handle)?;
        cudnnCreateFilterDescriptor(&raw mut filter)?;
        cudnnSetFilter4dDescriptor(filter, TYPE_FLOAT, LAYOUT_NCHW, 1, 1, 2, 2)?;
        cudnnCreateConvolutionDescriptor(&raw mut convolution)?;
        #[rustfmt::skip]
        cudnnSetConvolution2dDescriptor(
            convolution, 0, 0, 1, 1, 1, 1, CROSS_CORRELATION, TYPE_FLOAT,
        )?;
        #[rustfmt::skip]
        cudnnConvolutionForward(
            handle, &1.0, image_tensor, image.address, filter, weights.address,
            convolution, IMPLICIT_GEMM, 0, 0,
            &0.0, result_tensor, result.address,
        )?;
    }
    expect("convolution", result.read()?, vec![11.0, 14.0, 20.0, 23.0])
}
