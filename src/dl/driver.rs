//! The few driver calls that tell what this machine has.

use std::ffi::{CStr, c_char, c_int, c_uint};

use super::Opened;
use crate::error::{Error, ErrorKind, Result};

const COMPUTE_MODE: c_int = 20;
const COMPUTE_MODE_PROHIBITED: c_int = 2;
const CAPABILITY_MAJOR: c_int = 75;
const CAPABILITY_MINOR: c_int = 76;

/// A GPU that the driver lets this process compute on.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[cfg_attr(
    not(feature = "runtime"),
    allow(unreachable_pub, reason = "only `runtime` exports it")
)]
pub struct Gpu {
    /// The number that `cuDeviceGet` and `cudaSetDevice` take.
    pub ordinal: i32,
    /// The product name.
    pub name: String,
    /// The compute capability without its dot, such as 89.
    pub capability: u32,
}

fn checked(call: &str, status: c_int) -> Result<()> {
    let (kind, meaning, fix) = match status {
        0 => return Ok(()),
        100 => (
            ErrorKind::NotFound,
            "there is no GPU",
            "check `nvidia-smi` and CUDA_VISIBLE_DEVICES; in a container, use `--gpus all`",
        ),
        34 => (
            ErrorKind::Incompatible,
            "the driver library is a stub",
            "take the `stubs` directory off the loader's path",
        ),
        803 | 804 => (
            ErrorKind::Incompatible,
            "the driver library does not match the kernel module or the GPU",
            "reboot after a driver upgrade, or remove the `compat` libraries",
        ),
        _ => (
            ErrorKind::Incompatible,
            "the driver does not work",
            "check `nvidia-smi`",
        ),
    };
    Err(Error::new(kind, format!("{meaning}: {call} returned {status}")).help(fix))
}

/// The newest CUDA release that the driver supports. This does not initialise it.
#[cfg(feature = "runtime")]
pub(crate) fn version(driver: &Opened) -> Result<semver::Version> {
    let mut number = 0;
    // SAFETY: the signature is that of cuda.h, and the pointer is to a live integer.
    let status = unsafe {
        driver.function::<unsafe extern "C" fn(*mut c_int) -> c_int>("cuDriverGetVersion")?(
            &raw mut number,
        )
    };
    checked("cuDriverGetVersion", status)?;
    Ok(crate::version::from_cuda_number(
        number.unsigned_abs().into(),
    ))
}

pub(crate) fn gpus(driver: &Opened) -> Result<Vec<Gpu>> {
    // SAFETY: the signatures are those of cuda.h, unchanged in every release. Each pointer is to a live local of the
    // right type, and the name's buffer is as long as the call is told.
    unsafe {
        let init: unsafe extern "C" fn(c_uint) -> c_int = driver.function("cuInit")?;
        checked("cuInit", init(0))?;
        let get_count: unsafe extern "C" fn(*mut c_int) -> c_int =
            driver.function("cuDeviceGetCount")?;
        let get_device: unsafe extern "C" fn(*mut c_int, c_int) -> c_int =
            driver.function("cuDeviceGet")?;
        let get_name: unsafe extern "C" fn(*mut c_char, c_int, c_int) -> c_int =
            driver.function("cuDeviceGetName")?;
        let get_attribute: unsafe extern "C" fn(*mut c_int, c_int, c_int) -> c_int =
            driver.function("cuDeviceGetAttribute")?;
        let (mut count, mut gpus) = (0, Vec::new());
        checked("cuDeviceGetCount", get_count(&raw mut count))?;
        for ordinal in 0..count {
            let (mut device, mut name) = (0, [0_u8; 256]);
            checked("cuDeviceGet", get_device(&raw mut device, ordinal))?;
            checked(
                "cuDeviceGetName",
                get_name(name.as_mut_ptr().cast(), 255, device),
            )?;
            let attribute = |which| {
                let mut value = 0;
                checked(
                    "cuDeviceGetAttribute",
                    get_attribute(&raw mut value, which, device),
                )
                .map(|()| value)
            };
            if attribute(COMPUTE_MODE)? != COMPUTE_MODE_PROHIBITED {
                let capability = (attribute(CAPABILITY_MAJOR)? * 10 + attribute(CAPABILITY_MINOR)?)
                    .unsigned_abs();
                let name = CStr::from_bytes_until_nul(&name)
                    .unwrap_or_default()
                    .to_string_lossy()
                    .into_owned();
                gpus.push(Gpu {
                    ordinal,
                    name,
                    capability,
                });
            }
        }
        Ok(gpus)
    }
}
