//! What a campaign needs of the passes or the compiler that it tests.

use crate::finding::Finding;
use crate::generate::{Generator, Limits, Scope};
use crate::oracle::{Coverage, Fault};
use crate::rule_form::RuleForm;
use crate::subject::Subject;
use crate::triage::{Traced, Triage, trace};
use foldproof_ir::case::Case;
use foldproof_verify::{Bounds, Validator};
use rustc_hash::FxHashMap;

/// What one batch of programs showed.
pub struct Examined {
    /// Each with the position of its program. They need not be reduced.
    pub findings: Vec<(usize, Finding)>,
    pub coverage: Coverage,
}

/// Something that a [`Campaign`](crate::Campaign) can test: passes, or a real compiler.
pub trait Tested: Clone + Send + Sync + 'static {
    /// The option that takes its name.
    const OPTION: &str;

    /// As the command line spells it.
    fn name(&self) -> &str;

    /// Goes into each finding's origin, unless it is empty.
    fn version(&self) -> &str {
        ""
    }

    /// Writes programs that it can be given, and is likely to change.
    fn generator(&self, scope: Scope, limits: Limits) -> Generator;

    /// How many programs of the usual size are best examined at once.
    fn batch(&self) -> usize {
        1
    }

    /// What one thread examines programs with.
    fn examiner(&self, validation: Option<Bounds>) -> impl FnMut(Vec<Case>) -> Examined;

    /// For a program on which the watchdog has given a thread up.
    fn stuck(&self, case: Case, fault: Fault) -> Finding {
        Finding::new(format!("{}: {}", self.name(), fault.symptom.kind()), case, fault)
    }

    /// The finding with its case as small as it gets before `gives_up` says so.
    fn reduced(&self, finding: Finding, gives_up: &dyn Fn() -> bool) -> Finding;

    /// A reduced finding as a rule, where one can say it.
    fn rule_form(&self, _: &Finding) -> Option<RuleForm> {
        None
    }
}

impl Subject {
    fn finding(&self, case: Case, traced: Traced, triage: &mut Triage) -> Finding {
        let case = triage.showing(case, &traced.fault);
        Finding::new(
            triage.identity(&case, &traced),
            self.isolate(&case, &traced.fault),
            traced.fault,
        )
    }

    /// The one pass that a finding is for, set up as its case says.
    fn pass_of(&self, Finding { case, .. }: &Finding) -> Subject {
        self.pass_named(case.pass.as_deref()).with_case_rules(&case.rules)
    }
}

impl Tested for Subject {
    const OPTION: &str = "--pass";

    fn name(&self) -> &str {
        self.name
    }

    fn generator(&self, scope: Scope, limits: Limits) -> Generator {
        Subject::generator(self, scope, limits)
    }

    fn examiner(&self, validation: Option<Bounds>) -> impl FnMut(Vec<Case>) -> Examined {
        let (mut checker, mut triages) = (self.checker(), FxHashMap::default());
        if let Some(bounds) = validation {
            checker = checker.validating(Validator::new(bounds));
        }
        move |cases| {
            let findings = cases.into_iter().enumerate().filter_map(|(index, case)| {
                let traced = trace(&mut checker, &case, usize::MAX)?;
                let triage = triages
                    .entry(traced.fault.pass)
                    .or_insert_with(|| Triage::of(self.blamed(&traced.fault)));
                Some((index, self.finding(case, traced, triage)))
            });
            Examined { findings: findings.collect(), coverage: checker.coverage.take() }
        }
    }

    fn stuck(&self, case: Case, fault: Fault) -> Finding {
        let mut triage = Triage::of(self.blamed(&fault));
        self.finding(case, Traced { fault, applied: Vec::new() }, &mut triage)
    }

    fn reduced(&self, finding: Finding, gives_up: &dyn Fn() -> bool) -> Finding {
        if let crate::Symptom::Hangs = finding.fault.symptom {
            return finding;
        }
        let blamed = self.pass_of(&finding);
        let case =
            Triage::of(blamed.clone()).minimize(&finding.case, &finding.fault.symptom, gives_up);

        let alone = blamed.with_case_rules(&case.rules);
        let mut checker = alone.checker();
        let fault = checker.check(&case).unwrap_or(finding.fault);
        let [rewrites, _] = alone.activity(&checker.coverage);
        let fired = rewrites.into_iter().filter(|(_, fired)| *fired > 0);
        Finding { case, fault, rewrites: fired.map(|(name, _)| name).collect(), ..finding }
    }

    fn rule_form(&self, finding: &Finding) -> Option<RuleForm> {
        RuleForm::of(&self.pass_of(finding), &finding.fault)
    }
}
