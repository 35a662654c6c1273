//! The arguments of the commands that take or make programs.

use super::{Jobs, Output, Scope, Subject, seconds};
use clap::Args;
use foldproof_verify::Bounds;
use std::path::PathBuf;
use std::time::Duration;

#[derive(Args)]
pub struct Gen {
    /// The pass whose shapes are planted
    #[arg(long, value_name = "NAME", default_value = foldproof_fuzz::PIPELINE)]
    pub pass: String,
    /// The programs are those that `fuzz` tries with this pass and seed
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
    /// How many to print
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u64).range(1..))]
    pub programs: u64,
    #[command(flatten)]
    pub size: Size,
    /// How many inputs to print with each program
    #[arg(long, value_name = "N", default_value_t = 1)]
    pub inputs: u16,
    #[command(flatten)]
    pub scope: Scope,
}

#[derive(Args)]
pub struct Size {
    /// About how many instructions each program has
    #[arg(long, value_name = "N", default_value_t = foldproof_fuzz::Limits::default().instructions as u32)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=100_000))]
    instructions: u32,
}

impl Size {
    pub fn limits(&self) -> foldproof_fuzz::Limits {
        foldproof_fuzz::Limits { instructions: self.instructions as usize, ..Default::default() }
    }
}

#[derive(Args)]
pub struct Opt {
    /// A .ssa file, or - for standard input
    pub file: PathBuf,
    #[command(flatten)]
    pub subject: Subject,
    /// Prove each run of the pass. As text, the verdicts go to standard error; in another format,
    /// they take the programs' place
    #[arg(long, required_if_eq_any = ["json", "html", "junit", "markdown"].map(|name| ("format", name)))]
    pub validate: bool,
    #[command(flatten)]
    pub limits: Limits,
    #[command(flatten)]
    pub output: Output,
}

#[derive(Args)]
pub struct Tv {
    /// The programs before a compiler has changed them: .ssa, .ll, .spv or AMD .s, or - for standard input
    pub before: PathBuf,
    /// The same afterwards; functions are paired by name
    pub after: PathBuf,
    /// Judge only this function; may be repeated
    #[arg(long = "function", value_name = "NAME")]
    pub functions: Vec<String>,
    #[command(flatten)]
    pub limits: Limits,
    #[command(flatten)]
    pub jobs: Jobs,
    #[command(flatten)]
    pub output: Output,
}

#[derive(Args)]
pub struct Limits {
    /// The time limit for the proof of one function
    #[arg(long, value_name = "SECONDS", default_value = "5", value_parser = seconds)]
    timeout: Duration,
    /// How many times a loop may go round, unless constants decide that
    #[arg(long, value_name = "N", default_value_t = Bounds::default().trips)]
    unroll: u32,
}

impl Limits {
    pub fn bounds(&self) -> Bounds {
        Bounds { timeout: self.timeout, trips: self.unroll }
    }

    /// The options that differ from the defaults.
    pub fn words(&self) -> impl Iterator<Item = String> {
        let Bounds { timeout, trips } = Bounds::default();
        let timeout =
            (self.timeout != timeout).then(|| format!("--timeout={}", self.timeout.as_secs_f64()));
        timeout
            .into_iter()
            .chain((self.unroll != trips).then(|| format!("--unroll={}", self.unroll)))
    }
}

#[derive(Args)]
pub struct Run {
    /// A .ssa file, or - for standard input
    pub file: PathBuf,
    /// Values for the parameters, such as '1.0, 0x8000'; default: the file's `input` lines
    #[arg(long = "input", value_name = "VALUES", allow_hyphen_values = true)]
    pub inputs: Vec<String>,
}
