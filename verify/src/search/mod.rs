//! Finds a model of a 1-bit term, or proves that there is none, by the cheapest means that works.

mod adder;
mod enumerate;
mod polynomial;
mod sample;
mod simplify;
mod split;
#[cfg(test)]
mod tests;
mod unpack;

pub use sample::shrink;

use crate::answer::Answer;
use crate::functions::Functions;
use crate::smt::{self, Proofs, Strategy};
use crate::verdict::Doubt;
use enumerate::Enumeration;
use foldproof_ir::term::{self, Term};
use simplify::simplify;
use split::Confined;
use std::time::{Duration, Instant};
use unpack::{Sums, unpack};

#[derive(Clone, Copy, PartialEq)]
pub enum Effort {
    /// Only what needs no solver and takes no time.
    Tests,
    Full,
    /// z3 alone, on the direct encoding.
    Direct,
}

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

    /// The formula must be free of [`term::Prim::NanBits`]. The interpreter confirms any model, on the
    /// formula as given.
    pub fn satisfy<'g>(&mut self, formula: Term<'g>) -> Answer<'g> {
        self.satisfy_with(self.effort, formula)
    }

    /// Answers a side question, for which the effort asked for does not matter.
    pub fn confirm<'g>(&mut self, formula: Term<'g>) -> Answer<'g> {
        self.satisfy_with(Effort::Full, formula)
    }

    fn satisfy_with<'g>(&mut self, effort: Effort, formula: Term<'g>) -> Answer<'g> {
        let answer = match effort {
            Effort::Direct => smt::direct(formula).solve(Strategy::Default, self.deadline, None),
            _ => self.staged(effort, simplify(formula)),
        };
        match answer {
            Answer::Model(model) if !model.satisfies(formula) => {
                Answer::Open(match has_transcendentals(formula) {
                    true => Doubt::Transcendental,
                    false => Doubt::Solver("the interpreter does not reproduce its model".into()),
                })
            }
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
        if let Some(answer) = self.enumerate_if_quick(formula) {
            return answer;
        }
        if effort == Effort::Tests {
            return Answer::Open(Doubt::OutOfTime);
        }
        if !split::is_hard(formula) {
            return self.solve(formula);
        }
        if let Some(confined) = Confined::find(formula)
            && let Answer::Unsatisfiable = self.ask(confined.escapes, self.time_left() / 4)
        {
            return self.solve_each(confined.cases(formula));
        }
        self.solve_each(split::on_conditions(formula))
    }

    fn enumerate_if_quick<'g>(&mut self, formula: Term<'g>) -> Option<Answer<'g>> {
        Some(
            Enumeration::of(formula)
                .filter(Enumeration::is_quick)?
                .run(None, &mut self.inputs_tried),
        )
    }

    /// The formula that the cases cover has a model if any of them has.
    fn solve_each<'g>(&mut self, cases: impl IntoIterator<Item = Term<'g>>) -> Answer<'g> {
        let mut overall = Answer::Unsatisfiable;
        for case in cases {
            match self.enumerate_if_quick(case).unwrap_or_else(|| self.solve(case)) {
                Answer::Unsatisfiable => {}
                open @ Answer::Open(Doubt::Transcendental) => overall = open,
                answer => return answer,
            }
        }
        overall
    }

    /// Asks z3 about ever more exact forms of the formula, and enumerates if that is quicker.
    fn solve<'g>(&mut self, formula: Term<'g>) -> Answer<'g> {
        let timed = Enumeration::of(formula).map(|plan| (plan.measure(), plan));
        let (duration, enumeration) =
            timed.filter(|(duration, _)| *duration < self.time_left() * 3 / 4).unzip();
        // z3 gets a share of the time that enumeration would take, since it is often far quicker.
        let patience =
            duration.map_or(self.time_left(), |duration| (duration / 4).min(self.time_left() / 6));

        let mut previous = None;
        let answer = 'asked: {
            for sums in [Sums::LeftOver, Sums::SpelledOut] {
                let unpacked = simplify(unpack(formula, sums));
                if previous.replace(unpacked) == Some(unpacked) {
                    continue;
                }
                let abstracted = Functions::default().replace(&[unpacked], split::is_heavy)[0];
                if abstracted == unpacked {
                    break 'asked self.ask(unpacked, patience);
                }
                match self.ask(abstracted, patience / 3) {
                    Answer::Unsatisfiable => return Answer::Unsatisfiable,
                    Answer::Model(model) if model.satisfies(formula) => {
                        return Answer::Model(model);
                    }
                    open @ Answer::Open(_) if has_transcendentals(formula) => return open,
                    _ if has_transcendentals(formula) => {
                        return Answer::Open(Doubt::Transcendental);
                    }
                    _ => {}
                }
            }
            self.ask(formula, patience)
        };
        match (answer, enumeration) {
            (Answer::Open(_), Some(enumeration)) => {
                enumeration.run(Some(self.deadline), &mut self.inputs_tried)
            }
            (answer, _) => answer,
        }
    }

    fn ask<'g>(&self, formula: Term<'g>, patience: Duration) -> Answer<'g> {
        if formula.is(0) {
            return Answer::Unsatisfiable;
        }
        smt::direct(formula).solve(
            Strategy::BitBlast,
            self.deadline.min(Instant::now() + patience),
            Some(self.proofs),
        )
    }
}

pub fn has_transcendentals(formula: Term) -> bool {
    term::reachable(&[formula]).iter().any(|term| term.prim().is_transcendental())
}
