//! Asks a program a short question without trusting it to end.

use std::io::{self, Read};
use std::process::{Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

/// Far above the milliseconds that these queries take, to allow for a cold network file system.
pub(crate) const PATIENCE: Duration = Duration::from_secs(20);

const OUTPUT_LIMIT: u64 = 1 << 20;

/// What a program printed, on both streams.
pub(crate) struct Answer {
    pub succeeded: bool,
    pub text: String,
}

/// Runs the command, killing it if it has not ended within `limit`.
pub(crate) fn ask(mut command: Command, limit: Duration) -> io::Result<Answer> {
    let deadline = Instant::now() + limit;
    let (reader, writer) = io::pipe()?;
    let mut child = command
        .env("LC_ALL", "C")
        .stdin(Stdio::null())
        .stdout(writer.try_clone()?)
        .stderr(writer)
        .spawn()?;
    // The command holds the pipe's writing end, which would keep the reader waiting.
    drop(command);
    let reading = thread::spawn(move || {
        let mut output = Vec::new();
        let _ = reader.take(OUTPUT_LIMIT).read_to_end(&mut output);
        output
    });
    while Instant::now() < deadline {
        if reading.is_finished()
            && let Some(status) = child.try_wait()?
        {
            let text = String::from_utf8_lossy(&reading.join().unwrap_or_default()).into_owned();
            return Ok(Answer {
                succeeded: status.success(),
                text,
            });
        }
        thread::sleep(Duration::from_micros(200));
    }
    child.kill()?;
    child.wait()?;
    Err(io::Error::new(
        io::ErrorKind::TimedOut,
        format!("no answer within {} s", limit.as_secs()),
    ))
}
