//! Computes with cuDNN. `machine` loads the library and `with-cudnn` links it, so each of them
//! defines `declare_cudnn!` before it includes this module.

use std::ffi::c_void;
use std::ptr::null_mut;

use check::{Outcome, expect, succeeded};
use driver::{Buffer, use_first_gpu};

type Handle = *mut c_void;
/// An address on the GPU.
type Address = u64;

const LAYOUT_NCHW: i32 = 0;
const TYPE_FLOAT: i32 = 0;
const CROSS_CORRELATION: i32 = 1;
/// The algorithm that needs no workspace.
const IMPLICIT_GEMM: i32 = 0;

declare_cudnn! {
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
pub(crate) fn compute() -> Outcome {
    use_first_gpu()?;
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
