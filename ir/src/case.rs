//! A function together with what it takes to run it again: the unit of a `.ssa` file.

use crate::complaint::Span;
use crate::spelling::quoted;
use crate::{Function, Rule, bits};
use itertools::Itertools;
use std::collections::BTreeMap;
use std::fmt;

/// The version of the `.ssa` format that this release writes, and the newest that it reads.
pub const FORMAT: u32 = 1;

/// A function with its inputs and what it tests. It prints as a `.ssa` file.
#[derive(Clone, Debug)]
pub struct Case {
    /// The program before any pass or compiler has changed it.
    pub function: Function,
    /// Each is laid out as [`Function::input_layout`] says.
    pub inputs: Vec<Vec<u64>>,
    /// The pass that the case tests.
    pub pass: Option<String>,
    /// The real compiler that it tests instead.
    pub target: Option<String>,
    /// The chip that this compiles for.
    pub chip: Option<String>,
    /// That compiler's program, which may be empty for the usual one, and then its arguments.
    pub compiler: Vec<String>,
    /// The extension of the files that it takes, if its target leaves that open.
    pub language: Option<String>,
    /// A guard of that pass which is switched off.
    pub dropped_guard: Option<String>,
    /// The rules for that pass, if not its built-in ones.
    pub rules: Vec<Rule>,
    /// Whether it takes the prover to show the fault.
    pub needs_proof: bool,
    /// Where the case came from, for the reader.
    pub origin: Option<String>,
    /// If it was read from text, where its `pass`, `drop-guard`, `target` and `language` are named there.
    pub spans: BTreeMap<&'static str, Span>,
}

impl From<Function> for Case {
    fn from(function: Function) -> Case {
        Case {
            function,
            inputs: Vec::new(),
            pass: None,
            target: None,
            chip: None,
            compiler: Vec::new(),
            language: None,
            dropped_guard: None,
            rules: Vec::new(),
            needs_proof: false,
            origin: None,
            spans: BTreeMap::new(),
        }
    }
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "format {FORMAT}\n{}", self.function)?;
        for input in &self.inputs {
            let values = input.iter().zip(self.function.input_layout());
            let values = values.map(|(&value, (_, size))| bits::hex(value, size)).join(", ");
            writeln!(f, "{}", format!("input {values}").trim_end())?;
        }
        if let Some(pass) = &self.pass {
            writeln!(f, "pass {pass}")?;
        }
        self.target.iter().try_for_each(|target| writeln!(f, "target {target}"))?;
        self.chip.iter().try_for_each(|chip| writeln!(f, "chip {chip}"))?;
        self.language.iter().try_for_each(|language| writeln!(f, "language {language}"))?;
        if !self.compiler.is_empty() {
            writeln!(f, "compiler {}", self.compiler.iter().map(|word| quoted(word)).format(" "))?;
        }
        self.dropped_guard.iter().try_for_each(|guard| writeln!(f, "drop-guard {guard}"))?;
        self.rules.iter().try_for_each(|rule| writeln!(f, "rule {rule:#}"))?;
        if self.needs_proof {
            writeln!(f, "validate")?;
        }
        self.origin.iter().try_for_each(|origin| writeln!(f, "origin {}", quoted(origin)))
    }
}
