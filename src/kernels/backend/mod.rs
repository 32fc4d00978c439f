//! The compilers.

pub(super) mod diagnose;
pub(super) mod nvcc;
pub(super) mod nvrtc;
pub(super) mod run;
