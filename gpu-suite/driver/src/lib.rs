//! Memory and launches through the table that `Toolkit::driver_api` generates. Nothing is freed,
//! since every program ends after one check.

use std::ffi::{CStr, c_void};
use std::marker::PhantomData;
use std::ptr::null_mut;

use check::{Outcome, expect};
use cuda_build::runtime::{self, Gpu};

/// The whole table, in which the null stream is the legacy one.
#[allow(warnings, clippy::all, clippy::undocumented_unsafe_blocks)]
pub mod api {
    include!(concat!(env!("OUT_DIR"), "/all.rs"));
}

/// A table in which the null stream is each thread's own.
#[allow(warnings, clippy::all, clippy::undocumented_unsafe_blocks)]
pub mod per_thread_api {
    include!(concat!(env!("OUT_DIR"), "/per_thread.rs"));
}

/// Calls a function of [`api`], and returns from the caller if it fails.
macro_rules! call {
    ($function:ident($($argument:expr),* $(,)?)) => {
        check::succeeded(api::$function($($argument),*)?.0.cast_signed(), stringify!($function))?
    };
}

/// Makes the first GPU's context current.
pub fn use_first_gpu() -> Outcome<&'static Gpu> {
    let gpu = &runtime::usable_gpus()?[0];
    let mut device = 0;
    let mut context = null_mut();
    // SAFETY: the pointers are to live locals, and the handles come from the driver.
    unsafe {
        call!(cuDeviceGet(&raw mut device, gpu.ordinal));
        call!(cuDevicePrimaryCtxRetain(&raw mut context, device));
        call!(cuCtxSetCurrent(context));
    }
    Ok(gpu)
}

/// Waits for all launches.
pub fn synchronize() -> Outcome {
    // SAFETY: the null stream is always valid.
    unsafe { call!(cuStreamSynchronize(null_mut())) };
    Ok(())
}

/// Numbers in the GPU's memory.
pub struct Buffer<T> {
    /// Where they start on the GPU.
    pub address: u64,
    length: usize,
    element: PhantomData<T>,
}

/// A type for which every pattern of bits is a value.
pub trait Number: Copy + Default {}
impl Number for u8 {}
impl Number for u32 {}
impl Number for f32 {}

impl<T: Number> Buffer<T> {
    /// Copies numbers to the GPU.
    pub fn new(numbers: &[T]) -> Outcome<Self> {
        let size = size_of_val(numbers);
        let mut address = 0;
        // SAFETY: both the slice and the new allocation have `size` bytes.
        unsafe {
            call!(cuMemAlloc(&raw mut address, size));
            call!(cuMemcpyHtoD(address, numbers.as_ptr().cast(), size));
        }
        Ok(Self {
            address,
            length: numbers.len(),
            element: PhantomData,
        })
    }

    /// Copies them back, once all launches have ended.
    pub fn read(&self) -> Outcome<Vec<T>> {
        let mut numbers = vec![T::default(); self.length];
        let size = size_of_val(numbers.as_slice());
        // SAFETY: both sides have `size` bytes, and any bytes are a `Number`.
        unsafe {
            call!(cuMemcpyDtoH(
                numbers.as_mut_ptr().cast(),
                self.address,
                size
            ))
        };
        Ok(numbers)
    }
}

/// How many threads a launch has.
#[derive(Clone, Copy)]
pub struct Shape {
    /// Blocks in x and y.
    pub grid: [u32; 2],
    /// Threads of one block in x and y.
    pub block: [u32; 2],
}

/// A kernel that the driver has loaded.
pub struct Kernel(api::CUfunction);

impl Kernel {
    /// Loads a kernel from a cubin, a fatbin or PTX that ends in a zero byte.
    ///
    /// # Safety
    /// The image must be whole, since the driver is not told its length.
    pub unsafe fn load(image: &[u8], name: &CStr) -> Outcome<Self> {
        let mut module = null_mut();
        let mut function = null_mut();
        // SAFETY: the caller vouches for the image, and the other pointers are to live values.
        unsafe {
            call!(cuModuleLoadData(&raw mut module, image.as_ptr().cast()));
            call!(cuModuleGetFunction(
                &raw mut function,
                module,
                name.as_ptr()
            ));
        }
        Ok(Self(function))
    }

    /// Starts the kernel. An argument that is shorter than 64 bits is in the low bits of its number.
    ///
    /// # Safety
    /// The arguments must be those of the kernel, and its buffers large enough for the shape.
    pub unsafe fn launch(&self, shape: Shape, arguments: &[u64]) -> Outcome {
        let Shape { grid, block } = shape;
        let mut pointers: Vec<*mut c_void> = Vec::new();
        for argument in arguments {
            pointers.push(std::ptr::from_ref(argument).cast_mut().cast());
        }
        let (shared_bytes, stream, extra) = (0, null_mut(), null_mut());
        // SAFETY: the driver only reads the arguments, and the caller vouches for them.
        unsafe {
            call!(cuLaunchKernel(
                self.0,
                grid[0],
                grid[1],
                1,
                block[0],
                block[1],
                1,
                shared_bytes,
                stream,
                pointers.as_mut_ptr(),
                extra,
            ));
        }
        Ok(())
    }
}

/// Launches the kernel of `cuda/squares.cu` and checks its results.
///
/// # Safety
/// The image must be a whole compiled form of that file, as [`Kernel::load`] takes it.
pub unsafe fn check_squares(image: &[u8]) -> Outcome {
    use_first_gpu()?;
    let numbers = Buffer::new(&[0_u32; 64])?;
    let shape = Shape {
        grid: [2, 1],
        block: [32, 1],
    };
    // SAFETY: the kernel takes one buffer, with a number for each thread.
    unsafe { Kernel::load(image, c"squares")?.launch(shape, &[numbers.address])? };
    let squares = (0..64).map(|index| index * index).collect();
    expect("squares", numbers.read()?, squares)
}
