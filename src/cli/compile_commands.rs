//! `cuda-build compile-commands`.

pub(super) fn run(_dir: &std::path::Path) -> crate::Result<String> {
    Err(crate::Error::new(
        crate::ErrorKind::NotAvailable,
        "PLACEHOLDER: not built yet",
    ))
}
