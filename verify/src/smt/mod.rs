//! Formulas as SMT-LIB, and z3's answers to them.

mod axioms;
mod direct;
mod reals;

pub use direct::direct;
pub use reals::over_reals;

use crate::search::{Answer, Model};
use crate::verdict::Doubt;
use foldproof_ir::term::Term;
use rustc_hash::FxHashSet;
use std::fmt::Write;
use std::sync::Mutex;
use std::time::Instant;
use z3::ast::{BV, Bool};
use z3::{Params, SatResult, Solver, Tactic};

/// Declarations and one assertion. Names are numbered in order, so equal formulas give equal text.
pub struct Script<'g> {
    pub text: String,
    /// The variables to read from a model, named `v0`, `v1` and so on.
    variables: Vec<Term<'g>>,
    pub has_unknown_functions: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Strategy {
    /// Whatever z3 picks.
    Default,
    /// Straight to the SAT solver, which skips much of z3's set-up.
    BitBlast,
}

/// The scripts that z3 has found unsatisfiable.
#[derive(Default)]
pub struct Proofs(Mutex<FxHashSet<String>>);

impl Proofs {
    fn known(&self) -> std::sync::MutexGuard<'_, FxHashSet<String>> {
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
        if proofs.is_some_and(|proofs| proofs.known().contains(&self.text)) {
            return Answer::Unsatisfiable;
        }
        let milliseconds = deadline.saturating_duration_since(Instant::now()).as_millis();
        if milliseconds == 0 {
            return Answer::Open(Doubt::OutOfTime);
        }
        let solver = match strategy {
            Strategy::Default => Solver::new(),
            Strategy::BitBlast => {
                let steps = "simplify fpa2bv simplify propagate-values ackermannize_bv \
                    max-bv-sharing bit-blast aig sat";
                let steps = steps.split(' ').map(Tactic::new);
                steps.reduce(|chain, step| chain.and_then(&step)).expect("there are steps").solver()
            }
        };
        let mut parameters = Params::new();
        parameters.set_u32("timeout", milliseconds.try_into().unwrap_or(u32::MAX));
        solver.set_params(&parameters);
        solver.from_string(self.text.as_str());
        if solver.get_assertions().is_empty() {
            return Answer::Open(Doubt::Solver("it could not read the query".into()));
        }
        match solver.check() {
            SatResult::Unsat => {
                proofs.map(|proofs| proofs.known().insert(self.text.clone()));
                Answer::Unsatisfiable
            }
            SatResult::Sat => match solver.get_model().and_then(|model| self.read(&model)) {
                Some(model) => Answer::Model(model),
                None => Answer::Open(Doubt::Solver("it gave no model".into())),
            },
            SatResult::Unknown => Answer::Open(match solver.get_reason_unknown() {
                Some(reason) if !reason.contains("timeout") && !reason.contains("cancel") => {
                    Doubt::Solver(reason)
                }
                _ => Doubt::OutOfTime,
            }),
        }
    }

    fn read(&self, model: &z3::Model) -> Option<Model<'g>> {
        let values = self.variables.iter().enumerate().map(|(index, &variable)| {
            let name = format!("v{index}");
            let value = match variable.bits() {
                1 => model.eval(&Bool::new_const(name), true)?.as_bool()?.into(),
                bits => model.eval(&BV::new_const(name, bits.into()), true)?.as_u64()?,
            };
            Some((variable, value))
        });
        values.collect()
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
