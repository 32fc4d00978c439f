//! The same toolkit and compilers, for the `cc` crate.

pub(crate) fn configure(
    _build: &crate::cargo::Build,
    _cc: &mut cc::Build,
) -> crate::error::Result<()> {
    Err(crate::Error::new(
        crate::ErrorKind::NotAvailable,
        "PLACEHOLDER: not built yet",
    ))
}
