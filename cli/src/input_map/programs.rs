//! Runs two programs on many inputs.

use super::{Cell, Points};
use crate::results::Listings;
use foldproof_interp::{Choices, Interpreter, LANES, Lanes, Mask, Run};
use foldproof_ir::{Function, Licences, syntax};
use itertools::Itertools;

/// A longer program has no map, which would hold up the page.
const MOST_INSTRUCTIONS: usize = 300;
/// An input that takes more iterations, or has more sequences of choices, is left unjudged.
const MOST_ITERATIONS: u32 = 32;
const MOST_SEQUENCES: usize = 64;

pub fn judge(Listings { before, after }: &Listings, points: &Points) -> Option<Vec<Cell>> {
    let parse = |text| Some(syntax::parse_cases(text).ok()?.pop()?.function);
    let (source, target) = (parse(before)?, parse(after.as_ref()?)?);
    let fits = |function: &Function| {
        let size: usize = function.bodies().map(|body| body.function.size()).sum();
        size <= MOST_INSTRUCTIONS && function.input_layout().count() == points.len()
    };
    if !fits(&source)
        || !fits(&target)
        || has_other_freedom(&source)
        || source.interface_difference(&target).is_some()
    {
        return None;
    }
    let mut interpreter = Interpreter::default();
    interpreter.iterations = MOST_ITERATIONS;
    let blocks = (0..points[0].len()).step_by(LANES).flat_map(|start| {
        let inputs = points.iter().map(|values| Lanes::from_fn(|lane| values[start + lane]));
        judge_block(&mut interpreter, [&source, &target], &inputs.collect_vec())
    });
    Some(blocks.collect())
}

/// Whether it may be fused, regrouped or narrowed, so that running it does not give every result
/// that it allows.
fn has_other_freedom(function: &Function) -> bool {
    function.bodies().map(|body| body.function).any(|function| {
        let variables = function.variables.iter().chain(&function.globals);
        let values = function.values.iter().map(|value| value.precision);
        values.chain(variables.map(|variable| variable.precision)).any(|p| p.is_reduced())
            || function.instructions().any(|step| !Licences::UNPRESERVED.contains(step.licences))
    })
}

/// The runs, the strict one first, each with the lanes that it is for; and the lanes that have more.
fn every_run(
    interpreter: &mut Interpreter,
    function: &Function,
    inputs: &[Lanes],
) -> (Vec<(Run, Mask)>, Mask) {
    let mut choices = Choices::new(Mask::MAX);
    let runs = std::iter::from_fn(|| choices.run_next(interpreter, function, inputs));
    (runs.take(MOST_SEQUENCES).collect(), choices.pending)
}

fn judge_block(
    interpreter: &mut Interpreter,
    functions: [&Function; 2],
    inputs: &[Lanes],
) -> impl Iterator<Item = Cell> + use<> {
    let [(sources, unfinished), (targets, more)] =
        functions.map(|function| every_run(interpreter, function, inputs));
    let (mut fails, mut unjudged) = (0, unfinished | more);
    for (target, lanes) in &targets {
        let mut unmatched = lanes & !unfinished;
        for (source, lanes) in &sources {
            unmatched &= !lanes | source.wrong_lanes(target, &mut interpreter.evaluator);
        }
        fails |= unmatched;
    }
    let strict = [&sources[0].0, &targets[0].0];
    for run in strict {
        unjudged |= run.opaque | run.exhausted;
        run.outputs.iter().for_each(|(value, _)| unjudged |= run.returned & value.opaque);
    }
    let undefined =
        strict[0].outputs.iter().fold(strict[0].returned, |all, (a, _)| all & a.undefined);
    Cell::of_lanes(fails, strict[0].undefined | undefined, unjudged)
}
