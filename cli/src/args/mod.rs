//! The command line.

mod fuzz;
mod programs;
mod prove;
mod report;
mod scope;

pub use fuzz::{Compiler, Fuzz, Reduce, Replay, Retarget, Subject};
pub use programs::{Gen, Limits, Opt, Run, Size, Tv};
pub use prove::{Engine, Prove};
pub use report::Report;
pub use scope::Scope;

use crate::render::Format;
use clap::{Args, Parser, Subcommand, ValueEnum};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

const AFTER_HELP: &str = "\
Examples:
  foldproof prove -e '(fmin a (fabs a)) => a'
  foldproof prove ~/src/mesa
  foldproof prove ~/src/mesa --format html > mesa.html
  foldproof tv before.ssa after.ssa
  foldproof fuzz --pass algebraic --rules mine.rules
  foldproof fuzz --pass modifiers --drop-guard no-clamp
  foldproof fuzz --target llc --exe llc-22 --programs 20000

Exit status: 0 all holds; 1 something is refuted; 2 bad usage or input;
3 nothing is refuted, but something is unknown, unsupported or vacuous.";

fn examples(lines: &[&str]) -> String {
    lines.iter().fold("Examples:".into(), |text, line| text + "\n  foldproof " + line)
}

/// Proves shader-compiler rewrite rules and fuzzes optimization passes, bit for bit.
#[derive(Parser)]
#[command(version, after_help = AFTER_HELP)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    /// How much memory each job's z3 may take; a query that needs more is `unknown`
    #[arg(long, global = true, value_name = "MIB", default_value_t = 768, display_order = 900,
        value_parser = clap::value_parser!(u32).range(32..))]
    pub solver_memory: u32,
}

#[derive(Subcommand)]
pub enum Command {
    /// Prove the built-in rules, fuzz every pass and replay the built-in cases
    #[command(after_help = examples(&["check"]))]
    Check(Check),
    /// Prove rules, or find the simplest input that refutes them
    #[command(after_help = examples(&["prove -e '(fadd a 0.0) => a'", "prove mine.rules --bits 16,32 --denormals keep", "prove ~/src/mesa --show values", "prove ~/src/mesa --baseline baseline.json"]))]
    Prove(Prove),
    /// Run random programs before and after a pass or a real compiler, and reduce any difference
    #[command(after_help = examples(&["fuzz --pass pipeline --time 60", "fuzz --pass algebraic --rules mine.rules", "fuzz --target llvm-opt -- -passes=instcombine"]))]
    Fuzz(Fuzz),
    /// Prove that the programs in one file refine those in another
    #[command(after_help = examples(&["tv before.ssa after.ssa", "tv before.ll after.ll --timeout 60"]))]
    Tv(Tv),
    /// Rerun saved cases; the status is 1 if a fault shows
    #[command(after_help = examples(&["replay findings", "replay findings --rules mine.rules"]))]
    Replay(Replay),
    /// Print the smallest form of a failing case
    #[command(after_help = examples(&["reduce big.ssa > small.ssa", "reduce big.ssa --test ./still-crashes -- -O2"]))]
    Reduce(Reduce),
    /// Load a Vulkan driver on behalf of a campaign
    #[command(hide = true)]
    VulkanClient,
    /// Answer z3 queries on behalf of another command
    #[command(hide = true)]
    Solver,
    /// Merge saved JSON results, such as shards, and show them in any format
    #[command(after_help = examples(&["report part-*.json --format html > report.html"]))]
    Report(Report),
    /// Print random programs
    #[command(after_help = examples(&["gen --seed 7 --instructions 100"]))]
    Gen(Gen),
    /// Apply a pass to programs
    #[command(after_help = examples(&["opt --pass modifiers --validate shader.ssa"]))]
    Opt(Opt),
    /// Interpret programs, showing every value; what is mediump, at 32 and at 16 bits
    #[command(after_help = examples(&["gen | foldproof run -"]))]
    Run(Run),
    /// Check a table of opcode results against the interpreter
    #[command(after_help = examples(&["eval results.tsv"]))]
    Eval(Eval),
    /// List the passes, with their rewrites and guards
    #[command(after_help = examples(&["passes --format json"]))]
    Passes(PlainOutput),
    /// Print a script with which a shell completes commands and options
    #[command(after_help = examples(&["completions bash > foldproof.bash"]))]
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
pub struct Check {
    #[command(flatten)]
    pub jobs: Jobs,
    #[command(flatten)]
    pub output: Output,
}

#[derive(Args)]
pub struct Eval {
    /// Lines of opcode, size, mode, sources and result, separated by tabs; may be .gz, or - for
    /// standard input
    pub file: PathBuf,
    #[command(flatten)]
    pub output: PlainOutput,
}

#[derive(Args)]
#[command(next_help_heading = None)]
pub struct Jobs {
    /// How many threads to use; default: one for each core
    #[arg(long, short, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    jobs: Option<u16>,
}

impl Jobs {
    pub fn count(&self) -> usize {
        self.jobs.map_or_else(
            || std::thread::available_parallelism().map_or(1, NonZeroUsize::get),
            usize::from,
        )
    }
}

#[derive(Args)]
pub struct Output {
    /// What goes to standard output; progress goes to standard error
    #[arg(long, value_enum, default_value_t)]
    pub format: Format,
}

/// For the commands whose output `report` does not read.
#[derive(Args)]
pub struct PlainOutput {
    /// With json, one object goes to standard output
    #[arg(long, value_enum, default_value_t)]
    pub format: PlainFormat,
}

#[derive(Clone, Copy, Default, ValueEnum)]
pub enum PlainFormat {
    #[default]
    Text,
    Json,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().filter(|seconds| (0.001..=1e9).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or("expected a number of seconds, from 0.001 to 1e9")
}
