//! `completions`.

use crate::args;
use crate::results::Status;
use anyhow::Result;
use clap::builder::PossibleValuesParser;
use clap::{Arg, CommandFactory};
use clap_complete::Shell;
use foldproof_fuzz::Subject;
use std::io::Write;

pub fn run(shell: Shell, out: &mut dyn Write) -> Result<Status> {
    let (whole, mut script) = (args::Cli::command(), Vec::new());
    // The generators would offer the hidden commands too.
    let shown = whole.get_subcommands().filter(|command| !command.is_hide_set()).cloned();
    let shown = shown.map(|command| command.mut_args(with_names));
    let mut command =
        clap::Command::new("foldproof").args(whole.get_arguments().cloned()).subcommands(shown);
    clap_complete::generate(shell, &mut command, "foldproof", &mut script);
    out.write_all(&script)?;
    Ok(Status::Holds)
}

/// The commands check these names themselves, since a case has them too.
fn with_names(argument: Arg) -> Arg {
    let passes = Subject::built_in().chain([Subject::pipeline()]).map(|subject| subject.name);
    match argument.get_long() {
        Some("pass") => argument.value_parser(PossibleValuesParser::new(passes)),
        Some("target") => argument.value_parser(foldproof_bridge::compilers::target_names()),
        _ => argument,
    }
}
