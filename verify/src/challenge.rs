//! Whether something fails on some input for all of the source's choices.
//!
//! Under `nsz` the source may pick the signs of zeros, so an input is a counterexample only if it
//! fails for all of the source's choices. We start from the strict choice alone. Whenever an input
//! fails for the choices so far but another would rescue it, that choice joins them.

use crate::answer::Answer;
use crate::functions::Functions;
use crate::model::Model;
use crate::search::{Search, shrink};
use crate::verdict::Doubt;
use foldproof_ir::term::Term;
use rustc_hash::FxHashSet;

pub enum Outcome<Found> {
    Holds,
    Fails(Found),
    Open(Doubt),
}

pub struct Challenge<'g> {
    /// For any one choice of the source's.
    fails: Term<'g>,
    choices: FxHashSet<Term<'g>>,
    pub functions: Functions<'g>,
    /// Fails for each of the source's choices so far. Unsatisfiable means that nothing fails.
    pub violation: Term<'g>,
    /// Whether the strict choice is the only one so far.
    pub is_strict: bool,
}

impl<'g> Challenge<'g> {
    /// The source's `choices` are variables of `fails`, which are zero for its strict result.
    pub fn new(fails: Term<'g>, choices: &[Term<'g>]) -> Self {
        let mut challenge = Challenge {
            fails,
            choices: choices.iter().copied().collect(),
            functions: Functions::default(),
            violation: fails.graph().boolean(true),
            is_strict: true,
        };
        challenge.add_choice(&Model::default());
        challenge
    }

    fn add_choice(&mut self, chosen: &Model<'g>) {
        let fails = self
            .fails
            .substitute(|term| self.choices.contains(&term).then(|| chosen.constant(term)));
        self.violation = self.violation & self.functions.free_nan_bits(&[fails])[0];
    }

    pub fn settle(&mut self, search: &mut Search) -> Outcome<Model<'g>> {
        loop {
            let model = match search.satisfy(self.violation) {
                Answer::Unsatisfiable => return Outcome::Holds,
                Answer::Open(doubt) => return Outcome::Open(doubt),
                Answer::Model(model) => shrink(self.violation, model),
            };
            match self.rescue(&model, search) {
                Answer::Unsatisfiable => return Outcome::Fails(model),
                Answer::Open(doubt) => return Outcome::Open(doubt),
                Answer::Model(chosen) => self.add_choice(&chosen),
            }
            self.is_strict = false;
            if search.time_left().is_zero() {
                return Outcome::Open(Doubt::OutOfTime);
            }
        }
    }

    /// Choices of the source's under which an input does not fail. The transcendentals are left
    /// open too, so a refutation cannot rest on their values.
    pub fn rescue(&mut self, input: &Model<'g>, search: &mut Search) -> Answer<'g> {
        let fails = self.functions.free_nan_bits(&[self.fails])[0];
        let is_fixed = |term: Term| term.is_variable() && !self.choices.contains(&term);
        search.confirm(!fails.substitute(|term| is_fixed(term).then(|| input.constant(term))))
    }
}
