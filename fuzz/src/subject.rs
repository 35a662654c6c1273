//! What is under test: one pass or several in a row, and how they are set up.

use crate::generate::{Generator, Limits, Scope};
use crate::oracle::{Checker, Coverage, Fault};
use crate::watchdog::Watched;
use foldproof_ir::Rule;
use foldproof_ir::case::Case;
use foldproof_ir::syntax::unknown;
use foldproof_opt::{ALGEBRAIC, BUILT_IN, Maker, Pass};
use itertools::Itertools;
use std::sync::Arc;
use std::time::Duration;

/// The name for all the built-in passes in a row.
pub const PIPELINE: &str = "pipeline";

/// One pass or several in a row, as a recipe from which each thread makes its own.
#[derive(Clone)]
pub struct Subject {
    /// As `--pass` and a case's `pass` line spell it.
    pub name: &'static str,
    makers: Vec<Maker>,
    /// The user's rules, in place of the built-in ones.
    own_rules: Option<Arc<[Rule]>>,
    /// The name of a guard that is switched off.
    pub dropped: Option<&'static str>,
}

/// A name, and how often that rewrite fired or that guard refused.
pub type Count = (String, u64);

impl Subject {
    /// Each built-in pass on its own.
    pub fn built_in() -> impl Iterator<Item = Subject> {
        BUILT_IN.iter().map(|&maker| Subject::chain(maker.name, &[maker]))
    }

    /// All the built-in passes in a row.
    pub fn pipeline() -> Subject {
        Subject::chain(PIPELINE, BUILT_IN)
    }

