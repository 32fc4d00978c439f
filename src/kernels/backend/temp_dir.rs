//! Chooses the directory for nvcc's temporary files, whose path it hands to a shell unquoted.

use std::path::Path;
use std::process::Command;

use crate::error::Result;

/// Puts the files in `scratch` where that works, so that they are cleaned up after a kill too.
#[cfg(not(windows))]
pub(super) fn set(command: &mut Command, scratch: &Path) -> Result<()> {
    if let Some(path) = scratch.to_str()
        && crate::sys::words::shell_word(path) == path
    {
        command.env("TMPDIR", scratch);
    }
    Ok(())
}

/// With a space in `TEMP`, as a user's name often puts there, nvcc fails without a word.
#[cfg(windows)]
pub(super) fn set(command: &mut Command, scratch: &Path) -> Result<()> {
    use crate::error::{Error, ErrorKind};
    use crate::sys::code_page::short_path;

    let is_plain = |dir: &Path| {
        let text = dir.to_string_lossy();
        text.is_ascii() && !text.contains([' ', '&', '^', '%', ',', ';', '=', '(', ')'])
    };
    let system = std::env::temp_dir();
    let package = std::env::current_dir()?;
    let candidates = [
        Some(scratch.to_owned()),
        short_path(scratch),
        Some(system.clone()),
        short_path(&system),
        scratch.strip_prefix(package).ok().map(Path::to_owned),
    ];
    let Some(dir) = candidates.into_iter().flatten().find(|dir| is_plain(dir)) else {
        let summary = format!(
            "nvcc cannot keep its temporary files in {}",
            system.display()
        );
        return Err(Error::new(ErrorKind::BadSetting, summary)
            .note("it hands that path to cmd.exe without quotes")
            .help("set TEMP and TMP to a directory without spaces, such as C:\\Temp"));
    };
    command.env("TEMP", &dir).env("TMP", &dir);
    Ok(())
}
