//! What a target has put at 16 bits, when no pass is there to say.

use super::Permit;
use foldproof_interp::{Evaluator, Interpreter, LANES, Lanes, Mask, inputs};
use foldproof_ir::Function;
use foldproof_ir::shader::Witness;
use foldproof_opt::{Ledger, Pass, PrecisionLowering};
use foldproof_verify::Narrowing;

/// Each trial takes a run of the source. These keep all of them short.
const MAX_TRIALS: usize = 256;
const MAX_TRIAL_INSTRUCTIONS: usize = 20_000;
const MAX_ITERATIONS: u32 = 24;

/// Picks the choices under which the source gives the target's results on the most inputs: none,
/// all that the language allows, or those of the built-in pass. It then changes one at a time.
pub fn guess_narrowing(source: &Function, target: &Function) -> Narrowing {
    let allowed = Permit::of(source).allowed;
    let has_halves =
        target.bodies().any(|body| body.function.values.iter().any(|v| v.ty.bits == 16));
    if allowed.is_empty() || source.interface_difference(target).is_some() {
        return Narrowing::default();
    }
    let (mut interpreter, mut evaluator) = (Interpreter::default(), Evaluator::default());
    interpreter.iterations = MAX_ITERATIONS;
    let inputs = Lanes::block(&inputs::for_function(source, LANES, 0));
    let found = interpreter.run(target, &inputs, Mask::MAX, None);
    let mut misses = |witness: &Witness| {
        let expected = interpreter.replay(source, witness, &inputs, Mask::MAX, None);
        expected
            .wrong_outputs(&found, &mut evaluator)
            .into_iter()
            .map(Mask::count_ones)
            .sum::<u32>()
    };

    let mut lowering = PrecisionLowering::default();
    lowering.run(&mut source.clone(), &mut Ledger::default(), &mut |_| true);
    let built_in = lowering.witness().map_or_else(Witness::new, |witness| witness & &allowed);
    let mut starts = [built_in, allowed.clone(), Witness::new()];
    starts.rotate_right(usize::from(!has_halves));
    let scored = starts.into_iter().map(|witness| (misses(&witness), witness));
    let (mut least, mut chosen) = scored.min_by_key(|(misses, _)| *misses).unwrap_or_default();
    for choice in
        allowed.iter().take(MAX_TRIALS.min(MAX_TRIAL_INSTRUCTIONS / source.total_size().max(1)))
    {
        if least == 0 {
            break;
        }
        let trial = &chosen ^ &Witness::from([choice.clone()]);
        let missed = misses(&trial);
        if missed < least {
            (least, chosen) = (missed, trial);
        }
    }
    Narrowing { chosen, allowed }
}
