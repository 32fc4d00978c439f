//! The ways in which teams build: from vendored sources, in layers, in sandboxes, and through a
//! shared compiler cache.

mod copied_out_dir;
mod distributed;
mod packaged;
mod sccache;
mod servers;
