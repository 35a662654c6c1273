//! What is under test: a pass, and how it is set up.

use crate::oracle::{Checker, Fault};
use crate::reduce::reduce;
use foldproof_ir::case::Case;
use foldproof_ir::{Rule, syntax};
use foldproof_opt::{Algebraic, Guard, Ledger, Pass};
use std::sync::Arc;

/// The built-in passes.
pub const PASSES: [&str; 1] = ["algebraic"];

#[derive(Clone)]
pub struct Subject {
    pub pass: String,
    /// The user's rules, in place of the built-in ones.
    pub own_rules: Option<Arc<[Rule]>>,
    pub dropped: Option<&'static Guard>,
}

fn unknown(kind: &str, name: &str, known: &[&str]) -> String {
    format!(
        "unknown {kind} `{name}`{} (known: {})",
        syntax::suggest(name, known.iter().copied()),
        known.join(", ")
    )
}

impl Subject {
    /// Fails with a message if there is no such pass.
    pub fn new(pass: &str, own_rules: Option<Arc<[Rule]>>) -> Result<Subject, String> {
        match PASSES.contains(&pass) {
            true => Ok(Subject { pass: pass.into(), own_rules, dropped: None }),
            false => Err(unknown("pass", pass, &PASSES)),
        }
    }

    /// Switches a guard off. Fails with a message if the pass has no such guard.
    pub fn without_guard(self, name: Option<&str>) -> Result<Subject, String> {
        let find = |name| {
            let guards = self.instantiate().guards();
            let found = guards.iter().copied().find(|guard| guard.name == name);
            found.ok_or_else(|| {
                unknown("guard", name, &guards.iter().map(|guard| guard.name).collect::<Vec<_>>())
            })
        };
        Ok(Subject { dropped: name.map(find).transpose()?, ..self })
    }

    /// The subject that a case names.
    pub fn of(case: &Case) -> Result<Subject, String> {
        let pass = case.pass.as_deref().ok_or("it has no `pass` line to say what it tests")?;
        let own_rules = (!case.rules.is_empty()).then(|| case.rules.as_slice().into());
        Subject::new(pass, own_rules)?.without_guard(case.dropped_guard.as_deref())
    }

    pub fn rules(&self) -> Arc<[Rule]> {
        self.own_rules.clone().unwrap_or_else(foldproof_corpus::rules)
    }

    pub fn instantiate(&self) -> Box<dyn Pass> {
        Box::new(Algebraic::new(self.rules()))
    }

    pub fn checker(&self) -> Checker {
        let mut checker = Checker::new(self.instantiate());
        checker.coverage.ledger = Ledger::dropping(self.dropped);
        checker
    }

    /// Reduces a failing case, keeping its symptom, and makes it replay on its own.
    pub fn minimize(&self, case: &Case, fault: &Fault, checker: &mut Checker) -> Case {
        let shows = |checker: &mut Checker, case: &Case| {
            checker.check(case).is_some_and(|found| found.symptom.is_like(&fault.symptom))
        };
        let alone = Case {
            inputs: case.inputs.get(fault.input).cloned().into_iter().collect(),
            ..case.clone()
        };
        let start = if shows(checker, &alone) { &alone } else { case };
        let mut reduced = reduce(start, &mut |case| shows(checker, case));
        reduced.pass = Some(self.pass.clone());
        reduced.dropped_guard = self.dropped.map(|guard| guard.name.into());

        if let Some(rules) = &self.own_rules {
            checker.coverage.take();
            checker.check(&reduced);
            let fired = rules
                .iter()
                .enumerate()
                .filter(|&(index, _)| checker.coverage.ledger.fired(index) > 0);
            reduced.rules = fired.map(|(_, rule)| rule.clone()).collect();
            let with = |rules: &[Rule]| {
                Subject { own_rules: Some(rules.into()), ..self.clone() }.checker()
            };
            for index in (0..reduced.rules.len()).rev() {
                let mut fewer = reduced.rules.clone();
                fewer.remove(index);
                if !fewer.is_empty() && shows(&mut with(&fewer), &reduced) {
                    reduced.rules = fewer;
                }
            }
        }
        reduced
    }
}
