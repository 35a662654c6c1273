//! Proves a run of a pass, where the other oracles try some inputs.

use foldproof_ir::Function;
use foldproof_ir::shader::Witness;
use foldproof_verify::{Narrowing, Validation, Validator, Verdict};

/// `stages` has the function before the first sweep and after each. The witness must be permitted.
pub fn validate_run(
    validator: &mut Validator,
    stages: &[Function],
    witness: Option<&Witness>,
) -> Validation {
    let narrowing =
        Narrowing { chosen: witness.cloned().unwrap_or_default(), ..Narrowing::default() };
    let mut overall = Validation::from(Verdict::Proved);
    // One sweep may use a licence that another has brought within reach, so each is judged alone.
    for [before, after] in stages.array_windows() {
        overall = overall.then(validator.validate(before, after, &narrowing));
        if let Verdict::Refuted(_) = overall.verdict {
            break;
        }
    }
    overall
}
