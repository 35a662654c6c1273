//! Sees that no command of the user's, nor anything that it starts, outlives us.
//!
//! Each runs in a process group of its own, which is killed when the run ends. Should we be killed
//! first, a second foldproof sees its standard input close, and kills the group that it last read.

use crate::Status;
use anyhow::{Context, Result};
use rustix::process::{Pid, Signal, kill_process_group};
use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

pub struct Reaper(Child);

/// A running command. Dropping this kills all that is left of it.
pub struct Group<'g> {
    pub leader: Child,
    reaper: &'g mut Reaper,
}

/// The body of the second process.
pub fn run() -> Result<Status> {
    let last = io::stdin().lines().map_while(Result::ok).last();
    last.and_then(|line| line.parse().ok()).into_iter().for_each(kill);
    Ok(Status::Holds)
}

fn kill(group: i32) {
    // To `kill`, group 1 means every process.
    if let Some(group) = (group > 1).then(|| Pid::from_raw(group)).flatten() {
        // It fails if the group has already gone.
        _ = kill_process_group(group, Signal::KILL);
    }
}

impl Reaper {
    pub fn start() -> Result<Reaper> {
        let started = std::env::current_exe().and_then(|foldproof| {
            let mut command = Command::new(foldproof);
            command.arg("reap").process_group(0);
            command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()
        });
        started.map(Reaper).context("cannot start the process that cleans up after the test")
    }

    pub fn spawn(&mut self, command: &mut Command) -> io::Result<Group<'_>> {
        let group = Group { leader: command.process_group(0).spawn()?, reaper: self };
        group.reaper.tell(&format!("{}\n", group.leader.id()))?;
        Ok(group)
    }

    fn tell(&self, line: &str) -> io::Result<()> {
        self.0.stdin.iter().try_for_each(|mut pipe| pipe.write_all(line.as_bytes()))
    }
}

impl Drop for Group<'_> {
    fn drop(&mut self) {
        kill(self.leader.id().cast_signed());
        _ = self.reaper.tell("\n");
        // The leader may have left its group.
        _ = self.leader.kill();
        _ = self.leader.wait();
    }
}

impl Drop for Reaper {
    fn drop(&mut self) {
        // Waiting closes the pipe first.
        _ = self.0.wait();
    }
}
