//! Tells one pass's faults apart, and reduces a case without slipping from one to another.
//!
//! A fault is named after its cause, which experiments on the failing program find: the dropped
//! guard, if putting it back cures the program; or else the rewrite after which the program first
//! goes wrong. That takes a few runs of the pass, and no reduction.

use crate::oracle::{Checker, Fault, Rigour, Symptom};
use crate::reduce::reduce_until;
use crate::subject::Subject;
use crate::watchdog::{PATIENCE, Watched};
use foldproof_ir::Rule;
use foldproof_ir::case::Case;
use foldproof_opt::{Applied, Trail};
use itertools::Itertools;

/// A fault, and what its pass applied.
pub(crate) struct Traced {
    pub fault: Fault,
    pub applied: Vec<Applied>,
}

/// Checks a case, letting each pass apply at most `limit` rewrites.
pub(crate) fn trace(checker: &mut Checker, case: &Case, limit: usize) -> Option<Traced> {
    checker.coverage.ledgers.iter_mut().for_each(|it| it.trail = Some(Trail::up_to(limit)));
    let fault = checker.check(case)?;
    let applied = checker.coverage.ledgers[fault.pass].trail.take()?.applied;
    Some(Traced { fault, applied })
}

impl Subject {
    /// Isolates a failing case and reduces it, keeping its fault. If the pass hangs, on this case
    /// or a smaller one, it stays unreduced.
    pub fn minimize(&self, case: &Case, fault: &Fault) -> Case {
        let (blamed, symptom) = (self.blamed(fault), fault.symptom.clone());
        let reduced = (!matches!(symptom, Symptom::Hangs)).then(|| {
            let case = self.isolate(case, fault);
            let reduce = move || Triage::of(blamed).minimize(&case, &symptom, &|| false);
            Watched::spawn(PATIENCE, reduce).wait().ok()
        });
        reduced.flatten().unwrap_or_else(|| self.isolate(case, fault))
    }
}

pub(crate) struct Triage {
    /// One pass.
    subject: Subject,
    checker: Checker,
    /// The same with its dropped guard back.
    guarded: Option<Checker>,
    rewrites: Vec<String>,
    /// The names that several of the user's rules have.
    shared_names: Vec<String>,
}

impl Triage {
    pub fn of(subject: Subject) -> Triage {
        let names = subject.own_rules().unwrap_or_default().iter();
        Triage {
            shared_names: names.filter_map(|rule| rule.name.clone()).duplicates().collect(),
            checker: subject.checker(),
            guarded: subject.dropped.map(|_| subject.guarded().checker()),
            rewrites: subject.passes()[0].rewrites(),
            subject,
        }
    }

    /// The case as the pass got it, with any input that the prover found. That alone mostly shows
    /// the fault, which spares the reducer the prover.
    pub fn showing(&mut self, case: Case, fault: &Fault) -> Case {
        let case = Case { function: fault.given.clone(), ..case };
        let Some(input) = fault.proved_input.clone() else { return case };
        let case = Case { inputs: vec![input], ..case };
        Case { needs_proof: self.shows(&case, &fault.symptom, usize::MAX).is_none(), ..case }
    }

    /// Equal for the same fault. The case must be what the pass was given.
    pub fn identity(&mut self, case: &Case, Traced { fault, applied }: &Traced) -> String {
        let (pass, symptom, kind) = (self.subject.name, &fault.symptom, fault.symptom.kind());
        if let Symptom::Hangs = symptom {
            return format!("{pass}: {kind}");
        }
        let is_cured = self.guarded.as_mut().is_some_and(|guarded| {
            guarded.check(case).is_none_or(|left| !left.symptom.is_like(symptom))
        });
        match (self.subject.dropped.filter(|_| is_cured), symptom) {
            // Passes that share a guard share the code that tests it.
            (Some(guard), _) => format!("guard {guard}: {kind}"),
            (None, Symptom::Panics(panic)) => format!("{pass}: {kind} at {}", panic.location),
            (None, _) => {
                // The fault is certain, and these runs only give it a name.
                self.checker.rigour = Rigour::Suspect;
                let culprit = self.culprit(case, symptom, applied);
                self.checker.rigour = Rigour::Confirm;
                match culprit {
                    Some(rewrite) => format!("{pass}: {kind} by {rewrite}"),
                    None => format!("{pass}: {kind}"),
                }
            }
        }
    }

