//! Tests on trees of files that have only their first bytes. They need no toolkit.
#![cfg(target_os = "linux")]

mod choice;
#[cfg(feature = "cli")]
mod cli;
mod guard_rails;
mod layouts;
mod linking;
mod parts;
#[allow(dead_code, reason = "each test program uses a part")]
#[path = "../support/mod.rs"]
mod support;
