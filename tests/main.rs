//! All integration tests are one program, so that they share their helpers and link once.
//!
//! `hollow` uses trees of files that have only their first bytes. `real` uses the toolkits that `scripts/test.sh`
//! installs, and fails without them.
#![cfg(all(feature = "kernels", feature = "bindgen", feature = "cli", target_os = "linux"))]

mod hollow;
mod real;
mod support;
