//! Runs two programs on many inputs.

use super::{Cell, Points};
use crate::results::Listings;
use foldproof_interp::{Event, Interpreter, LANES, Lanes, Mask, Run, lanes_of};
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

/// A run for each sequence of choices, the strict one first, with the lanes that it is for; and the
/// lanes that have more. Each lane counts through its own choices, as an odometer does.
fn every_run(
    interpreter: &mut Interpreter,
    function: &Function,
    inputs: &[Lanes],
) -> (Vec<(Run, Mask)>, Mask) {
    // At each point with a real choice: the option taken, and how many there are.
    let mut paths: [Vec<(usize, usize)>; LANES] = std::array::from_fn(|_| Vec::new());
    let (mut runs, mut pending) = (Vec::new(), Mask::MAX);
    while pending != 0 && runs.len() < MOST_SEQUENCES {
        let mut depths = [0; LANES];
        let mut guide = |Event { result, alternatives, active, .. }: Event| {
            let strict = *result;
            let open = alternatives.iter().fold(0, |open, a| open | strict.differs_from(&a.bits));
            for lane in lanes_of(open & active) {
                let options = [&strict].into_iter().chain(alternatives);
                let options = options.unique_by(|option| option.bits[lane]).collect_vec();
                let (path, depth) = (&mut paths[lane], &mut depths[lane]);
                path.extend((*depth == path.len()).then_some((0, options.len())));
                result.adopt(options[path[*depth].0], 1 << lane);
                *depth += 1;
            }
        };
        runs.push((interpreter.run(function, inputs, pending, Some(&mut guide)), pending));
        for lane in lanes_of(pending) {
            while paths[lane].pop_if(|(taken, count)| *taken + 1 == *count).is_some() {}
            match paths[lane].last_mut() {
                Some((taken, _)) => *taken += 1,
                None => pending &= !(1 << lane),
            }
        }
    }
    (runs, pending)
}
