//! Finds a model of a 1-bit term, or proves that there is none, by the cheapest means that works.

mod enumerate;
mod model;
mod sample;
mod simplify;
mod unpack;

pub use model::Model;
pub use sample::shrink;

use crate::functions::Functions;
use crate::smt::{self, Proofs, Reply, Strategy};
use crate::verdict::Doubt;
use enumerate::Enumeration;
use foldproof_ir::term::{self, Prim, Term};
use simplify::simplify;
use std::time::{Duration, Instant};

pub enum Answer<'g> {
    /// Whatever the transcendentals are.
    Unsatisfiable,
    /// The interpreter has confirmed it, on the formula as given.
    Model(Model<'g>),
    Open(Doubt),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Effort {
    /// Only what needs no solver and takes no time.
    Tests,
    Full,
    /// z3 alone, on the direct encoding.
    Direct,
}

/// Enumeration that takes less than this beats even the easiest query.
const QUICK_ENUMERATION: Duration = Duration::from_millis(1);
/// The most 1-bit variables to split on.
const MAX_BOOLEAN_SPLITS: usize = 5;

pub struct Search<'p> {
    effort: Effort,
    deadline: Instant,
    proofs: &'p Proofs,
    pub inputs_tried: u64,
}

impl<'p> Search<'p> {
    pub fn new(effort: Effort, budget: Duration, proofs: &'p Proofs) -> Self {
        Search { effort, deadline: Instant::now() + budget, proofs, inputs_tried: 0 }
    }

    pub fn time_left(&self) -> Duration {
        self.deadline.saturating_duration_since(Instant::now())
    }

    /// The formula must be free of [`Prim::NanBits`].
    pub fn satisfy<'g>(&mut self, formula: Term<'g>) -> Answer<'g> {
        self.satisfy_with(self.effort, formula)
    }

    /// Answers a side question, for which the effort asked for does not matter.
    pub fn confirm<'g>(&mut self, formula: Term<'g>) -> Answer<'g> {
        self.satisfy_with(Effort::Full, formula)
    }

    fn satisfy_with<'g>(&mut self, effort: Effort, formula: Term<'g>) -> Answer<'g> {
        let answer = match effort {
            Effort::Direct => ask(formula, formula, Strategy::Default, self.deadline, None),
            _ => self.staged(effort, simplify(formula)),
        };
        match answer {
            Answer::Model(model) if !model.satisfies(formula) => unreproduced(formula),
            answer => answer,
        }
    }

    fn staged<'g>(&mut self, effort: Effort, formula: Term<'g>) -> Answer<'g> {
        if formula.is(0) {
            return Answer::Unsatisfiable;
        }
        if let Some(model) = sample::test(formula, &mut self.inputs_tried) {
            return Answer::Model(model);
        }
        let enumeration = Enumeration::of(formula);
        if let Some(quick) = enumeration.as_ref().filter(|plan| plan.estimate() < QUICK_ENUMERATION)
        {
            return quick.run(
                self.deadline.max(Instant::now() + 100 * QUICK_ENUMERATION),
                &mut self.inputs_tried,
            );
        }
        if effort == Effort::Tests {
            return Answer::Open(Doubt::OutOfTime);
        }
        let cases = split_booleans(formula);
        if cases.is(0) {
            return Answer::Unsatisfiable;
        }
        let t0 = Instant::now();
        let unpacked = simplify(unpack::unpack(cases));
        let abstracted = Functions::default().replace(&[unpacked], |term| {
            term.prim().reads_floats() || matches!(term.prim(), Prim::Float(..))
        })[0];
        let answer = ask(abstracted, formula, Strategy::BitBlast, self.deadline, Some(self.proofs));
        if std::env::var_os("DBG").is_some() {
            eprintln!("abstract {:?} {}", t0.elapsed(), matches!(answer, Answer::Open(_)));
        }
        if !matches!(answer, Answer::Open(_)) || abstracted == unpacked {
            return answer;
        }
        ask(cases, formula, Strategy::Default, self.deadline, Some(self.proofs))
    }
}

/// Asks z3 about `query`, which has a model if `formula` has one.
fn ask<'g>(
    query: Term<'g>,
    formula: Term<'g>,
    strategy: Strategy,
    deadline: Instant,
    proofs: Option<&Proofs>,
) -> Answer<'g> {
    if query.is(0) {
        return Answer::Unsatisfiable;
    }
    match smt::direct(query).solve(strategy, deadline, proofs) {
        Reply::Unsatisfiable => Answer::Unsatisfiable,
        Reply::Model(model) if model.satisfies(formula) => Answer::Model(model),
        Reply::Model(_) => unreproduced(formula),
        Reply::Open(doubt) => Answer::Open(doubt),
    }
}

fn has_transcendentals(formula: Term) -> bool {
    term::reachable(&[formula]).iter().any(|term| term.prim().is_transcendental())
}

fn unreproduced<'g>(formula: Term) -> Answer<'g> {
    Answer::Open(match has_transcendentals(formula) {
        true => Doubt::Transcendental,
        false => Doubt::Solver("the interpreter does not reproduce its model".into()),
    })
}

/// An equal formula, in which each case of the 1-bit variables is simplified on its own.
fn split_booleans(formula: Term) -> Term {
    let booleans = formula.variables().into_iter().filter(|variable| variable.bits() == 1);
    booleans.take(MAX_BOOLEAN_SPLITS).fold(formula, |formula, variable| {
        let case = |value| {
            simplify(formula.substitute(|term| (term == variable).then(|| term.like(value))))
        };
        variable & case(1) | !variable & case(0)
    })
}
