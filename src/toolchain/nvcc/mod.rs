//! `nvcc` with one set of options: its command lines and its variables.

mod arguments;
mod device_link;
#[cfg(feature = "kernels")]
mod identity;
mod macro_header;
mod program;
mod variables;
mod wrapper;

pub(super) use arguments::host_needs;
#[cfg(feature = "cc")]
pub(super) use arguments::{host_choice, keep_arguments, passed, preprocessor_arguments};
#[cfg(feature = "kernels")]
pub(crate) use identity::program_digest;
pub(crate) use program::Nvcc;
#[cfg(feature = "cc")]
pub(super) use variables::Variables;
pub(super) use wrapper::find_wrapper;
