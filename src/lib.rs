//! Finds one coherent CUDA toolkit from `build.rs`, checks it, and links it. It needs no GPU.
//!
//! ```no_run
//! fn main() -> Result<(), cuda_build::Error> {
//!     let cuda = cuda_build::Config::new().version(">=12.0, <14").probe()?;
//!     cuda.link(["cudart", "cublas"])?;
//!     cuda.emit_cfgs();
//!     Ok(())
//! }
//! ```
//!
//! [`Config`] states what a crate needs, and [`Toolkit`] does the rest. Every [`Error`] is a report with a fix.
//!
//! | feature | adds |
//! |---|---|
//! | `kernels` | `Toolkit::kernels`: static libraries, PTX, cubins, fatbins and LTO IR, cached |
//! | `bindgen` | `Toolkit::bindgen` and `Toolkit::driver_api` |
//! | `runtime` | the `runtime` module, `lazy_extern!` and `checked!`, for the final program |
//! | `cli` | the `cuda-build` command |

#[cfg(feature = "bindgen")]
mod bindings;
mod cargo;
pub mod catalog;
mod cfgs;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
mod compiler;
mod config;
mod discovery;
mod environment;
mod error;
mod files;
mod guard;
#[cfg(any(feature = "bindgen", feature = "kernels"))]
mod headers;
#[cfg(feature = "kernels")]
mod kernels;
mod link;
#[cfg(any(feature = "kernels", feature = "runtime"))]
mod loading;
mod locate;
mod nvrtc;
mod object;
mod order;
mod process;
#[cfg(feature = "runtime")]
pub mod runtime;
mod target;
mod text;
mod toolkit;
mod version;

#[cfg(feature = "bindgen")]
pub use bindgen;
#[cfg(feature = "bindgen")]
pub use bindings::DriverApi;
pub use compiler::arch::Arch;
pub use config::{Config, cuda_path_or_home, find_toolkits, link_driver, out_dir};
pub use discovery::{FoundVia, Installation};
pub use environment::Environment;
pub use error::{Error, ErrorKind, Result};
#[cfg(feature = "kernels")]
pub use kernels::{Compiler, Cudart, Kernels};
pub use locate::{Located, Search};
pub use nvrtc::Nvrtc;
pub use semver::Version;
pub use toolkit::Toolkit;

#[cfg(all(doctest, feature = "bindgen", feature = "kernels"))]
#[doc = include_str!("../README.md")]
struct ReadmeCompiles;
