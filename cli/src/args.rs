//! The command line.

use clap::builder::PossibleValuesParser;
use clap::{Args, Parser, Subcommand, ValueEnum};
use foldproof_ir::Licences;
use foldproof_ir::bits::Sizes;
use foldproof_ir::mode::ControlScope;
use foldproof_verify::{Cause, Verdict};
use itertools::Itertools;
use std::num::{NonZeroU64, NonZeroUsize};
use std::path::PathBuf;
use std::time::Duration;

const AFTER_HELP: &str = "\
Examples:
  foldproof prove -e '(fmin a (fabs a)) => a'
  foldproof prove ~/src/mesa
  foldproof fuzz --pass algebraic --rules mine.rules
  foldproof fuzz --pass modifiers --drop-guard no-clamp

Exit status: 0 all holds; 1 something is refuted; 2 bad usage or input;
3 nothing is refuted, but something is unknown, unsupported or vacuous.";

/// Proves shader-compiler rewrite rules and fuzzes optimization passes, bit for bit.
#[derive(Parser)]
#[command(version, after_help = AFTER_HELP)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Prove the built-in rules, fuzz every pass and replay the built-in cases
    Check(Check),
    /// Prove rules, or find the simplest input that refutes them
    Prove(Prove),
    /// Run random programs before and after a pass, and reduce any difference
    Fuzz(Fuzz),
    /// Rerun saved cases; the status is 1 if a fault shows
    Replay(Replay),
    /// Print the smallest form of a failing case
    Reduce(Reduce),
    /// Print random programs
    Gen(Gen),
    /// Apply a pass to programs
    Opt(Opt),
    /// Interpret programs, showing every value; what is mediump, at 32 and at 16 bits
    Run(Run),
    /// Check a table of opcode results against the interpreter
    Eval(Eval),
    /// List the passes, with their rewrites and guards
    Passes(Output),
}

#[derive(Args)]
pub struct Check {
    #[command(flatten)]
    pub jobs: Jobs,
    #[command(flatten)]
    pub output: Output,
}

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
    /// Do not work out why each refuted rule fails, or what would make it hold
    #[arg(long)]
    pub no_hints: bool,
    /// Neither read nor write the proof cache
    #[arg(long)]
    pub no_cache: bool,
    /// Where the proof cache is; default: foldproof in the user's cache directory
    #[arg(long, value_name = "DIR")]
    pub cache_dir: Option<PathBuf>,
    #[command(flatten)]
    pub filter: Filter,
    #[command(flatten)]
    pub jobs: Jobs,
    #[command(flatten)]
    pub output: Output,
}

#[derive(Args, Clone, Default)]
pub struct Filter {
    /// List only the rules with these verdicts or causes; the status and JSON still cover all
    #[arg(long, value_name = "KINDS", value_delimiter = ',', value_parser = kinds())]
    pub show: Vec<String>,
    /// List only the rules that no driver option switches off
    #[arg(long)]
    pub every_driver: bool,
}

fn kinds() -> PossibleValuesParser {
    PossibleValuesParser::new(
        ["all"].into_iter().chain(Verdict::NAMES).chain(Cause::ALL.map(Cause::name)),
    )
}

#[derive(Args)]
pub struct Fuzz {
    #[command(flatten)]
    pub subject: Subject,
    /// The same seed and count give the same findings, whatever --jobs is
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
    /// How many programs to try; default: 100000, or no limit with --time
    #[arg(long, value_name = "N")]
    pub programs: Option<NonZeroU64>,
    /// Stop after this long
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub time: Option<Duration>,
    /// Where to save the reduced cases
    #[arg(long, value_name = "DIR", default_value = "findings")]
    pub out: PathBuf,
    /// An earlier JSON result: only a finding with other rewrites fails this run
    #[arg(long, value_name = "FILE")]
    pub baseline: Option<PathBuf>,
    #[command(flatten)]
    pub scope: Scope,
    #[command(flatten)]
    pub jobs: Jobs,
    #[command(flatten)]
    pub output: Output,
}

#[derive(Args)]
pub struct Replay {
    /// Cases, directories of cases, or cargo-fuzz artifacts
    #[arg(required = true, value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    #[command(flatten)]
    pub retarget: Retarget,
    #[command(flatten)]
    pub output: Output,
}

