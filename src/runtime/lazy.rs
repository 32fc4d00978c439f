//! Functions that are looked up at their first call.

use std::ffi::{CString, c_char, c_int, c_void};
use std::ptr::{self, NonNull};
use std::sync::atomic::{AtomicPtr, Ordering};

use super::{driver_version, load};
use crate::error::{Error, ErrorKind, Result};
use crate::version;

const LEGACY_STREAM: u64 = 1;
const PER_THREAD_STREAM: u64 = 2;

/// An address that is looked up once. Threads that race all find the same one, so no lock is needed.
#[derive(Debug, Default)]
pub struct LazyAddress(AtomicPtr<c_void>);

impl LazyAddress {
    /// Not yet looked up.
    pub const fn new() -> Self {
        Self(AtomicPtr::new(ptr::null_mut()))
    }

    /// The address, from `find` until that has succeeded once.
    #[inline]
    pub fn get(&self, find: impl FnOnce() -> Result<NonNull<c_void>>) -> Result<NonNull<c_void>> {
        NonNull::new(self.0.load(Ordering::Acquire)).map_or_else(|| self.fill(find), Ok)
    }

    #[cold]
    fn fill(&self, find: impl FnOnce() -> Result<NonNull<c_void>>) -> Result<NonNull<c_void>> {
        find().inspect(|address| self.0.store(address.as_ptr(), Ordering::Release))
    }
}

/// One row of the table that `Toolkit::driver_api` generates.
#[derive(Debug)]
pub struct DriverFunction {
    name: &'static str,
    version: u32,
    per_thread: bool,
    address: LazyAddress,
}

impl DriverFunction {
    /// The function `name`, without any suffix, as it was in a CUDA release such as 3020.
    pub const fn new(name: &'static str, version: u32, per_thread: bool) -> Self {
        Self {
            name,
            version,
            per_thread,
            address: LazyAddress::new(),
        }
    }

    /// The name that the driver is asked for.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The version that the driver is asked for, which is the one in the name of the function's typedef.
    pub fn version(&self) -> u32 {
        self.version
    }

    /// Whether this is the form for per-thread default streams.
    pub fn is_per_thread(&self) -> bool {
        self.per_thread
    }

    /// The function's address, or why the driver does not have it.
    #[inline]
    pub fn address(&self) -> Result<NonNull<c_void>> {
        self.address.get(|| self.ask_driver())
    }

    fn ask_driver(&self) -> Result<NonNull<c_void>> {
        type GetProcAddress =
            unsafe extern "C" fn(*const c_char, *mut *mut c_void, c_int, u64) -> c_int;
        let (installed, needed) = (
            driver_version()?,
            version::from_cuda_number(self.version.into()),
        );
        let lacking = || {
            let (installed, needed) = (version::release(&installed), version::release(&needed));
            Error::new(
                ErrorKind::NotFound,
                format!("the driver lacks {} as it is in CUDA {needed}", self.name),
            )
            .note(format!("the driver supports CUDA {installed}"))
            .help("upgrade the NVIDIA driver")
        };
        // An older driver may answer with the function's older form, which has another signature.
        if installed < needed {
            return Err(lacking());
        }
        let name = CString::new(self.name).map_err(|_| lacking())?;
        let flags = if self.per_thread {
            PER_THREAD_STREAM
        } else {
            LEGACY_STREAM
        };
        let mut address = ptr::null_mut();
        // SAFETY: the unsuffixed export keeps the signature of CUDA 11.3; the pointers are to a C string and a live local.
        let status = unsafe {
            load("cuda")?.symbol::<GetProcAddress>("cuGetProcAddress")?(
                name.as_ptr(),
                &raw mut address,
                self.version.cast_signed(),
                flags,
            )
        };
        NonNull::new(address)
            .filter(|_| status == 0)
            .ok_or_else(lacking)
    }
}

