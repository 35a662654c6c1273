//! The `foldproof` command.

mod args;
mod baseline;
mod cases;
mod commands;
mod compilers;
mod files;
mod input_map;
mod interrupt;
mod render;
mod results;
mod rules;
mod terminal;
mod threads;

use args::{Cli, Command};
use clap::Parser;
use results::Status;
use std::io::{ErrorKind, Write};
use std::process::ExitCode;

/// It takes the place of `malloc` for Z3 too, and both allocate a great deal.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const BAD_INPUT: u8 = 2;
/// What a shell shows for a program that SIGPIPE has ended.
const CLOSED_PIPE: u8 = 141;

fn run(Cli { command, solver_memory }: Cli, out: &mut dyn Write) -> anyhow::Result<Status> {
    let mut solver = std::process::Command::new(std::env::current_exe()?);
    solver.args(["solver", "--solver-memory", &solver_memory.to_string()]);
    let _isolation = foldproof_verify::Isolation::begin(solver);
    match command {
        Command::Check(args) => commands::check::run(&args, out),
        Command::Prove(args) => commands::prove::run(&args, out),
        Command::Fuzz(args) => commands::fuzz::run(&args, out),
        Command::Tv(args) => commands::tv::run(&args, out),
        Command::Replay(args) => commands::replay::run(&args.with_paths(), out),
        Command::Reduce(args) => commands::reduce::run(&args, out),
        Command::VulkanClient => foldproof_bridge::compilers::serve()
            .map(|()| Status::Holds)
            .map_err(anyhow::Error::from_boxed),
        Command::Solver => Ok(foldproof_verify::serve(solver_memory).map(|()| Status::Holds)?),
        Command::Report(args) => commands::report::run(&args, out),
        Command::Gen(args) => commands::programs::generate(&args, out),
        Command::Opt(args) => commands::opt::run(&args, out),
        Command::Run(args) => commands::programs::run(&args, out),
        Command::Passes(args) => commands::passes::run(&args, out),
        Command::Completions { shell } => commands::completions::run(shell, out),
        Command::Eval(args) => commands::eval::run(&args, out),
    }
}

fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<std::io::Error>().is_some_and(|io| io.kind() == ErrorKind::BrokenPipe)
}

fn main() -> ExitCode {
    ExitCode::from(match run(Cli::parse(), &mut anstream::stdout()) {
        Ok(Status::Holds) => 0,
        Ok(Status::Refuted) => 1,
        Ok(Status::Undecided) => 3,
        Err(error) if is_closed_pipe(&error) => CLOSED_PIPE,
        Err(error) => {
            // There is nowhere left to report a failure to report.
            let _ = writeln!(anstream::stderr(), "{}", terminal::error(&error));
            BAD_INPUT
        }
    })
}
