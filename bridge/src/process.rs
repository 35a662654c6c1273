//! Runs other programs so that none, nor anything that it starts, outlives us.

use std::cell::Cell;
use std::fs::File;
use std::io::{self, Read, Seek};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

const POLL_INTERVAL: Duration = Duration::from_micros(500);

thread_local! {
    static WAITED: Cell<Duration> = const { Cell::new(Duration::ZERO) };
}

/// How long the programs that this thread has run to their end have taken.
pub fn time_waited() -> Duration {
    WAITED.get()
}

/// The leader of a process group: a shell that kills the group once its standard input closes. That
/// happens on a drop, and also if we are killed.
struct Warden(Child);

impl Warden {
    fn start() -> io::Result<Warden> {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", "trap '' HUP INT TERM; read -r line; kill -s KILL 0"]).process_group(0);
        shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().map(Warden)
    }
}

impl Drop for Warden {
    fn drop(&mut self) {
        // Waiting closes the pipe first.
        _ = self.0.wait();
    }
}

/// `None` if it runs out of time, or `gives_up` says so.
pub fn run(
    command: &mut Command,
    timeout: Duration,
    gives_up: &dyn Fn() -> bool,
) -> io::Result<Option<ExitStatus>> {
    let (warden, started) = (Warden::start()?, Instant::now());
    let mut child = command.process_group(warden.0.id().cast_signed()).spawn()?;
    while started.elapsed() < timeout && !gives_up() {
        if let Some(status) = child.try_wait()? {
            WAITED.set(WAITED.get() + started.elapsed());
            return Ok(Some(status));
        }
        std::thread::sleep(POLL_INTERVAL.max(started.elapsed() / 64).min(100 * POLL_INTERVAL));
    }
    // It may have left the group.
    child.kill()?;
    child.wait().map(|_| None)
}

/// A program that has ended, and what it printed.
pub(crate) struct Captured {
    pub status: ExitStatus,
    stdout: File,
    stderr: File,
}

impl Captured {
    pub fn stdout(&self) -> io::Result<Vec<u8>> {
        contents(&self.stdout, u64::MAX)
    }

    pub fn stderr(&self, max_bytes: u64) -> io::Result<String> {
        Ok(String::from_utf8_lossy(&contents(&self.stderr, max_bytes)?).into_owned())
    }
}

fn contents(mut file: &File, max_bytes: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.take(max_bytes).read_to_end(&mut bytes).map(|_| bytes)
}

/// `None` if it runs out of time. It prints to files, since a full pipe would stall it.
pub(crate) fn capture(command: &mut Command, timeout: Duration) -> io::Result<Option<Captured>> {
    let (stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
    command.stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
    Ok(run(command, timeout, &|| false)?.map(|status| Captured { status, stdout, stderr }))
}
