//! Hides the machine's own driver and toolkits from the programs that tests start, so that a test
//! gives the same result everywhere. Those programs run in a mount namespace without the files.
//!
//! Code that runs inside the test's process is kept apart by `Tree::config` instead.

use std::ffi::{c_char, c_int};
use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::os::fd::AsRawFd;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::OnceLock;

unsafe extern "C" {
    safe fn setns(descriptor: c_int, kind: c_int) -> c_int;
    fn getcwd(buffer: *mut c_char, size: usize) -> *mut c_char;
    fn chdir(path: *const c_char) -> c_int;
}

const PATH_MAX: usize = 4096;
const ANY_NAMESPACE: c_int = 0;

/// A namespace lives as long as its file is open.
struct Namespaces {
    user: File,
    mount: File,
}

impl Namespaces {
    /// Gives `None` if there is nothing to hide, or if the system forbids user namespaces. The
    /// tests of plain `cargo test` must pass then too.
    fn without_cuda() -> Option<Self> {
        let mut holder = Command::new("unshare")
            .args(["--map-current-user", "--keep-caps", "--mount", "bash", "-c"])
            .arg(include_str!("hide_cuda.sh"))
            .env_clear()
            .env("PATH", std::env::var_os("PATH")?)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .ok()?;

        let mut answer = String::new();
        let mut output = BufReader::new(holder.stdout.take().unwrap());
        output.read_line(&mut answer).unwrap();
        let open = |kind: &str| File::open(format!("/proc/{}/ns/{kind}", holder.id())).unwrap();
        let namespaces = (answer == "hidden\n").then(|| Self {
            user: open("user"),
            mount: open("mnt"),
        });
        // This closes its input, for which it waits.
        holder.wait().unwrap();
        namespaces
    }

    fn enter(&self) -> io::Result<()> {
        // Entering a mount namespace moves the process to its root, so we must go back.
        let mut dir = [0; PATH_MAX];
        // SAFETY: the buffer is as long as the call is told.
        if unsafe { getcwd(dir.as_mut_ptr(), dir.len()) }.is_null() {
            return Err(io::Error::last_os_error());
        }
        for namespace in [&self.user, &self.mount] {
            if setns(namespace.as_raw_fd(), ANY_NAMESPACE) != 0 {
                return Err(io::Error::last_os_error());
            }
        }
        // SAFETY: `getcwd` left a string with a terminator in the buffer.
        if unsafe { chdir(dir.as_ptr()) } != 0 {
            return Err(io::Error::last_os_error());
        }
        Ok(())
    }
}

pub(super) fn hide_cuda_from(command: &mut Command) {
    static NAMESPACES: OnceLock<Option<Namespaces>> = OnceLock::new();
    if let Some(namespaces) = NAMESPACES.get_or_init(Namespaces::without_cuda) {
        // SAFETY: `enter` only makes system calls, so it is safe between `fork` and `exec`.
        unsafe { command.pre_exec(|| namespaces.enter()) };
    }
    // A driver library that a test brings would reach the GPUs through the kernel's module.
    if Path::new("/dev/nvidiactl").exists() {
        command.env("CUDA_VISIBLE_DEVICES", "-1");
    }
}
