//! The compilers of a toolkit: architectures, the host compiler and `nvcc`'s options, and the same
//! choices for CMake, `cc` and editors.
//!
//! A crate's [`Settings`] and the user's variables are read once, into [`Options`]. The command
//! lines of `nvcc` and the options of NVRTC are both written from those.
#![cfg_attr(
    not(feature = "kernels"),
    allow(dead_code, unused_imports, reason = "much of this serves only kernels")
)]

pub(crate) mod arch;
mod archs;
#[cfg(feature = "cc")]
pub(crate) mod cc;
pub(crate) mod cmake;
pub(crate) mod editor;
pub(crate) mod headers;
pub(crate) mod host;
mod nvcc;
mod options;
mod settings;
pub(crate) mod temp_dir;

pub(crate) use arch::Arch;
pub(crate) use archs::{known_archs, local_gpus, merged as merged_archs, supported_archs};
pub(crate) use host::{Family, HostCompiler, host_compiler};
pub(crate) use nvcc::Nvcc;
#[cfg(feature = "kernels")]
pub(crate) use nvcc::program_digest;
pub(crate) use options::{Options, checked_path};
pub(crate) use settings::{Output, Settings};
