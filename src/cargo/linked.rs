//! What a script has linked so far.

use std::path::PathBuf;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum RuntimeForm {
    Static,
    Shared,
}

/// The one CUDA runtime of a script.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Runtime {
    pub form: RuntimeForm,
    /// Whether a call named this form. A default gives way to one that does.
    pub was_asked_for: bool,
}

#[derive(Debug, Default)]
pub(crate) struct Linked {
    pub runtime: Option<Runtime>,
    /// The shared libraries that `link_file` was given.
    pub shared_files: Vec<PathBuf>,
    /// Whether `emit_rpath` has been called.
    pub has_rpath: bool,
}
