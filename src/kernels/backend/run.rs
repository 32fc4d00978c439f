//! Runs one compiler, and stops it with all that it started when another has failed.

use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use super::{diagnose, usage};
use crate::cargo::Build;
use crate::cargo::rerun::sources::has_source_extension;
use crate::error::{Error, ErrorKind, Result};
use crate::sys::{code_page, paths, words};
use crate::toolchain::temp_dir;

const STOP_CHECK: Duration = Duration::from_millis(50);

/// Runs a tool that must write `product` into a scratch directory, and gives what it printed.
/// `summary` is the first line of the report if it fails.
pub(in crate::kernels) fn run_tool(
    build: &Build,
    mut command: Command,
    summary: &str,
    product: &Path,
    stop: &AtomicBool,
) -> Result<String> {
    command.stdin(Stdio::null());
    temp_dir::set(build, &mut command, paths::dir_of(product))?;
    run(build, &mut command, summary, product, stop)
}

/// Like [`run_tool`], for a command whose input and temporary directory are already set.
pub(super) fn run(
    build: &Build,
    command: &mut Command,
    summary: &str,
    product: &Path,
    stop: &AtomicBool,
) -> Result<String> {
    let scratch = paths::dir_of(product);
    // A pipe would stay open for as long as any descendant lives.
    let log_path = scratch.join("log");
    let log = File::create(&log_path).map_err(|cause| Error::io("write", &log_path, &cause))?;
    command.stdout(log.try_clone()?).stderr(log);
    let mut child = command.spawn().map_err(|cause| {
        let program = Path::new(command.get_program()).display();
        Error::new(
            ErrorKind::CompilerFailed,
            format!("{program} does not run: {cause}"),
        )
    })?;

    let id = child.id();
    let (is_running, has_ended) = mpsc::channel::<()>();
    let status = thread::scope(|scope| {
        scope.spawn(move || {
            while has_ended.recv_timeout(STOP_CHECK) == Err(RecvTimeoutError::Timeout) {
                if stop.load(Ordering::Relaxed) {
                    return kill_tree(id);
                }
            }
        });
        let status = child.wait();
        drop(is_running);
        status
    })?;

    let log = without_file_names(&code_page::from_ansi(&fs::read(&log_path)?));
    let ending = match (status.success(), product.is_file()) {
        (true, true) => return Ok(log),
        (true, false) => "no output".to_owned(),
        (false, _) => status.to_string(),
    };
    diagnose::check_free_space(summary, scratch)?;
    let summary = format!("{summary} ({ending})");
    // We asked for the kernels' figures, and those of cudadevrt alone would bury the errors.
    let (messages, _) = usage::parse(&log);
    Err(diagnose::report(
        build,
        &summary,
        &command_line(command),
        &messages,
    ))
}

/// The command as it would be typed.
pub(super) fn command_line(command: &Command) -> String {
    let mut line = words::shell_word(&command.get_program().to_string_lossy());
    for argument in command.get_args() {
        line.push(' ');
        line += &words::shell_word(&argument.to_string_lossy());
    }
    line
}

/// On Windows, nvcc and cl.exe print the name of each input on a line of its own.
fn without_file_names(log: &str) -> String {
    let is_file_name = |line: &str| {
        let name = line.trim_end().to_lowercase();
        let is_input = has_source_extension(&name)
            || [".o", ".obj", ".lib", ".stub"]
                .iter()
                .any(|end| name.ends_with(end));
        is_input && !name.starts_with(' ') && !name.contains(':')
    };
    let lines: Vec<&str> = log
        .lines()
        .filter(|line| !(cfg!(windows) && is_file_name(line)))
        .collect();
    lines.join("\n").trim_end().to_owned()
}

/// A process group would be simpler, but would keep the terminal's Ctrl-C from reaching the
/// compilers.
#[cfg(unix)]
fn kill_tree(root: u32) {
    let signal = |process: i32, signal: i32| {
        // SAFETY: `kill` takes plain numbers, and these are of our own descendants.
        unsafe { libc::kill(process, signal) };
    };
    let mut tree = Vec::new();
    let mut generation = vec![root.cast_signed()];
    // Each generation is frozen before its children are listed, so none can start another unseen.
    while !generation.is_empty() {
        for &process in &generation {
            signal(process, libc::SIGSTOP);
        }
        let children = children_of(&generation);
        tree.append(&mut generation);
        generation = children;
    }
    for process in tree {
        signal(process, libc::SIGKILL);
    }
}

#[cfg(unix)]
fn children_of(parents: &[i32]) -> Vec<i32> {
    let parent_of = |process: i32| -> Option<i32> {
        // The file reads `pid (name) state parent ...`, and the name may hold anything.
        let stat = fs::read_to_string(format!("/proc/{process}/stat")).ok()?;
        let (_, after_name) = stat.rsplit_once(')')?;
        after_name.split_whitespace().nth(1)?.parse().ok()
    };
    let mut children = Vec::new();
    for name in crate::sys::files::names_in(Path::new("/proc")) {
        if let Ok(process) = name.parse()
            && parent_of(process).is_some_and(|parent| parents.contains(&parent))
        {
            children.push(process);
        }
    }
    children
}

#[cfg(not(unix))]
fn kill_tree(root: u32) {
    let mut taskkill = Command::new("taskkill");
    let _ = taskkill
        .args(["/F", "/T", "/PID", &root.to_string()])
        .output();
}
