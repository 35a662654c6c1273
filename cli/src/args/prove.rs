//! The arguments of `prove`.

use super::{Jobs, Output, Scope, seconds};
use crate::results;
use clap::builder::PossibleValuesParser;
use clap::{Args, ValueEnum};
use foldproof_fuzz::Shard;
use foldproof_verify::{Cause, Verdict};
use std::path::PathBuf;
use std::time::Duration;

#[derive(Args)]
pub struct Prove {
    /// .rules files, Mesa rule files, or directories such as a Mesa checkout; default: the built-in
    /// rules
    #[arg(value_name = "PATH[:LINE]")]
    pub paths: Vec<PathBuf>,
    /// A rule in .rules syntax, or a tuple pasted from Mesa
    #[arg(short = 'e', long = "rule", value_name = "RULE")]
    pub rules: Vec<String>,
    /// A .rules file of `define`s, for opcodes in Mesa's rules that foldproof lacks
    #[arg(long, value_name = "FILE")]
    pub defines: Option<PathBuf>,
    #[command(flatten)]
    pub scope: Scope,
    /// The time limit for one rule at one size
    #[arg(long, value_name = "SECONDS", default_value = "5", value_parser = seconds)]
    pub timeout: Duration,
    #[arg(long, value_enum, default_value_t)]
    pub engine: Engine,
    /// Write the direct encoding of each query into this directory, as SMT-LIB
    #[arg(long, value_name = "DIR")]
    pub emit_smt: Option<PathBuf>,
    /// An earlier JSON result: only a rule that is new, or newly failing, fails this run
    #[arg(long, value_name = "FILE")]
    pub baseline: Option<PathBuf>,
    /// Prove only part I, from 1, of N; `report` merges the parts' JSON
    #[arg(long, value_name = "I/N", default_value_t = Shard::WHOLE)]
    pub shard: Shard,
    /// Do not work out why each refuted rule fails, or what would make it hold
    #[arg(long)]
    pub no_hints: bool,
    /// Neither read nor write the proof cache
    #[arg(long)]
    pub no_cache: bool,
    /// Where the proof cache is; default: foldproof in the user's cache directory
    #[arg(long, value_name = "DIR")]
    pub cache_dir: Option<PathBuf>,
    #[arg(from_global)]
    pub solver_memory: u32,
    #[command(flatten)]
    pub filter: Filter,
    #[command(flatten)]
    pub jobs: Jobs,
    #[command(flatten)]
    pub output: Output,
}

#[derive(Args)]
pub struct Filter {
    /// List only the rules with these verdicts or causes; the status and JSON still cover all
    #[arg(long, value_name = "KINDS", value_delimiter = ',', value_parser = kinds())]
    pub show: Vec<String>,
    /// List only the rules that no driver option switches off
    #[arg(long)]
    pub every_driver: bool,
}

impl From<&Filter> for results::Filter {
    fn from(Filter { show, every_driver }: &Filter) -> results::Filter {
        results::Filter { show: show.clone(), every_driver: *every_driver }
    }
}

fn kinds() -> PossibleValuesParser {
    PossibleValuesParser::new(
        ["all"].into_iter().chain(Verdict::NAMES).chain(Cause::ALL.map(Cause::name)),
    )
}

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
pub enum Engine {
    /// Special values, abstraction and enumeration around z3
    #[default]
    Staged,
    /// Plain z3 on the direct encoding
    Z3,
}
