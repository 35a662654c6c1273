//! Formulas as SMT-LIB, and z3's answers to them.

mod axioms;
mod direct;
mod reals;
mod solver;
mod workers;

pub use direct::direct;
pub use reals::over_reals;
pub use solver::Strategy;
pub use workers::{Isolation, serve, stack_bytes};

use crate::search::Answer;
use crate::verdict::Doubt;
use foldproof_ir::term::Term;
use rustc_hash::FxHashSet;
use solver::{Question, Reply};
use std::fmt::Write;
use std::sync::Mutex;
use std::time::Instant;

/// Declarations and one assertion. Names are numbered in order, so equal formulas give equal text.
pub struct Script<'g> {
    pub text: String,
    /// The variables to read from a model, named `v0`, `v1` and so on.
    variables: Vec<Term<'g>>,
    pub has_unknown_functions: bool,
}

/// The hashes of the scripts that z3 has found unsatisfiable.
#[derive(Default)]
pub struct Proofs(Mutex<FxHashSet<blake3::Hash>>);

impl Proofs {
    fn known(&self) -> std::sync::MutexGuard<'_, FxHashSet<blake3::Hash>> {
        self.0.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
    }
}

impl<'g> Script<'g> {
    pub fn solve(
        &self,
        strategy: Strategy,
        deadline: Instant,
        proofs: Option<&Proofs>,
    ) -> Answer<'g> {
        let hash = blake3::hash(self.text.as_bytes());
        if proofs.is_some_and(|proofs| proofs.known().contains(&hash)) {
            return Answer::Unsatisfiable;
        }
        let timeout = deadline.saturating_duration_since(Instant::now());
        if timeout.as_millis() == 0 {
            return Answer::Open(Doubt::OutOfTime);
        }
        let sizes = self.variables.iter().map(|variable| variable.bits()).collect();
        match workers::ask(&Question { text: (&self.text).into(), sizes, strategy, timeout }) {
            Reply::Unsatisfiable => {
                proofs.map(|proofs| proofs.known().insert(hash));
                Answer::Unsatisfiable
            }
            Reply::Model(values) => {
                Answer::Model(self.variables.iter().copied().zip(values).collect())
            }
            Reply::OutOfTime => Answer::Open(Doubt::OutOfTime),
            Reply::Failed(why) => Answer::Open(Doubt::Solver(why)),
        }
    }
}

/// Builds a script's text. Shared subterms are bound with `let`.
#[derive(Default)]
struct Writer {
    declarations: String,
    bindings: String,
    bound: usize,
    declared: FxHashSet<String>,
    /// Conjuncts that give declared helpers their meaning.
    constraints: String,
}

impl Writer {
    fn bind(&mut self, expression: impl std::fmt::Display) -> String {
        let name = format!("t{}", self.bound);
        self.bound += 1;
        writeln!(self.bindings, "(let (({name} {expression}))").expect("a string takes any text");
        name
    }

    /// Declares a function, or a constant if it has no operands, unless that is done already.
    fn declare(&mut self, name: String, operands: &str, result: &str) -> String {
        if self.declared.insert(name.clone()) {
            self.declarations += &format!("(declare-fun {name} ({operands}) {result})\n");
        }
        name
    }

    fn helper(&mut self, sort: &str) -> String {
        self.declare(format!("h{}", self.declared.len()), "", sort)
    }

    fn constrain(&mut self, condition: &str) {
        self.constraints += &format!("\n{condition}");
    }

    fn finish(self, root: &str) -> String {
        let Writer { declarations, bindings, constraints, .. } = self;
        format!(
            "{declarations}(assert\n{bindings}(and true {root}{constraints}){})\n",
            ")".repeat(self.bound)
        )
    }
}

/// An SMT-LIB symbol for a transcendental.
fn function_name(function: foldproof_ir::term::Transcendental) -> String {
    format!("f{function:?}").replace(['(', ')'], "")
}
