//! A program that reads its standard input and writes its standard output.

use super::{Failure, Request};
use crate::process;
use std::io::{self, Seek, Write};
use std::path::Path;
use std::process::Command;
use std::time::Duration;

/// For a run that has next to nothing to do.
pub const STARTING_TIME: Duration = Duration::from_secs(20);
/// Arguments that stand for the files, which are then not piped.
pub const INPUT: &str = "{input}";
pub const OUTPUT: &str = "{output}";
/// How much of what a failing run said is kept.
const LOG_BYTES: u64 = 2000;

#[derive(Clone, Default)]
pub struct Tool {
    pub program: String,
    pub arguments: Vec<String>,
    pub environment: Vec<(&'static str, String)>,
    /// Of the files that [`INPUT`] and [`OUTPUT`] stand for.
    pub extension: &'static str,
}

pub fn words<const N: usize>(words: [&str; N]) -> Vec<String> {
    words.map(String::from).into()
}

fn is_on_path(name: &str) -> bool {
    std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default())
        .any(|directory| directory.join(name).is_file())
}

impl Tool {
    /// The program that is asked for, or else `name` or its newest numbered version.
    pub fn find(request: &mut Request, name: &str, package: &str) -> Result<Tool, String> {
        let mut usual = [name.into()]
            .into_iter()
            .chain((14..50).rev().map(|version| format!("{name}-{version}")));
        let program = request.exe.clone().or_else(|| usual.find(|name| is_on_path(name)));
        match program {
            Some(program)
                if Path::new(&program).is_file() && program.contains('/')
                    || is_on_path(&program) =>
            {
                request.exe = Some(program.clone());
                Ok(Tool { program, ..Tool::default() })
            }
            _ => Err(format!(
                "cannot find `{}`; install {package}, or give its path with --exe",
                program.as_deref().unwrap_or(name)
            )),
        }
    }

    pub fn with(&self, arguments: impl IntoIterator<Item = String>) -> Tool {
        Tool {
            arguments: self.arguments.iter().cloned().chain(arguments).collect(),
            ..self.clone()
        }
    }

    /// The program and its arguments.
    pub fn words(&self) -> Vec<String> {
        [self.program.clone()].into_iter().chain(self.arguments.clone()).collect()
    }

    /// The first line with a digit that `--version` prints, on either stream.
    pub fn version(&self) -> String {
        let asking = Tool {
            program: "/bin/sh".into(),
            arguments: words(["-c", "\"$0\" --version 2>&1", &self.program]),
            ..Tool::default()
        };
        let said = asking.run(&[], STARTING_TIME).unwrap_or_default();
        String::from_utf8_lossy(&said)
            .lines()
            .find(|line| line.contains(|c: char| c.is_ascii_digit()))
            .unwrap_or_default()
            .trim()
            .into()
    }

    pub fn run(&self, input: &[u8], timeout: Duration) -> Result<Vec<u8>, Failure> {
        self.try_run(input, timeout)
            .map_err(|error| Failure::NotRun(format!("cannot run `{}`: {error}", self.program)))?
    }

    fn try_run(&self, input: &[u8], timeout: Duration) -> io::Result<Result<Vec<u8>, Failure>> {
        let mentions = |word| self.arguments.iter().any(|argument| argument.contains(word));
        let directory =
            (mentions(INPUT) || mentions(OUTPUT)).then(tempfile::tempdir).transpose()?;
        let [read, written] = ["input", "output"].map(|name| {
            let path = directory
                .as_ref()
                .map(|directory| directory.path().join(name).with_extension(self.extension));
            path.unwrap_or_default().to_string_lossy().into_owned()
        });
        let mut stdin = tempfile::tempfile()?;
        if mentions(INPUT) {
            std::fs::write(&read, input)
        } else {
            stdin.write_all(input).and_then(|()| stdin.rewind())
        }?;

        let mut command = Command::new(&self.program);
        command.args(
            self.arguments
                .iter()
                .map(|argument| argument.replace(INPUT, &read).replace(OUTPUT, &written)),
        );
        command.envs(self.environment.iter().cloned()).stdin(stdin);
        Ok(match process::capture(&mut command, timeout)? {
            None => Err(Failure::TimedOut),
            Some(ended) if !ended.status.success() => {
                let message =
                    format!("it ends with {}\n{}", ended.status, ended.stderr(LOG_BYTES)?);
                Err(Failure::Crashed(message.trim_end().into()))
            }
            Some(_) if mentions(OUTPUT) => std::fs::read(written)
                .map_err(|error| Failure::Crashed(format!("it leaves no output: {error}"))),
            Some(ended) => Ok(ended.stdout()?),
        })
    }
}
