//! Gives `ptxas` the slots that are free at the moment when it starts.
//!
//! When `nvcc` starts, other jobs usually hold all slots. They come free while its front end
//! runs, too late for a command line. But `nvcc` starts each step through a shell, with the text
//! of `PTXAS_FLAGS` in the command. So that variable holds a command in backquotes, which asks us
//! for the option over `nvcc`'s standard input.
//!
//! `nvcc` also copies the variable to `fatbinary`, as the options that the driver will compile the
//! embedded PTX with. That step gets an empty answer.

use std::ffi::OsString;
use std::fs;
use std::io::{self, BufRead, BufReader, Write};
use std::net::Shutdown;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use super::schedule::Purpose;
use super::slots::{Loan, Rival, Slots};

/// All answers have this length, so that shells that ask at once each read a whole one.
const ANSWER_SIZE: usize = 32;

/// `ptxas` is through a smaller file before more threads would help.
const LARGE_PTX: u64 = 200_000;

/// More threads than this gain little, and each takes memory.
const MOST_THREADS: usize = 16;

/// How often we look whether a `ptxas` with borrowed slots has ended.
const END_CHECK: Duration = Duration::from_millis(50);

/// Answers the questions of one `nvcc`, until it is dropped.
pub(super) struct Lender {
    socket: UnixStream,
    thread: Option<JoinHandle<()>>,
}

impl Lender {
    /// `flags` is the user's own value of `PTXAS_FLAGS`.
    /// `most_threads` is raised to each number of threads that is granted.
    pub(super) fn attach(
        nvcc: &mut Command,
        mut flags: OsString,
        slots: Slots,
        most_threads: Arc<AtomicUsize>,
    ) -> io::Result<Self> {
        let (socket, theirs) = UnixStream::pair()?;
        socket.set_read_timeout(Some(END_CHECK))?;
        let ours = socket.try_clone()?;
        let rival = slots.may_ask_for(Purpose::Ptxas);
        let thread =
            thread::Builder::new().spawn(move || serve(&ours, &slots, rival, &most_threads))?;
        flags.push(format!(
            " `echo $$ >&0; dd bs={ANSWER_SIZE} count=1 2>/dev/null`"
        ));
        nvcc.env("PTXAS_FLAGS", flags).stdin(OwnedFd::from(theirs));
        Ok(Self {
            socket,
            thread: Some(thread),
        })
    }
}

impl Drop for Lender {
    fn drop(&mut self) {
        let _ = self.socket.shutdown(Shutdown::Both);
        if let Some(thread) = self.thread.take() {
            let _ = thread.join();
        }
    }
}

/// A `ptxas` that runs on borrowed slots.
struct Borrower {
    /// Its directory in `/proc`.
    process: PathBuf,
    _loan: Loan,
}

/// Each question is a line with the process id of the shell that asks.
fn serve(mut socket: &UnixStream, slots: &Slots, rival: Rival, most_threads: &AtomicUsize) {
    let mut questions = BufReader::new(socket);
    let mut borrowers: Vec<Borrower> = Vec::new();
    let mut rival = Some(rival);
    loop {
        let mut question = String::new();
        let read = questions.read_line(&mut question);
        borrowers.retain(|borrower| borrower.process.exists());
        match read {
            Err(cause) if cause.kind() == io::ErrorKind::WouldBlock => continue,
            Ok(0) | Err(_) => break,
            Ok(_) => drop(rival.take()),
        }
        let process = Path::new("/proc").join(question.trim());
        let mut answer = String::new();
        if ptx_size(&process).is_some_and(|size| size >= LARGE_PTX) {
            let loan = slots.borrow(MOST_THREADS - 1, Purpose::Ptxas);
            let threads = loan.count() + 1;
            if threads > 1 {
                answer = format!("--split-compile={threads}");
                most_threads.fetch_max(threads, Ordering::Relaxed);
                borrowers.push(Borrower {
                    process,
                    _loan: loan,
                });
            }
        }
        // The shell drops the newlines at the end.
        let padded = format!("{answer:\n<ANSWER_SIZE$}");
        if socket.write_all(padded.as_bytes()).is_err() {
            break;
        }
    }
    // A shell that asks after this reads the end of the file, and goes on.
    let _ = socket.shutdown(Shutdown::Both);
}

/// The size of the PTX file that this shell is about to make machine code of, if it is.
fn ptx_size(shell: &Path) -> Option<u64> {
    let command = fs::read_to_string(shell.join("cmdline")).ok()?;
    let (_, arguments) = command.split_once("ptxas -arch=sm_")?;
    let file = arguments.split('"').find(|piece| piece.ends_with(".ptx"))?;
    let metadata = fs::metadata(shell.join("cwd").join(file)).ok()?;
    Some(metadata.len())
}
