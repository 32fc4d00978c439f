//! `nvcc` with one set of options: its command lines and its variables.

mod arguments;
#[cfg(any(feature = "kernels", feature = "cli"))]
mod device_link;
#[cfg(feature = "kernels")]
mod identity;
#[cfg(any(feature = "kernels", feature = "cli"))]
mod macro_header;
#[cfg(any(feature = "kernels", feature = "cli"))]
mod program;
#[cfg(any(feature = "kernels", feature = "cli", feature = "cc"))]
mod variables;
mod wrapper;

pub(super) use arguments::host_needs;
#[cfg(feature = "cc")]
pub(super) use arguments::{host_choice, keep_arguments, passed, preprocessor_arguments};
#[cfg(feature = "kernels")]
pub(crate) use identity::program_digest;
#[cfg(any(feature = "kernels", feature = "cli"))]
pub(crate) use program::Nvcc;
#[cfg(feature = "cc")]
pub(super) use variables::Variables;
pub(super) use wrapper::find_wrapper;
