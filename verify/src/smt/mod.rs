//! Formulas as SMT-LIB, and z3's answers to them.

mod axioms;
mod direct;
mod reals;
mod solver;
mod workers;
mod writer;

pub use direct::direct;
pub use reals::over_reals;
pub use solver::Strategy;
pub use workers::{Isolation, lost_answers, serve, stack_bytes};

use crate::answer::Answer;
use crate::verdict::Doubt;
use foldproof_ir::term::Term;
use rustc_hash::FxHashSet;
use solver::{Question, Reply};
use std::sync::{Mutex, MutexGuard, PoisonError};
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
    fn known(&self) -> MutexGuard<'_, FxHashSet<blake3::Hash>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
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
                if let Some(proofs) = proofs {
                    proofs.known().insert(hash);
                }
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
