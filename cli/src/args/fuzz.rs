//! The arguments of `fuzz`, `replay` and `reduce`.

use super::{Jobs, Limits, Output, Scope, Size, seconds};
use clap::{ArgGroup, Args};
use foldproof_bridge::compilers::{Language, target_names};
use foldproof_fuzz::Shard;
use std::path::PathBuf;
use std::time::Duration;

#[derive(Args)]
#[command(group(ArgGroup::new("tested").required(true).args(["pass", "target"])))]
#[command(mut_arg("pass", |pass| pass.required(false)))]
#[command(mut_arg("timeout", |timeout| timeout.help("The time limit for proving one program, or for compiling a small one")))]
#[command(mut_group("Compiler", |group| group.conflicts_with("Subject")), mut_group("Subject", |group| group.requires("pass")))]
pub struct Fuzz {
    #[command(flatten)]
    pub subject: Option<Subject>,
    #[command(flatten)]
    pub compiler: Compiler,
    /// The same seed and count give the same findings, whatever --jobs is
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
    /// How many programs to try; default: 100000, or no limit with --time
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    pub programs: Option<u64>,
    #[command(flatten)]
    pub size: Size,
    /// Try only part I, from 1, of N; --programs counts all the parts together
    #[arg(long, value_name = "I/N", default_value_t = Shard::WHOLE)]
    pub shard: Shard,
    /// Stop after this long
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub time: Option<Duration>,
    /// Also prove each run of the pass or compiler, which finds faults that few inputs show
    #[arg(long)]
    pub validate: bool,
    #[command(flatten)]
    pub limits: Limits,
    /// Where to save the reduced cases; default: findings
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// An earlier JSON result: only a fault that it lacks fails this run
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
    #[arg(required_unless_present = "arguments", value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    #[command(flatten)]
    pub retarget: Retarget,
    #[command(flatten)]
    pub output: Output,
}

impl Replay {
    /// With no path before it, `--` only ends the options, as is usual.
    pub fn with_paths(mut self) -> Replay {
        if self.paths.is_empty() {
            self.paths.extend(self.retarget.compiler.arguments.drain(..).map(PathBuf::from));
        }
        self
    }
}

#[derive(Args)]
pub struct Reduce {
    /// A case, or a cargo-fuzz artifact
    pub path: PathBuf,
    /// In place of a pass, a command that is given ARGS and a candidate's path, and exits with 0 if
    /// that is interesting
    #[arg(long, value_name = "CMD")]
    pub test: Option<PathBuf>,
    /// For one run of --test; a candidate that takes longer is not interesting
    #[arg(long, value_name = "SECONDS", value_parser = seconds, default_value = "10", requires = "test")]
    pub timeout: Duration,
    #[command(flatten)]
    pub retarget: Retarget,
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

impl Subject {
    /// The options, as they were given.
    pub fn words(&self) -> impl Iterator<Item = String> {
        let guard = self.drop_guard.iter().map(|guard| format!("--drop-guard={guard}"));
        let rules = self.rules.iter().map(|rules| format!("--rules={}", rules.display()));
        [format!("--pass={}", self.pass)].into_iter().chain(guard).chain(rules)
    }
}

#[derive(Args, Default)]
pub struct Compiler {
    #[arg(long, value_name = "NAME", help = format!("A real compiler: {}", target_names().join(", ")))]
    pub target: Option<String>,
    /// The compiler's program or, for vulkan and aco, the driver's .json manifest
    #[arg(long, value_name = "PATH")]
    pub exe: Option<String>,
    /// What --target command reads and writes; default: ssa
    #[arg(long, value_name = "ssa|ll|spv", value_parser = |text: &str| Language::named(text).ok_or("expected ssa, ll or spv"))]
    pub language: Option<Language>,
    /// Arguments for the program that is run; for vulkan a part of the device's name, and for aco the chip families
    #[arg(last = true, value_name = "ARGS")]
    pub arguments: Vec<String>,
}

#[derive(Args, Default)]
pub struct Retarget {
    /// The pass to test, in place of the one that the case names
    #[arg(long, value_name = "NAME", conflicts_with = "target")]
    pub pass: Option<String>,
    /// Rules for the algebraic pass, in place of those in the case
    #[arg(long, value_name = "FILE")]
    pub rules: Option<PathBuf>,
    #[command(flatten)]
    pub compiler: Compiler,
}

impl Retarget {
    /// The options, as they were given.
    pub fn words(&self) -> Vec<String> {
        let Compiler { target, exe, language, arguments } = &self.compiler;
        let (rules, language) = (
            self.rules.as_ref().map(|path| path.display().to_string()),
            language.map(|it| it.extension().into()),
        );
        let options = [
            ("pass", &self.pass),
            ("rules", &rules),
            ("target", target),
            ("exe", exe),
            ("language", &language),
        ];
        let options = options
            .into_iter()
            .filter_map(|(flag, value)| Some(format!("--{flag}={}", value.as_ref()?)));
        options.chain(arguments.first().map(|_| "--".into())).chain(arguments.clone()).collect()
    }
}
