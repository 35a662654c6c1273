//! `replay`.

use crate::args;
use crate::cases::{Tested, load, unknown_names};
use crate::compilers::Compilers;
use crate::results::{Fault, Replay, Replayed, Run, Status};
use crate::terminal::{Diagnostics, shell};
use anyhow::Result;
use foldproof_ir::case::Case;
use std::io::Write;
use std::time::Instant;

pub fn run(args: &args::Replay, out: &mut dyn Write) -> Result<Status> {
    let cases = Diagnostics::gather(
        args.paths.iter().map(|path| load(path, &args.retarget, unknown_names)),
    )?
    .concat();
    let command = |file: &str| {
        shell::command(
            ["replay".into(), shell::path(file)].into_iter().chain(args.retarget.words()),
        )
    };
    super::print(Run::Replay(replay_all(&cases, &args.retarget, command)?), &args.output, out)
}

/// `command` gives what replays the cases of a file.
pub fn replay_all(
    cases: &[(String, Case)],
    retarget: &args::Retarget,
    command: impl Fn(&str) -> String,
) -> Result<Replay> {
    let (started, mut compilers) = (Instant::now(), Compilers::default());
    let replay = |(file, case): &(String, Case)| {
        let fault = Tested::of(file, case, retarget, &mut compilers)?.replay(file, case)?;
        let fault = fault.map(|fault| Fault::new(&fault, case, command(file)));
        Ok(Replayed { case: file.clone(), name: case.function.name.clone(), fault })
    };
    let replayed = cases.iter().map(replay).collect::<Result<_>>()?;
    Ok(Replay::new(replayed, started.elapsed().as_secs_f64()))
}
