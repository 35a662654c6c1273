//! A fault, as a campaign files it.

use crate::oracle::{Fault, Symptom};
use crate::rule_form::RuleForm;
use crate::subject::Subject;
use crate::triage::Triage;
use foldproof_ir::case::Case;

#[derive(Clone)]
pub struct Finding {
    /// Equal for the same fault. It depends on the failing program alone.
    pub identity: String,
    /// Replayable on its own. It is reduced, unless the pass hung on it or on a smaller one.
    pub case: Case,
    /// The fault as that case shows it.
    pub fault: Fault,
    /// The rewrites that fire on the reduced case.
    pub rewrites: Vec<String>,
    /// The failing program's number in the whole job, from 1.
    pub found_after: u64,
    pub rule_form: Option<RuleForm>,
}

impl Finding {
    /// The one pass of a campaign's subject that the case is for, set up as the case says.
    fn pass_of(&self, subject: &Subject) -> Subject {
        subject.only(self.case.pass.as_deref()).with_only(&self.case.rules)
    }

    pub(crate) fn with_rule_form(self, subject: &Subject) -> Finding {
        Finding { rule_form: RuleForm::of(&self.pass_of(subject), &self.fault), ..self }
    }

    pub(crate) fn reduced(self, subject: &Subject, gives_up: &dyn Fn() -> bool) -> Finding {
        if let Symptom::Hangs = self.fault.symptom {
            return self;
        }
        let blamed = self.pass_of(subject);
        let case = Triage::of(blamed.clone()).minimize(&self.case, &self.fault.symptom, gives_up);

        let alone = blamed.with_only(&case.rules);
        let mut checker = alone.checker();
        let fault = checker.check(&case).unwrap_or(self.fault);
        let [rewrites, _] = alone.activity(&checker.coverage);
        let fired = rewrites.into_iter().filter(|(_, fired)| *fired > 0);
        Finding { case, fault, rewrites: fired.map(|(name, _)| name).collect(), ..self }
    }
}