    /// A pass of your own.
    pub fn own<P: Pass + Default + 'static>(name: &'static str) -> Subject {
        Subject::chain(name, &[Maker::of::<P>(name)])
    }

    fn chain(name: &'static str, makers: &[Maker]) -> Subject {
        Subject { name, makers: makers.into(), own_rules: None, dropped: None }
    }

    /// A built-in pass or the pipeline. Like the next three, it fails with a message for the user.
    pub fn named(name: &str) -> Result<Subject, String> {
        let all = || Subject::built_in().chain([Subject::pipeline()]);
        let found = all().find(|subject| subject.name == name);
        found.ok_or_else(|| unknown("pass", name, &all().map(|subject| subject.name).collect_vec()))
    }

    /// Gives the algebraic pass other rules.
    pub fn with_rules(self, own_rules: Option<Arc<[Rule]>>) -> Result<Subject, String> {
        match own_rules.is_none() || self.makers.iter().any(|maker| maker.name == ALGEBRAIC) {
            true => Ok(Subject { own_rules, ..self }),
            false => Err(format!("rules are for the {ALGEBRAIC} pass, not for `{}`", self.name)),
        }
    }

    /// Switches a guard off, in each pass that has it.
    pub fn without_guard(self, name: Option<&str>) -> Result<Subject, String> {
        let find = |name| {
            let known = self.passes().into_iter().flat_map(|pass| pass.guards());
            let known = known.map(|guard| guard.name).unique().collect_vec();
            known
                .iter()
                .copied()
                .find(|&guard| guard == name)
                .ok_or_else(|| unknown("guard", name, &known))
        };
        Ok(Subject { dropped: name.map(find).transpose()?, ..self })
    }

    /// The subject that a case names.
    pub fn of(case: &Case) -> Result<Subject, String> {
        let pass = case.pass.as_deref().ok_or("it has no `pass` line to say what it tests")?;
        let own_rules = (!case.rules.is_empty()).then(|| case.rules.as_slice().into());
        Subject::named(pass)?.with_rules(own_rules)?.without_guard(case.dropped_guard.as_deref())
    }

    /// The rules that replace the built-in ones, if any do.
    pub fn own_rules(&self) -> Option<&[Rule]> {
        self.own_rules.as_deref()
    }

    /// New instances, in the order in which they run.
    pub fn passes(&self) -> Vec<Box<dyn Pass>> {
        (0..self.makers.len()).map(|position| self.pass(position)).collect()
    }

    fn pass(&self, position: usize) -> Box<dyn Pass> {
        (self.makers[position].make)(self.own_rules.clone().unwrap_or_else(foldproof_corpus::rules))
    }

    /// One for these passes, which makes a pass anew after a panic.
    pub fn checker(&self) -> Checker {
        let subject = self.clone();
        Checker::new(self.passes(), self.dropped).rebuilding(move |position| subject.pass(position))
    }

    /// A generator that plants what the passes look for.
    pub fn generator(&self, scope: Scope, limits: Limits) -> Generator {
        let passes = self.passes();
        let generator =
            Generator::new(passes.iter().map(|pass| pass.shapes()).collect(), scope, limits);
        if passes.iter().any(|pass| pass.witness().is_some()) {
            generator.with_shaders()
        } else {
            generator
        }
    }

    /// The counts of the rewrites, and those of the guards that are not dropped.
    pub fn activity(&self, coverage: &Coverage) -> [Vec<Count>; 2] {
        let (mut rewrites, mut guards) = (Vec::new(), Vec::new());
        for ((pass, Maker { name, .. }), ledger) in
            self.passes().iter().zip(&self.makers).zip(&coverage.ledgers)
        {
            let label = |own: &str| {
                if self.makers.len() > 1 { format!("{name}/{own}") } else { own.into() }
            };
            let names = pass.rewrites().into_iter().enumerate();
            rewrites.extend(names.map(|(index, name)| (label(&name), ledger.fired(index))));
            let kept = pass.guards().iter().filter(|guard| self.dropped != Some(guard.name));
            guards.extend(kept.map(|guard| (label(guard.name), ledger.refused(guard))));
        }
        [rewrites, guards]
    }

    /// The one pass that a fault is in.
    pub(crate) fn blamed(&self, fault: &Fault) -> Subject {
        self.alone(self.makers[fault.pass])
    }

    /// The pass of this name, or else the first.
    pub(crate) fn pass_named(&self, name: Option<&str>) -> Subject {
        self.alone(
            *self.makers.iter().find(|maker| name == Some(maker.name)).unwrap_or(&self.makers[0]),
        )
    }

    fn alone(&self, maker: Maker) -> Subject {
        let own_rules = self.own_rules.clone().filter(|_| maker.name == ALGEBRAIC);
        let alone = Subject { own_rules, ..Subject::chain(maker.name, &[maker]) };
        alone.clone().without_guard(self.dropped).unwrap_or(alone)
    }

    /// A failing case as the [blamed](Subject::blamed) pass got it, so that it replays on its own.
    pub(crate) fn isolate(&self, case: &Case, fault: &Fault) -> Case {
        let blamed = self.blamed(fault);
        Case {
            function: fault.given.clone(),
            pass: Some(blamed.name.into()),
            dropped_guard: blamed.dropped.map(String::from),
            rules: blamed.own_rules.as_deref().unwrap_or_default().to_vec(),
            ..case.clone()
        }
    }

    /// Checks one case, and takes a sweep that outlasts the patience for a fault.
    pub fn replay(&self, case: &Case, patience: Duration) -> Option<Fault> {
        let (subject, case) = (self.clone(), case.clone());
        let outcome = Watched::spawn(patience, move || subject.checker().check(&case)).wait();
        outcome.unwrap_or_else(|sweep| Some(Fault::stuck_in(*sweep)))
    }

    /// The same subject with the rules that a case has.
    pub(crate) fn with_case_rules(&self, rules: &[Rule]) -> Subject {
        Subject { own_rules: (!rules.is_empty()).then(|| rules.into()), ..self.clone() }
    }

    pub(crate) fn guarded(&self) -> Subject {
        Subject { dropped: None, ..self.clone() }
    }
}
