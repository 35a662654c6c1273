//! Asks a command of the user's whether a case is interesting.

use crate::interrupt;
use crate::terminal::Progress;
use anyhow::{Context, Result, bail, ensure};
use foldproof_bridge::process;
use foldproof_ir::case::Case;
use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::time::Duration;
use tempfile::TempDir;

/// How much of the end of the command's output an error shows.
const LOG_BYTES: u64 = 2000;

pub struct Tester<'t> {
    program: &'t Path,
    arguments: &'t [String],
    timeout: Duration,
    directory: TempDir,
    progress: Progress,
    /// How many runs were cut off.
    pub timeouts: usize,
}

impl<'t> Tester<'t> {
    pub fn new(program: &'t Path, arguments: &'t [String], timeout: Duration) -> Result<Self> {
        let directory = tempfile::tempdir().context("cannot make a directory for candidates")?;
        let progress = Progress::new("candidates", None);
        Ok(Tester { program, arguments, timeout, directory, progress, timeouts: 0 })
    }

    /// Fails on an interruption too.
    pub fn is_interesting(&mut self, case: &Case) -> Result<bool> {
        Ok(self.run(case)?.is_some_and(|status| status.success()))
    }

    /// Fails, with what the command said, unless the case is interesting.
    pub fn insist_on(&mut self, file: &str, case: &Case) -> Result<()> {
        let ending = match self.run(case)? {
            Some(status) if status.success() => return Ok(()),
            Some(status) => format!("ended with {status}, not 0"),
            None => format!("took more than the --timeout of {:?}", self.timeout),
        };
        let (name, program) = (&case.function.name, self.program.display());
        let text =
            format!("{file}: `{name}` is not interesting: `{program}` {ending}\n{}", self.said()?);
        bail!("{}", text.trim_end())
    }

    fn log(&self) -> PathBuf {
        self.directory.path().join("log")
    }

    fn said(&self) -> Result<String> {
        let (mut log, mut end) = (File::open(self.log())?, Vec::new());
        log.seek(SeekFrom::Start(log.metadata()?.len().saturating_sub(LOG_BYTES)))?;
        log.read_to_end(&mut end)?;
        Ok(String::from_utf8_lossy(&end).into_owned())
    }

    /// `None` if it runs out of time.
    fn run(&mut self, case: &Case) -> Result<Option<ExitStatus>> {
        let candidate = self.directory.path().join("candidate.ssa");
        fs::write(&candidate, case.to_string()).context("cannot write a candidate")?;
        let log = File::create(self.log()).context("cannot write the test's log")?;
        let mut command = Command::new(self.program);
        command.args(self.arguments).arg(candidate);
        command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log);

        self.progress.advance();
        let status = process::run(&mut command, self.timeout, &interrupt::is_requested);
        let status = status.with_context(|| format!("cannot run `{}`", self.program.display()))?;
        ensure!(!interrupt::is_requested(), "interrupted");
        self.timeouts += usize::from(status.is_none());
        Ok(status)
    }
}