#[derive(Args)]
pub struct Reduce {
    /// A case, or a cargo-fuzz artifact
    pub path: PathBuf,
    #[command(flatten)]
    pub retarget: Retarget,
}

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

#[derive(Args)]
pub struct Eval {
    /// Lines of opcode, size, mode, sources and result, separated by tabs; may be .gz, or - for
    /// standard input
    pub file: PathBuf,
    #[command(flatten)]
    pub output: Output,
}

#[derive(Args)]
pub struct Subject {
    /// One of those that `passes` lists, or `pipeline` for all in a row
    #[arg(long, value_name = "NAME")]
    pub pass: String,
    /// Switch off one of the guards that `passes` lists
    #[arg(long, value_name = "NAME")]
    pub drop_guard: Option<String>,
    /// Rules for the algebraic pass, in place of the built-in ones
    #[arg(long, value_name = "FILE")]
    pub rules: Option<PathBuf>,
}

#[derive(Args)]
pub struct Retarget {
    /// The pass to test, in place of the one that the case names
    #[arg(long, value_name = "NAME")]
    pub pass: Option<String>,
    /// Rules for the algebraic pass, in place of those in the case
    #[arg(long, value_name = "FILE")]
    pub rules: Option<PathBuf>,
}

#[derive(Args)]
#[command(next_help_heading = "Sizes and modes")]
pub struct Scope {
    /// The sizes to use where a rule or opcode leaves them free; default: all
    #[arg(long, value_name = "16,32", value_delimiter = ',', value_parser = size)]
    bits: Vec<u8>,
    /// Default: both, at each float width independently
    #[arg(long, value_enum, value_name = "keep,flush", value_delimiter = ',')]
    denormals: Vec<Denormals>,
    /// Default: both, at each float width independently
    #[arg(long, value_enum, value_name = "rtne,rtz", value_delimiter = ',')]
    rounding: Vec<Rounding>,
    /// What the mode preserves; default: all three for proofs, every combination for programs
    #[arg(long, value_name = "signed-zero,inf,nan|none", value_parser = unpreserved)]
    preserve: Option<Licences>,
}

impl Scope {
    pub fn sizes(&self) -> Sizes {
        if self.bits.is_empty() { Sizes::ALL } else { self.bits.iter().copied().collect() }
    }

    pub fn controls(&self) -> ControlScope {
        ControlScope {
            flush: self
                .denormals
                .iter()
                .map(|&denormals| denormals == Denormals::Flush)
                .all_equal_value()
                .ok(),
            toward_zero: self
                .rounding
                .iter()
                .map(|&rounding| rounding == Rounding::Rtz)
                .all_equal_value()
                .ok(),
        }
    }

    pub fn unpreserved(&self) -> Option<Licences> {
        self.preserve
    }

    pub fn for_programs(&self) -> foldproof_fuzz::Scope {
        foldproof_fuzz::Scope {
            sizes: self.sizes(),
            controls: self.controls(),
            unpreserved: self.preserve,
        }
    }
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
    /// With json, one object goes to standard output
    #[arg(long, value_enum, default_value_t)]
    pub format: Format,
}

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
}

#[derive(Clone, Copy, Default, ValueEnum)]
pub enum Engine {
    /// Special values, abstraction and enumeration around z3
    #[default]
    Staged,
    /// Plain z3 on the direct encoding
    Z3,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Denormals {
    Keep,
    Flush,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Rounding {
    Rtne,
    Rtz,
}

fn size(text: &str) -> Result<u8, String> {
    text.trim()
        .parse()
        .ok()
        .filter(|&bits| Sizes::ALL.contains(bits))
        .ok_or(format!("a size is {}", Sizes::ALL))
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().filter(|seconds| (0.001..=1e9).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or("expected a number of seconds, from 0.001 to 1e9")
}

fn unpreserved(text: &str) -> Result<Licences, &'static str> {
    let mut words = text.split(',').map(str::trim).filter(|_| text != "none");
    words.try_fold(Licences::UNPRESERVED, |licences, word| match word {
        "signed-zero" => Ok(licences - Licences::NSZ),
        "inf" => Ok(licences - Licences::NINF),
        "nan" => Ok(licences - Licences::NNAN),
        _ => Err("expected `none`, or a list of `signed-zero`, `inf` and `nan`"),
    })
}
