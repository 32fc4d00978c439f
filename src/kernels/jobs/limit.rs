//! How many slots Cargo and the user allow.

use std::sync::OnceLock;
use std::thread;

use jobserver::Client;

use crate::environment::Context;
use crate::error::Result;

/// Cargo's jobserver, if the script runs under one.
pub(super) fn jobserver(cx: &Context) -> Option<Client> {
    static CLIENT: OnceLock<Option<Client>> = OnceLock::new();
    cx.undeclared("CARGO_MAKEFLAGS")?;
    let connect = || {
        // SAFETY: Cargo opened the descriptors that the variable names for this process, and the
        // client that is made of them is never dropped.
        let inherited = unsafe { Client::from_env_ext(true) };
        inherited.client.ok()
    };
    CLIENT.get_or_init(connect).clone()
}

/// The most slots that the whole script may use at once.
pub(super) fn of_script(cx: &Context) -> Result<usize> {
    let of_machine = || thread::available_parallelism().map_or(1, usize::from);
    let of_cargo = cx
        .undeclared("NUM_JOBS")
        .and_then(|jobs| jobs.to_str()?.parse().ok());
    let limit = of_cargo.unwrap_or_else(of_machine).max(1);

    let Some(setting) = cx.var("CUDA_BUILD_JOBS") else {
        return Ok(limit);
    };
    match setting.value.parse::<usize>() {
        Ok(jobs) if jobs > 0 => Ok(limit.min(jobs)),
        _ => Err(setting
            .invalid("is not a number of jobs")
            .help("set it to 1 or more, or unset it")),
    }
}
