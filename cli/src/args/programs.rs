//! The arguments of the commands that take or make programs.

use super::{Scope, Subject};
use clap::Args;
use std::num::NonZeroU64;
use std::path::PathBuf;

#[derive(Args)]
pub struct Gen {
    /// The pass whose shapes are planted
    #[arg(long, value_name = "NAME", default_value = foldproof_fuzz::PIPELINE)]
    pub pass: String,
    /// The programs are those that `fuzz` tries with this pass and seed
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
    #[arg(long, value_name = "N", default_value = "1")]
    pub programs: NonZeroU64,
    /// About how many instructions each program has
    #[arg(long, value_name = "N", default_value_t = 30)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=100_000))]
    pub instructions: u32,
    /// How many inputs to print with each program
    #[arg(long, value_name = "N", default_value_t = 1)]
    pub inputs: u16,
    #[command(flatten)]
    pub scope: Scope,
}

#[derive(Args)]
pub struct Opt {
    /// A .ssa file, or - for standard input
    pub file: PathBuf,
    #[command(flatten)]
    pub subject: Subject,
}

#[derive(Args)]
pub struct Run {
    /// A .ssa file, or - for standard input
    pub file: PathBuf,
    /// Values for the parameters, such as '1.0, 0x8000'; default: the file's `input` lines
    #[arg(long = "input", value_name = "VALUES", allow_hyphen_values = true)]
    pub inputs: Vec<String>,
}
