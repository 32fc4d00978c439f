//! What a script has linked so far.

#[derive(Debug, Default)]
pub(crate) struct Linked {
    /// Whether the runtime has been linked statically, once it has been linked.
    pub static_cudart: Option<bool>,
}
