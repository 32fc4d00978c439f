//! The options of `nvcc`: read once from wherever they were written, and written out again.

mod codes;
mod escape;
mod host_words;
#[cfg(feature = "kernels")]
mod nvrtc;
mod parse;
mod passed;
mod resolved;
mod sources;
mod syntax;
mod table;

pub(super) use escape::{Search, define_option, include_options, path_item};
pub(crate) use escape::{checked_path, for_host};
pub(super) use host_words::Preprocessing;
pub(crate) use resolved::Options;
pub(super) use sources::{FLAG_VARIABLES, NamedCompiler};
