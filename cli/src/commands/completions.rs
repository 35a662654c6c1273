//! `completions`.

use crate::args;
use crate::results::Status;
use anyhow::Result;
use clap::CommandFactory;
use clap_complete::Shell;
use std::io::Write;

pub fn run(shell: Shell, out: &mut dyn Write) -> Result<Status> {
    let (whole, mut script) = (args::Cli::command(), Vec::new());
    // The generators would offer the hidden commands too.
    let shown = whole.get_subcommands().filter(|command| !command.is_hide_set()).cloned();
    let mut command =
        clap::Command::new("foldproof").args(whole.get_arguments().cloned()).subcommands(shown);
    clap_complete::generate(shell, &mut command, "foldproof", &mut script);
    out.write_all(&script)?;
    Ok(Status::Holds)
}
