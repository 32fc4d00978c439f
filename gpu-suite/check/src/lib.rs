//! What all programs of the suite share. Each check runs in a process of its own, because a failed
//! launch spoils a process's CUDA context for good.

use std::error::Error;
use std::fmt::Debug;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

/// A value, or why the check failed.
pub type Outcome<T = ()> = Result<T, Box<dyn Error>>;

/// A check and the name that it has on the command line.
pub type Check = (&'static str, fn() -> Outcome);

/// Runs the check that the first argument names.
pub fn run_named(checks: &[Check]) -> ExitCode {
    let wanted = std::env::args().nth(1).unwrap_or_default();
    let Some((_, check)) = checks.iter().find(|(name, _)| *name == wanted) else {
        let names: Vec<&str> = checks.iter().map(|(name, _)| *name).collect();
        eprintln!("name one of: {}", names.join(", "));
        return ExitCode::from(2);
    };
    match check() {
        Ok(()) => ExitCode::SUCCESS,
        Err(why) => {
            eprintln!("{why}");
            ExitCode::FAILURE
        }
    }
}

/// Fails unless the two values are equal.
pub fn expect<T: PartialEq + Debug>(what: &str, found: T, right: T) -> Outcome {
    if found != right {
        return Err(format!("{what}: found {found:?}, but {right:?} is right").into());
    }
    Ok(())
}

/// Fails unless the status is zero, which means success in all of NVIDIA's libraries.
pub fn succeeded(status: i32, call: &str) -> Outcome {
    if status != 0 {
        return Err(format!("{call} returned {status}").into());
    }
    Ok(())
}

/// Runs a command that must succeed, and gives its standard output.
pub fn output_of(command: &mut Command) -> Outcome<String> {
    let output = match command.output() {
        Ok(output) => output,
        Err(cause) => return Err(format!("cannot start {command:?}: {cause}").into()),
    };
    if !output.status.success() {
        let message = String::from_utf8_lossy(&output.stderr);
        return Err(format!("{command:?} failed:\n{message}").into());
    }
    Ok(String::from_utf8(output.stdout)?)
}

/// The folder that this program is in.
pub fn own_folder() -> Outcome<PathBuf> {
    let program = std::env::current_exe()?;
    let folder = program.parent().ok_or("the program has no folder")?;
    Ok(folder.to_owned())
}

/// The libraries in this process whose names start like this.
pub fn loaded_libraries(start: &str) -> Outcome<Vec<PathBuf>> {
    let mut libraries = Vec::new();
    for mapping in std::fs::read_to_string("/proc/self/maps")?.lines() {
        let Some(slash) = mapping.find('/') else {
            continue;
        };
        let path = Path::new(&mapping[slash..]);
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if name.starts_with(start) {
            libraries.push(path.to_owned());
        }
    }
    libraries.dedup();
    Ok(libraries)
}

/// Fails unless the process has libraries whose names start like these, all from the program's
/// folder. A bundle that lacks a file could otherwise work by luck, with the machine's copy.
pub fn loaded_from_own_folder(starts: &[&str]) -> Outcome {
    let folder = own_folder()?;
    let mut libraries = Vec::new();
    for start in starts {
        libraries.extend(loaded_libraries(start)?);
    }
    for library in &libraries {
        let what = format!("the folder of {}", library.display());
        expect(&what, library.parent(), Some(&folder))?;
    }
    expect("a library is loaded", !libraries.is_empty(), true)
}
