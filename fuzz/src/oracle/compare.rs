//! Whether one run refines another.

use super::Symptom;
use foldproof_interp::{Evaluator, Interpreter, Mask, Run};

/// What the oracles keep from one pair of programs to the next.
#[derive(Default)]
pub struct Engines {
    pub interpreter: Interpreter,
    /// For the guides too, which run while the interpreter is busy.
    pub evaluator: Evaluator,
}

/// The lanes in which the target fails to refine the source, by symptom; and how many outputs were
/// judged.
pub fn compare(
    source: &Run,
    target: &Run,
    evaluator: &mut Evaluator,
) -> (Vec<(Mask, Symptom)>, u64) {
    let diverges = source.returned & (target.undefined | target.exhausted)
        | source.exhausted & target.returned;
    let mut failures = vec![(diverges, Symptom::Diverges)];
    let mut compared = 0;
    let outputs =
        source.outputs.iter().zip(&target.outputs).zip(source.wrong_outputs(target, evaluator));
    for (index, (((a, _), (b, _)), wrong)) in outputs.enumerate() {
        let judged = source.returned & target.returned & !(a.undefined | a.opaque | b.opaque);
        compared += u64::from(judged.count_ones());
        failures.push((wrong & b.undefined, Symptom::Undefined(index)));
        failures.push((wrong & !b.undefined, Symptom::Differs(index)));
    }
    failures.retain(|(lanes, _)| *lanes != 0);
    (failures, compared)
}
