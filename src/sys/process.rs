//! Asks a program a short question without trusting it to end.

use std::collections::HashMap;
use std::io::{self, Read};
use std::process::{Command, Stdio};
use std::sync::{Mutex, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use super::lock;

/// Far above the milliseconds that these queries take, to allow for a cold network file system.
pub(crate) const PATIENCE: Duration = Duration::from_secs(20);

const OUTPUT_LIMIT: u64 = 1 << 20;

const POLL_INTERVAL: Duration = Duration::from_micros(200);

/// What a program printed, on both streams.
#[derive(Clone, Debug)]
pub(crate) struct Answer {
    pub succeeded: bool,
    pub text: String,
}

/// Runs the command, killing it if it has not ended within `limit`.
pub(crate) fn ask(mut command: Command, limit: Duration) -> io::Result<Answer> {
    let deadline = Instant::now() + limit;
    let (reader, writer) = io::pipe()?;
    command.env("LC_ALL", "C").stdin(Stdio::null());
    command.stdout(writer.try_clone()?).stderr(writer);
    let mut child = command.spawn()?;
    // The command holds the pipe's writing end, which would keep the reader waiting.
    drop(command);

    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        let mut output = Vec::new();
        let _ = reader.take(OUTPUT_LIMIT).read_to_end(&mut output);
        sender.send(output)
    });
    // A program ends just after it closes its output, so this loop is short unless it hangs.
    if let Ok(output) = receiver.recv_timeout(limit) {
        while Instant::now() < deadline {
            if let Some(status) = child.try_wait()? {
                return Ok(Answer {
                    succeeded: status.success(),
                    text: String::from_utf8_lossy(&output).into_owned(),
                });
            }
            thread::sleep(POLL_INTERVAL);
        }
    }
    child.kill()?;
    child.wait()?;
    let why = format!("no answer within {} s", limit.as_secs());
    Err(io::Error::new(io::ErrorKind::TimedOut, why))
}

/// Remembers answers, so that a question costs one process however often it comes up.
#[derive(Debug, Default)]
pub(crate) struct Answers(Mutex<HashMap<String, Answer>>);

impl Answers {
    pub(crate) fn ask(&self, command: Command) -> io::Result<Answer> {
        // On Windows, a command does not print its variables.
        let question = format!("{command:?} {:?}", command.get_envs());
        if let Some(answer) = lock(&self.0).get(&question) {
            return Ok(answer.clone());
        }
        let answer = ask(command, PATIENCE)?;
        lock(&self.0).insert(question, answer.clone());
        Ok(answer)
    }
}
