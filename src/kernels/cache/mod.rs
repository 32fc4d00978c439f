//! The cache of compiled kernels.

pub(super) mod digest;
pub(super) mod includes;
pub(super) mod recall;
pub(super) mod store;
