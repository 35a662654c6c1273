//! What is under test: a pass, and how it is set up.

use crate::oracle::{Checker, Fault};
use crate::reduce::reduce;
use foldproof_ir::case::Case;
use foldproof_ir::{Rule, syntax};
use foldproof_opt::{Algebraic, Pass};
use std::sync::Arc;

/// The built-in passes.
pub const PASSES: [&str; 1] = ["algebraic"];

#[derive(Clone)]
pub struct Subject {
    pub pass: String,
    /// The user's rules, in place of the built-in ones.
    pub own_rules: Option<Arc<[Rule]>>,
}

impl Subject {
    /// Fails with a message if there is no such pass.
    pub fn new(pass: &str, own_rules: Option<Arc<[Rule]>>) -> Result<Subject, String> {
        match PASSES.contains(&pass) {
            true => Ok(Subject { pass: pass.into(), own_rules }),
            false => Err(format!(
                "unknown pass `{pass}`{}; the passes are: {}",
                syntax::suggest(pass, PASSES),
                PASSES.join(", ")
            )),
        }
    }

    /// The subject that a case names.
    pub fn of(case: &Case) -> Result<Subject, String> {
        let pass = case.pass.as_deref().ok_or("it has no `pass` line to say what it tests")?;
        Subject::new(pass, (!case.rules.is_empty()).then(|| case.rules.as_slice().into()))
    }

    pub fn rules(&self) -> Arc<[Rule]> {
        self.own_rules.clone().unwrap_or_else(foldproof_corpus::rules)
    }

    pub fn instantiate(&self) -> Box<dyn Pass> {
        Box::new(Algebraic::new(self.rules()))
    }

    pub fn checker(&self) -> Checker {
        Checker::new(self.instantiate())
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

        if let Some(rules) = &self.own_rules {
            checker.coverage = Default::default();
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
