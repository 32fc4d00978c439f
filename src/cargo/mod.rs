//! A build script's side of the conversation with Cargo: directives, cfgs and reruns.

pub(crate) mod cfgs;
pub(crate) mod dependents;
mod directives;
pub(crate) mod linked;
pub(crate) mod rerun;
mod script;

pub(crate) use directives::{Batch, Cargo};
pub(crate) use script::Build;
