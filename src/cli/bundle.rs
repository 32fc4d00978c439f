//! `cuda-build bundle`.

#[derive(clap::Args)]
pub(super) struct Arguments {}

pub(super) fn run(
    _arguments: &Arguments,
    _config: &mut crate::Config,
    _cx: &crate::environment::Context,
) -> crate::Result<String> {
    Err(crate::Error::new(
        crate::ErrorKind::NotAvailable,
        "PLACEHOLDER: not built yet",
    ))
}
