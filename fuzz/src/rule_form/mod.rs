//! A straight-line finding as one rule.

use foldproof_ir::Rule;
use foldproof_verify::Diagnosis;

/// What a pass did wrong, as rules that the prover refutes.
#[derive(Clone, Debug)]
pub struct RuleForm {
    /// The rewrite as it happened, with the case's constants and mode.
    pub rule: Rule,
    /// The same with variables for constants and without the mode, if that changes anything.
    pub general: Option<Rule>,
    /// Of the more general of the two. It has `holds_if`.
    pub diagnosis: Diagnosis,
}
