//! Rules marked `~`. Such a rule must hold over the reals, or else bit for bit with every licence
//! granted. Only a finite input on which nothing rounds can refute it.

use super::{Attempt, Task};
use crate::answer::Answer;
use crate::obligation::{Standard, differs_as_numbers};
use crate::search::Effort;
use crate::smt::{self, Strategy};
use crate::verdict::{Doubt, Verdict};
use foldproof_ir::rule::{OverReals, Reading};
use foldproof_ir::term::Graph;
use foldproof_ir::{Licences, Rule};
use itertools::Itertools;
use std::time::Instant;

impl Attempt<'_> {
    pub(super) fn inexact(&mut self, tasks: &[Task]) -> Verdict {
        let over_reals = Reading { over_reals: OverReals::Both, ..Reading::default() };
        let open =
            tasks.iter().filter_map(|task| Some((task, self.doubt_over_reals(task, over_reals)?)));
        let open = open.collect_vec();
        if open.is_empty() {
            return Verdict::ProvedReal;
        }
        let licensed = match self.licensed_reading(tasks) {
            Ok(reading) => reading,
            Err(verdict) => return verdict,
        };
        let bit_for_bit = self.check(tasks, licensed, Standard::Refinement, Effort::Full);
        let granted = match bit_for_bit {
            Verdict::Proved => return Verdict::Proved,
            Verdict::Refuted(_) => Licences::empty(),
            // It may still hold bit for bit, so the input has to rule that out too.
            _ => licensed.granted,
        };
        let fails_over_reals = open.iter().any(|(_, doubt)| *doubt == Doubt::NoExactWitness);
        let effort = if fails_over_reals { Effort::Full } else { Effort::Tests };
        // The target is judged by what it really computes, which may be right despite a division by
        // zero.
        let reading = Reading { over_reals: OverReals::Source, granted, ..over_reals };
        match (self.check(tasks, reading, Standard::ExactArithmetic, effort), bit_for_bit) {
            (refuted @ Verdict::Refuted(_), _) => refuted,
            (_, failed @ Verdict::Unknown { doubt: Doubt::Solver(_), .. }) => failed,
            _ => self.unknown(open).expect("some size is open"),
        }
    }

    /// Grants every licence, unless the rule is about NaN or infinity and would then say nothing.
    /// It fails with the verdict if the rule was not shown to apply.
    fn licensed_reading(&self, tasks: &[Task]) -> Result<Reading, Verdict> {
        for granted in [Licences::all(), Licences::NSZ] {
            let reading = Reading { granted, ..Reading::default() };
            if self.applies(tasks, reading)? {
                return Ok(reading);
            }
        }
        Err(Verdict::Vacuous)
    }

    /// Whether the rule would be proved if it had a `~`; `None` if time ran out.
    pub(super) fn holds_over_reals(&mut self, rule: &Rule) -> Option<bool> {
        let reading = Reading { over_reals: OverReals::Both, ..Reading::default() };
        let is_float = rule.operations().any(|part| part.opcode.is_float());
        if !is_float || rule.is_inexact() {
            return Some(false);
        }
        match self.tasks(rule).iter().find_map(|task| self.doubt_over_reals(task, reading)) {
            Some(Doubt::OutOfTime | Doubt::Solver(_)) => None,
            doubt => Some(doubt.is_none()),
        }
    }

    fn doubt_over_reals(&mut self, task: &Task, reading: Reading) -> Option<Doubt> {
        let (deadline, proofs) =
            (Instant::now() + self.prover.options.timeout, Some(&*self.prover.proofs));
        // Modes mean nothing over the reals, except that a guard may test them.
        let modes =
            if task.instance.rule.guards.is_empty() { &task.modes[..1] } else { &task.modes };
        modes.iter().find_map(|&controls| {
            let graph = Graph::default();
            let encoding = task.instance.encode(&graph, Reading { controls, ..reading });
            let (applies, script) = match (
                smt::over_reals(encoding.applies()),
                smt::over_reals(differs_as_numbers(&encoding)),
            ) {
                (Ok(applies), Ok(script)) => (applies, script),
                (Err(lacking), _) | (_, Err(lacking)) => {
                    return Some(Doubt::NoRealMeaning(lacking));
                }
            };
            // A rule that applies to nothing would pass the next test, so that must be ruled out.
            if encoding.applies().value().is_none() {
                match applies.solve(Strategy::Default, deadline, proofs) {
                    Answer::Model(_) => {}
                    Answer::Open(doubt) => return Some(doubt),
                    Answer::Unsatisfiable => {
                        let lacking = "an input to which the rule applies";
                        return Some(Doubt::NoRealMeaning(lacking.into()));
                    }
                }
            }
            self.record("real", &task.instance, controls, || script.text.clone());
            match script.solve(Strategy::Default, deadline, proofs) {
                Answer::Unsatisfiable => None,
                Answer::Model(_) if script.has_unknown_functions => Some(Doubt::Transcendental),
                Answer::Model(_) => Some(Doubt::NoExactWitness),
                Answer::Open(doubt) => Some(doubt),
            }
        })
    }
}