    /// `None` if the pass goes wrong outside `rewrite_each`.
    fn culprit(&mut self, case: &Case, symptom: &Symptom, applied: &[Applied]) -> Option<String> {
        if let Symptom::NoFixpoint = symptom {
            // By the end, only the rewrites that undo one another are left.
            return applied[applied.len() * 3 / 4..].iter().map(|last| self.name(last)).min();
        }
        if applied.is_empty() || self.shows(case, symptom, 0).is_some() {
            return None;
        }
        let (mut too_few, mut enough) = (0, applied.len());
        while !applied[too_few..enough].iter().map(|suspect| self.name(suspect)).all_equal() {
            // Early ones first, since a pass that is wrong may be long in coming to rest.
            let limit = too_few.midpoint(enough).min(2 * too_few + 8);
            match self.shows(case, symptom, limit) {
                Some(_) => enough = limit,
                None => too_few = limit,
            }
        }
        Some(self.name(&applied[too_few]))
    }

    /// A fault with such a symptom, when the pass may apply only so many rewrites.
    fn shows(&mut self, case: &Case, symptom: &Symptom, limit: usize) -> Option<Traced> {
        trace(&mut self.checker, case, limit).filter(|found| found.fault.symptom.is_like(symptom))
    }

    fn name(&self, applied: &Applied) -> String {
        let named = applied.rewrite.and_then(|index| self.rewrites.get(index));
        let rule = applied.rewrite.and_then(|index| self.subject.own_rules()?.get(index));
        match (named, rule) {
            (Some(name), Some(rule)) if self.shared_names.contains(name) => {
                format!("{name}: {rule}")
            }
            (Some(name), _) => name.clone(),
            (None, _) => format!("a rewrite of {}", applied.root),
        }
    }

    /// Reduces a case from [`Subject::isolate`], until it is minimal or `gives_up` says so.
    pub fn minimize(
        &mut self,
        case: &Case,
        symptom: &Symptom,
        gives_up: &dyn Fn() -> bool,
    ) -> Case {
        let Some(traced) = self.shows(case, symptom, usize::MAX) else { return case.clone() };
        let identity = self.identity(case, &traced);
        // The reducer would search for such an input, on the program at its largest.
        let inputs = case.inputs.get(traced.fault.input).cloned().into_iter().collect();
        let alone = Case { inputs, ..case.clone() };
        let start = if self.has_fault(&alone, symptom, &identity) { &alone } else { case };
        let mut reduced = reduce_until(start, &mut |case| {
            (!gives_up()).then(|| self.has_fault(case, symptom, &identity))
        });
        if reduced.rules.is_empty() {
            return reduced;
        }
        // With fewer rules to match in its way, the program may shrink further.
        reduced.rules = self.needed_rules(&reduced, symptom, &identity);
        match reduced.rules.len() < case.rules.len() {
            true => self.with_rules(&reduced.rules).minimize(&reduced, symptom, gives_up),
            false => reduced,
        }
    }

    fn has_fault(&mut self, case: &Case, symptom: &Symptom, identity: &str) -> bool {
        let traced = self.shows(case, symptom, usize::MAX);
        traced.is_some_and(|traced| self.identity(case, &traced) == identity)
    }

    /// Each fault keeps its identity.
    fn with_rules(&self, rules: &[Rule]) -> Triage {
        let shared_names = self.shared_names.clone();
        Triage { shared_names, ..Triage::of(self.subject.with_case_rules(rules)) }
    }

    fn needed_rules(&mut self, case: &Case, symptom: &Symptom, identity: &str) -> Vec<Rule> {
        self.checker.coverage.take();
        self.checker.check(case);
        let ledger = &self.checker.coverage.ledgers[0];
        let fired = case.rules.iter().enumerate().filter(|&(index, _)| ledger.fired(index) > 0);
        let fired: Vec<_> = fired.map(|(_, rule)| rule.clone()).collect();

        // No rules at all would stand for the built-in ones.
        let suffice = |rules: &[Rule]| {
            !rules.is_empty() && self.with_rules(rules).has_fault(case, symptom, identity)
        };
        let mut needed = if suffice(&fired) { fired } else { case.rules.clone() };
        for index in (0..needed.len()).rev() {
            let fewer = [&needed[..index], &needed[index + 1..]].concat();
            if suffice(&fewer) {
                needed = fewer;
            }
        }
        needed
    }
}
