//! Bindings to the CUDA runtime and NVRTC, and one kernel that uses dynamic parallelism.
//!
//! The bindings are generated from the toolkit that the crate is built with, so docs.rs, which has
//! none, omits them.

#[cfg(cuda_ge_12)]
#[allow(
    non_camel_case_types,
    non_snake_case,
    non_upper_case_globals,
    clippy::all,
    clippy::undocumented_unsafe_blocks
)]
mod bindings {
    include!(concat!(env!("OUT_DIR"), "/bindings.rs"));
}
#[cfg(cuda_ge_12)]
pub use bindings::*;

/// The release of the toolkit that this crate was built with.
pub const TOOLKIT_VERSION: Option<&str> = option_env!("CUDA_BUILD_TOOLKIT_VERSION");