/// Declares functions of a [catalogue library](crate::catalog::dynamic_libs) that are looked up at their first call.
///
/// Each becomes an `unsafe fn` that returns `Result<_, cuda_build::Error>`, an error if the library or the function is
/// missing. `= "symbol"` names the export where it differs.
///
/// ```
/// cuda_build::lazy_extern! {
///     from "cuda";
///     pub fn cuInit(flags: u32) -> i32;
///     pub fn cuMemFree(pointer: u64) -> i32 = "cuMemFree_v2";
/// }
///
/// // SAFETY: the declaration is that of cuda.h.
/// match unsafe { cuInit(0) } {
///     Ok(status) => println!("cuInit returned {status}"),
///     Err(why) => println!("{why}"),
/// }
/// ```
#[macro_export]
macro_rules! lazy_extern {
    (from $library:expr; $($(#[$meta:meta])* $vis:vis fn $name:ident($($arg:ident: $ty:ty),* $(,)?) $(-> $ret:ty)? $(= $symbol:literal)?;)*) => {$(
        $(#[$meta])*
        #[inline]
        #[allow(non_snake_case, unused_parens, clippy::missing_safety_doc, clippy::too_many_arguments)]
        $vis unsafe fn $name($($arg: $ty),*) -> $crate::Result<($($ret)?)> {
            static ADDRESS: $crate::runtime::LazyAddress = $crate::runtime::LazyAddress::new();
            let address = ADDRESS.get(|| $crate::runtime::load($library)?.address([$($symbol,)? ::core::stringify!($name)][0]))?;
            // SAFETY: the library stays loaded, and the caller vouches for the declaration and the arguments.
            let value = unsafe {
                ::core::mem::transmute::<*mut ::core::ffi::c_void, unsafe extern "C" fn($($ty),*) $(-> $ret)?>(address.as_ptr())($($arg),*)
            };
            ::core::result::Result::Ok(value)
        }
    )*};
}

/// Makes two functions from each declaration: `name`, which hands the status and the function's name to your check, and
/// `name::unchecked`, which returns the status.
///
/// With `from`, the functions are looked up as by [`lazy_extern!`], and the check's error type must convert from
/// [`Error`](crate::Error). Without it they are linked as usual.
///
/// ```
/// type Failure = Box<dyn std::error::Error>;
///
/// fn succeeded(status: i32, call: &str) -> Result<(), Failure> {
///     if status == 0 { Ok(()) } else { Err(format!("{call} returned {status}").into()) }
/// }
///
/// cuda_build::checked! {
///     from "cuda";
///     check succeeded => Result<(), Failure>;
///     pub fn cuInit(flags: u32) -> i32;
/// }
///
/// // SAFETY: the declaration is that of cuda.h.
/// let (checked, status) = unsafe { (cuInit(0), cuInit::unchecked(0)) };
/// assert_eq!(checked.is_ok(), matches!(status, Ok(0)));
/// ```
#[macro_export]
macro_rules! checked {
    (from $library:expr; check $check:expr => $out:ty; $($(#[$meta:meta])* $vis:vis fn $name:ident($($arg:ident: $ty:ty),* $(,)?) -> $ret:ty $(= $symbol:literal)?;)*) => {$(
        $crate::checked!(@pair [$(#[$meta])*] $vis $name($($arg: $ty),*) -> $crate::Result<$ret>, $out, $check, [?],
            $crate::lazy_extern! { from $library; fn $name($($arg: $ty),*) -> $ret $(= $symbol)?; });
    )*};
    (check $check:expr => $out:ty; $($(#[$meta:meta])* $vis:vis fn $name:ident($($arg:ident: $ty:ty),* $(,)?) -> $ret:ty $(= $symbol:literal)?;)*) => {$(
        $crate::checked!(@pair [$(#[$meta])*] $vis $name($($arg: $ty),*) -> $ret, $out, $check, [],
            unsafe extern "C" { $(#[link_name = $symbol])? fn $name($($arg: $ty),*) -> $ret; });
    )*};
    // A braced struct takes only a type's name, so it can share it with the function.
    (@pair [$(#[$meta:meta])*] $vis:vis $name:ident($($arg:ident: $ty:ty),*) -> $raw:ty, $out:ty, $check:expr, [$($unwrap:tt)?], $declaration:item) => {
        $(#[$meta])*
        #[allow(non_camel_case_types, dead_code)]
        $vis struct $name {}

        $(#[$meta])*
        #[allow(non_snake_case, dead_code, clippy::missing_safety_doc, clippy::too_many_arguments)]
        impl $name {
            /// Calls the function and returns its status as it is.
            #[inline]
            $vis unsafe fn unchecked($($arg: $ty),*) -> $raw {
                $declaration
                // SAFETY: the caller vouches for the declaration and the arguments.
                unsafe { $name($($arg),*) }
            }
        }

        $(#[$meta])*
        #[inline]
        #[allow(non_snake_case, dead_code, clippy::missing_safety_doc, clippy::too_many_arguments)]
        $vis unsafe fn $name($($arg: $ty),*) -> $out {
            // SAFETY: the caller vouches for the declaration and the arguments.
            let status = unsafe { $name::unchecked($($arg),*) };
            ($check)(status $($unwrap)?, ::core::stringify!($name))
        }
    };
}
