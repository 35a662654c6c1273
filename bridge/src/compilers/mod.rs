//! Real compilers. Each is another process, and none is needed for a build.

mod batches;
mod language;
mod llc;
mod optimizer;
mod tool;
mod vulkan;

pub use batches::compile;
pub use language::Language;
pub use vulkan::serve;

use crate::lift::{self, Lifted, Unsupported};
use foldproof_ir::bits::{Sizes, mask};
use foldproof_ir::case::Case;
use foldproof_ir::program::{Exit, Operand, Type};
use foldproof_ir::{Controls, Features, Function, Opcode, syntax};
use itertools::Itertools;
use std::time::Duration;

/// What a register or an output holds before the code runs.
const SENTINEL: u64 = 0x5ca1_ab1e_dead_beef;

/// A target that has been found, and can be run from several threads at once.
pub trait Compiler: Send + Sync {
    /// What was learnt about it when it was opened.
    fn profile(&self) -> &Profile;

    /// Cases go into one run only if this is the same for them.
    fn group(&self, case: &Case) -> String {
        case.chip.clone().unwrap_or_default()
    }

    /// One run, with an outcome for each case.
    fn run(&self, cases: &[&Case], timeout: Duration) -> Result<Vec<Outcome>, Failure>;

    /// The files' paths are `stem` with an extension. A text file starts with `note`.
    fn reproducer(&self, case: &Case, stem: &str, note: &str) -> Reproducer;
}

/// What the user asks for.
#[derive(Clone, Default, PartialEq, Debug)]
pub struct Request {
    /// A name that `--target` takes.
    pub target: String,
    /// A program or, for a Vulkan driver, its manifest.
    pub exe: Option<String>,
    /// What follows `--`. Each target gives them its own meaning.
    pub arguments: Vec<String>,
    /// For `command`.
    pub language: Language,
}

/// What a campaign has to know about a compiler.
pub struct Profile {
    /// With the program that was found, if it named none.
    pub request: Request,
    /// As the compiler reports it. Empty if that is not known.
    pub version: String,
    /// `None` for all of our own language.
    pub dialect: Option<Dialect>,
    /// How many programs are best compiled at once.
    pub batch: usize,
    /// Whether it gives programs back, and not just results.
    pub translates: bool,
}

/// The programs that a compiler can be given. They have no vectors, modifiers or variables.
#[derive(Clone, Debug)]
pub struct Dialect {
    /// Whether an opcode can be used at a size.
    pub is_written: fn(Opcode, u8) -> bool,
    /// Those that a value may have.
    pub sizes: Sizes,
    /// Whether a program may have more than one block.
    pub has_branches: bool,
    /// Whether a jump may go backward.
    pub has_loops: bool,
    /// How many words the parameters may fill, and likewise the results.
    pub max_words: usize,
    /// The plainest first. One that is listed twice is tried twice as often.
    pub settings: Vec<Setting>,
}

/// One way in which a compiler can be asked to treat a program.
#[derive(Clone, Default, PartialEq, Debug)]
pub struct Setting {
    /// The denormal and rounding modes.
    pub controls: Controls,
    /// What else the program declares, such as the second version of float controls.
    pub features: Features,
    /// `llc`'s processor or RADV's family, for a target that has several.
    pub chip: Option<String>,
}

/// It fails with what could not be written or read.
pub type Outcome = Result<Translation, Unsupported>;

/// What a compiler made of one case, and what that has to refine.
pub struct Translation {
    /// The program as the compiler's language means it.
    pub source: Function,
    /// What has to refine `source`.
    pub product: Product,
    /// For each scalar of the source's parameters, which of the case's it is.
    origins: Vec<Option<usize>>,
}

/// What can be seen of a compiled program.
pub enum Product {
    /// The compiler's output, read back with the source's signature.
    Program(Function),
    /// For each of the case's inputs, what the compiled program gave.
    Results(Vec<Vec<u64>>),
}

/// Why a whole run gave no outcomes.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Failure {
    /// How it ended, and then what it said.
    #[error("{0}")]
    Crashed(String),
    /// It was killed at its timeout.
    #[error("it did not finish in time")]
    TimedOut,
    /// No fault of the compiler's.
    #[error("{0}")]
    NotRun(String),
}

/// What shows a finding without foldproof.
#[derive(Default)]
pub struct Reproducer {
    /// The path and the contents of each.
    pub files: Vec<(String, Vec<u8>)>,
    /// The words of each.
    pub commands: Vec<Vec<String>>,
}

