//! A fault, as a campaign files it.

use crate::oracle::Fault;
use crate::rule_form::RuleForm;
use foldproof_ir::case::Case;

/// One distinct fault, with the smallest case found for it.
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
    /// The fault as a refuted rule, if that was asked for and a rule can say it.
    pub rule_form: Option<RuleForm>,
}

impl Finding {
    pub(crate) fn new(identity: String, case: Case, fault: Fault) -> Finding {
        Finding { identity, case, fault, rewrites: Vec::new(), found_after: 0, rule_form: None }
    }
}
