//! What a script has linked so far.

use std::path::PathBuf;

/// The form that a library is linked in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    Static,
    Shared,
}

/// The one CUDA runtime of a script.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Runtime {
    pub form: Form,
    /// Whether a call named this form. A default gives way to one that does.
    pub was_asked_for: bool,
}

/// One link line for a library other than the runtime.
#[derive(Clone, Debug)]
pub(crate) struct LibraryUse {
    /// The same for both forms.
    pub name: String,
    pub form: Form,
    /// Whether the call named this library, and this form for it.
    pub was_asked_for: bool,
    pub path: PathBuf,
}

#[derive(Debug, Default)]
pub(crate) struct Linked {
    pub runtime: Option<Runtime>,
    pub libraries: Vec<LibraryUse>,
    /// The shared libraries that `link_file` was given.
    pub shared_files: Vec<PathBuf>,
    /// Whether `emit_rpath` has been called.
    pub has_rpath: bool,
}