type Opener = fn(Request) -> Result<Box<dyn Compiler>, String>;

/// Each target's name, the program that it looks for on the search path, and how to open it.
const TARGETS: &[(&str, Option<&str>, Opener)] = &[
    ("llvm-opt", Some("opt"), optimizer::llvm),
    ("llc", Some("llc"), llc::open),
    ("spirv-opt", Some("spirv-opt"), optimizer::spirv),
    ("vulkan", None, vulkan::driver),
    ("aco", None, vulkan::aco),
    ("command", None, optimizer::command),
];

/// What a [`Request`] may name.
pub fn target_names() -> Vec<&'static str> {
    TARGETS.iter().map(|target| target.0).collect()
}

impl Request {
    /// Whether it names no program, or one from the search path such as `llc-22`.
    pub fn has_usual_program(&self) -> bool {
        self.exe.as_ref().is_none_or(|exe| {
            let stem = exe.trim_end_matches(|c: char| c.is_ascii_digit()).trim_end_matches('-');
            TARGETS.iter().any(|&(name, usual, _)| name == self.target && usual == Some(stem))
        })
    }
}

/// Finds a compiler and tries it out. It fails with a message for the user.
pub fn open(request: Request) -> Result<Box<dyn Compiler>, String> {
    let Some((name, _, open)) = TARGETS.iter().find(|target| target.0 == request.target) else {
        return Err(syntax::unknown("target", &request.target, &target_names()));
    };
    let compiler = open(request)?;
    let plainest = compiler.profile().dialect.as_ref().and_then(|dialect| dialect.settings.first());
    probe(&*compiler, &plainest.cloned().unwrap_or_default())
        .map_err(|why| format!("{name} fails on a trivial program: {why}"))?;
    Ok(compiler)
}

fn probe(compiler: &dyn Compiler, setting: &Setting) -> Result<(), String> {
    let mut function = Function::new("main", Default::default());
    let value = function.declare_as(Type::scalar(32), Some(foldproof_ir::Base::Float));
    function.parameters.push(value);
    function.blocks[0].exit = Exit::Return(vec![Operand::Value(value)]);
    let case = setting.applied_to(&Case { inputs: vec![vec![0]], ..function.into() });
    let outcomes =
        compiler.run(&[&case], tool::STARTING_TIME).map_err(|failure| failure.to_string())?;
    outcomes
        .into_iter()
        .try_for_each(|outcome| outcome.map(drop))
        .map_err(|what| format!("foldproof cannot read {what}"))
}

impl Setting {
    /// A copy of the case with this mode and chip in place of its own.
    pub fn applied_to(&self, case: &Case) -> Case {
        let mut case = Case { chip: self.chip.clone(), ..case.clone() };
        (case.function.mode.controls, case.function.features) = (self.controls, self.features);
        case
    }

    fn is_mode_of(&self, function: &Function) -> bool {
        (self.controls, self.features) == (function.mode.controls, function.features)
    }

    /// Each of some settings on each of some chips.
    fn on_chips(settings: &[Setting], chips: &[String]) -> Vec<Setting> {
        settings
            .iter()
            .cartesian_product(chips)
            .map(|(setting, chip)| Setting { chip: Some(chip.clone()), ..setting.clone() })
            .collect()
    }
}

impl Translation {
    /// `keys` says what each of the case's parameters has become.
    fn between(source: Lifted, target: Lifted, keys: &[String]) -> Outcome {
        let [source, target] = lift::align(source, target)?;
        Ok(Translation::of(source, Product::Program(target.function), keys))
    }

    fn of(source: Lifted, product: Product, keys: &[String]) -> Translation {
        let origins =
            source.inputs.iter().map(|key| keys.iter().position(|own| own == key)).collect();
        Translation { source: source.function, product, origins }
    }

    /// One scalar of the source's input, given the case's.
    pub fn scalar(&self, input: &[u64], index: usize, bits: u8) -> u64 {
        self.origins[index].map_or(SENTINEL & mask(bits), |origin| input[origin])
    }

    /// The case's input, of this length, for one of the source's.
    pub fn original(&self, input: &[u64], length: usize) -> Vec<u64> {
        (0..length)
            .map(|own| {
                self.origins
                    .iter()
                    .position(|&origin| origin == Some(own))
                    .map_or(0, |index| input[index])
            })
            .collect()
    }
}
