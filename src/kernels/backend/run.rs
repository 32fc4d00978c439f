//! Runs one compiler, and stops it with all that it started when another has failed.

use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use crate::error::{Error, ErrorKind, Result};
use crate::sys::files;

const STOP_CHECK: Duration = Duration::from_millis(50);

/// What a compiler printed, and how it ended if that was not well.
pub(in crate::kernels) struct Finished {
    pub log: String,
    pub failure: Option<String>,
}

/// The output goes to a file in `scratch`: a pipe would stay open for as long as any descendant lives.
pub(in crate::kernels) fn run(
    command: &mut Command,
    scratch: &Path,
    stop: &AtomicBool,
) -> Result<Finished> {
    let log_path = scratch.join("log");
    let log = File::create(&log_path).map_err(|cause| Error::io("write", &log_path, &cause))?;
    let mut child = command
        .stdin(Stdio::null())
        .stdout(log.try_clone()?)
        .stderr(log)
        .spawn()
        .map_err(|cause| {
            Error::new(
                ErrorKind::CompilerFailed,
                format!(
                    "{} does not run: {cause}",
                    Path::new(command.get_program()).display()
                ),
            )
        })?;
    let (process, (is_running, has_ended)) = (child.id(), mpsc::channel::<()>());
    let status = thread::scope(|scope| {
        scope.spawn(move || {
            while has_ended.recv_timeout(STOP_CHECK) == Err(RecvTimeoutError::Timeout) {
                if stop.load(Ordering::Relaxed) {
                    return kill_tree(process);
                }
            }
        });
        let status = child.wait();
        drop(is_running);
        status
    })?;
    let log = String::from_utf8_lossy(&fs::read(&log_path)?)
        .trim_end()
        .to_owned();
    Ok(Finished {
        log,
        failure: (!status.success()).then(|| status.to_string()),
    })
}

/// A process group would be simpler, but would keep the terminal's Ctrl-C from reaching the compilers.
#[cfg(unix)]
fn kill_tree(root: u32) {
    let signal = |process: i32, signal| {
        // SAFETY: `kill` takes plain numbers, and these are of our own descendants.
        unsafe { libc::kill(process, signal) };
    };
    let parent_of = |process: &i32| {
        let stat = fs::read_to_string(format!("/proc/{process}/stat")).ok()?;
        stat.rsplit_once(')')?
            .1
            .split_whitespace()
            .nth(1)?
            .parse::<i32>()
            .ok()
    };
    let (mut tree, mut frozen) = (vec![root.cast_signed()], 0);
    // Each generation is frozen before its children are listed, so none can start another unseen.
    while frozen < tree.len() {
        let generation = tree[frozen..].to_vec();
        frozen = tree.len();
        generation
            .iter()
            .for_each(|&process| signal(process, libc::SIGSTOP));
        let all = files::names_in(Path::new("/proc"))
            .into_iter()
            .filter_map(|name| name.parse().ok());
        tree.extend(all.filter(|process| {
            parent_of(process).is_some_and(|parent| generation.contains(&parent))
        }));
    }
    tree.iter()
        .for_each(|&process| signal(process, libc::SIGKILL));
}

#[cfg(not(unix))]
fn kill_tree(root: u32) {
    let _ = Command::new("taskkill")
        .args(["/F", "/T", "/PID", &root.to_string()])
        .output();
}
