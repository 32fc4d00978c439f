//! Loads CUDA when the program needs it, so that the program also starts where there is none.
//!
//! ```
//! use cuda_build::runtime;
//!
//! match runtime::usable_gpus() {
//!     Ok(gpus) => println!("computing on {}", gpus[0].name),
//!     Err(why) => println!("computing on the CPU, because {}", why.summary()),
//! }
//! ```
//!
//! Nothing here panics or prints. Every answer is worked out once, and a library stays loaded until the process ends.

mod candidates;
mod lazy;
mod loader;
mod mapped;
mod member;

use std::ffi::c_void;
use std::path::Path;
use std::ptr::NonNull;
use std::sync::OnceLock;

pub use lazy::DriverFunction;
#[doc(hidden)]
pub use lazy::LazyAddress;
pub use loader::{Loader, load};
use semver::Version;

use crate::discovery::FoundVia;
pub use crate::dl::driver::Gpu;
use crate::dl::{self, Opened};
use crate::error::{Error, ErrorKind, Result};
use crate::parts::nvrtc::Nvrtc;

/// A loaded shared library.
#[derive(Debug)]
pub struct Library {
    name: &'static str,
    opened: Opened,
    via: FoundVia,
    was_already_loaded: bool,
}

impl Library {
    /// The name as the catalogue spells it.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The absolute path of the file.
    pub fn path(&self) -> &Path {
        &self.opened.path
    }

    /// How the file was found.
    pub fn found_via(&self) -> &FoundVia {
        &self.via
    }

    /// Whether something else had loaded it into the process before we were first asked for it.
    pub fn was_already_loaded(&self) -> bool {
        self.was_already_loaded
    }

    /// The address of an exported symbol.
    pub fn address(&self, symbol: &str) -> Result<NonNull<c_void>> {
        self.opened.address(symbol)
    }

    /// An exported function, as a function pointer of type `F`.
    ///
    /// # Safety
    /// `F` must be the function pointer type that the symbol really has.
    pub unsafe fn symbol<F: Copy>(&self, symbol: &str) -> Result<F> {
        // SAFETY: the caller's promise is the one that `function` asks for.
        unsafe { self.opened.function(symbol) }
    }
}

/// The newest CUDA release that the installed driver supports, such as 12.2.0, or why there is no working driver.
pub fn driver_version() -> Result<Version> {
    static VERSION: OnceLock<Result<Version>> = OnceLock::new();
    VERSION
        .get_or_init(|| dl::driver::version(&load("cuda")?.opened))
        .clone()
}

/// Whether a real driver is installed. [`driver_version`] tells why not.
pub fn has_cuda() -> bool {
    driver_version().is_ok()
}

/// The GPUs that this process may compute on, of which there is at least one, or why there are none.
///
/// This initialises the driver, after which the process must not `fork` and go on using CUDA.
pub fn usable_gpus() -> Result<&'static [Gpu]> {
    static GPUS: OnceLock<Result<Vec<Gpu>>> = OnceLock::new();
    let find = || match dl::driver::gpus(&load("cuda")?.opened)? {
        gpus if gpus.is_empty() => Err(Error::new(
            ErrorKind::NotFound,
            "there is no GPU that allows computing",
        )
        .help("check the compute mode in `nvidia-smi`, and CUDA_VISIBLE_DEVICES")),
        gpus => Ok(gpus),
    };
    GPUS.get_or_init(find).as_deref().map_err(Error::clone)
}

/// Whether there is a GPU to compute on. [`usable_gpus`] tells why not.
pub fn has_cuda_gpu() -> bool {
    usable_gpus().is_ok()
}

/// Whether the driver has the entry points for per-thread default streams. [`driver_version`] tells if there is none.
pub fn per_thread_stream_supported() -> bool {
    has_cuda()
        && load("cuda").is_ok_and(|driver| driver.address("cuStreamSynchronize_ptsz").is_ok())
}

/// What the NVRTC that [`load`] gives can do.
pub fn nvrtc() -> Nvrtc {
    match load("nvrtc") {
        Ok(library) => {
            let version = dl::nvrtc::version(&library.opened);
            Nvrtc::of(library.path(), version.as_ref(), &|name| {
                library.address(name).is_ok()
            })
        }
        Err(why) => Nvrtc::unavailable(&why),
    }
}
