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
    let outputs = target.outputs.iter().zip(source.wrong_outputs(target, evaluator));
    for (index, ((found, _), wrong)) in outputs.enumerate() {
        failures.push((wrong & found.undefined, Symptom::Undefined(index)));
        failures.push((wrong & !found.undefined, Symptom::Differs(index)));
    }
    failures.retain(|(lanes, _)| *lanes != 0);
    (failures, compared_outputs(source, target))
}

/// How many outputs, over all lanes, are defined in the source and known on both sides.
pub fn compared_outputs(source: &Run, target: &Run) -> u64 {
    let pairs = source.outputs.iter().zip(&target.outputs);
    let judged = pairs.map(|((a, _), (b, _))| {
        source.returned & target.returned & !(a.undefined | a.opaque | b.opaque)
    });
    judged.map(|lanes| u64::from(lanes.count_ones())).sum()
}
