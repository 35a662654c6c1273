//! Runs a rule on many inputs.

use super::{Cell, Points};
use crate::results::Counterexample;
use foldproof_interp::{Frame, Kernel, LANES, Machine, Mask};
use foldproof_ir::bits::Sizes;
use foldproof_ir::exactness::nothing_rounds;
use foldproof_ir::rule::{Encoding, OverReals, Reading};
use foldproof_ir::term::{Graph, Term};
use foldproof_ir::{Base, Format, Licences, syntax};
use itertools::Itertools;
use std::ops::Range;

/// Every combination of the two sides' choices is run, so a rule with more has no map.
const MOST_CHOICES: usize = 12;

/// At the sizes of a counterexample, or else with every input at 16 bits.
pub fn judge(
    text: &str,
    reading: Reading,
    sized_like: Option<&Counterexample>,
    points: &Points,
) -> Option<Vec<Cell>> {
    // The values of a transcendental are unspecified, so a run of one shows nothing.
    let rule = syntax::parse_rules(text).ok()?.pop()?;
    if rule.operations().any(|operation| operation.opcode.is_transcendental()) {
        return None;
    }
    let reading = match rule.is_inexact() {
        true => Reading { over_reals: OverReals::Source, granted: Licences::empty(), ..reading },
        false => reading,
    };
    let (graph, instances) = (Graph::default(), rule.instances(Sizes::ALL));
    let mut encodings = instances.iter().map(|instance| instance.encode(&graph, reading));
    let encoding = encodings.find(|encoding| match sized_like {
        Some(found) => has_sizes_of(found, encoding),
        None => {
            let inputs = encoding.inputs.iter().flat_map(|input| &input.components);
            inputs.map(|term| term.bits()).eq(points.iter().map(|_| 16))
        }
    })?;

    // A `=0.0` is not a variable itself, but has one for its sign.
    let inputs = encoding.inputs.iter().flat_map(|input| &input.components).collect_vec();
    let variables: Vec<_> =
        inputs.iter().map(|input| input.variables().pop()).collect::<Option<_>>()?;
    let [source, target] = [&encoding.source.choices, &encoding.target.choices];
    if source.len() + target.len() > MOST_CHOICES {
        return None;
    }
    let kernel =
        Kernel::compile(&[&variables[..], source, target].concat(), &outputs(&encoding), LANES);
    let middle = variables.len() + source.len();
    let choices = [variables.len()..middle, middle..middle + target.len()];

    let (mut machine, mut cells) = (Machine::default(), Vec::new());
    let mut frame = machine.start(&kernel);
    for start in (0..points[0].len()).step_by(LANES) {
        for (index, (input, values)) in inputs.iter().zip(points).enumerate() {
            match input.is_variable() {
                true => frame.set(index, &values[start..]),
                false => frame.fill(index, (values[0] != 0).into()),
            }
        }
        cells.extend(judge_block(&mut frame, &choices));
    }
    Some(cells)
}

fn has_sizes_of(found: &Counterexample, encoding: &Encoding) -> bool {
    let inputs = encoding.inputs.iter().flat_map(|input| &input.components);
    let given = found.side("input").flat_map(|step| step.components()).flatten();
    let mut sides = [("source", &encoding.source), ("target", &encoding.target)].into_iter();
    inputs.map(|term| term.bits()).eq(given.map(|datum| datum.bits))
        && sides.all(|(name, side)| {
            found.side(name).all(|step| {
                let same = side.steps.iter().find(|(expr, _)| expr.to_string() == step.expression);
                let shown = step.components().into_iter().flatten().next();
                same.zip(shown).is_none_or(|((_, value), shown)| value[0].bits.bits() == shown.bits)
            })
        })
}

/// Whether the rule fails for certain, whether it applies, and whether a run cannot tell.
fn outputs<'g>(encoding: &Encoding<'_, 'g>) -> [Term<'g>; 3] {
    let Encoding { rule, source, target, fires, .. } = encoding;
    let (graph, results) = (fires.graph(), source.result.iter().chain(&target.result));
    let mut fails = encoding.fails();
    let mut unjudged = graph.any(results.clone().map(|value| value.opaque));
    if rule.is_inexact() {
        // Only finite inputs on which nothing rounds count, and there a zero may change its sign.
        let inputs = encoding.inputs.iter().filter(|input| input.base == Base::Float);
        let mut numbers = inputs.flat_map(|input| input.components.clone()).collect_vec();
        if rule.result_base() == Base::Float && Format::of(source.result[0].bits.bits()).is_some() {
            numbers.extend(source.result.iter().map(|value| value.float));
            let pairs = source.result.iter().zip(&target.result).zip(encoding.wrong_components());
            let differ = pairs.map(|((a, b), wrong)| wrong & (b.undefined | !a.float.feq(b.float)));
            fails = *fires & graph.any(differ);
        }
        let is_exact = nothing_rounds(&results.map(|value| value.float).collect_vec());
        let counts = is_exact & graph.all(numbers.into_iter().map(Term::is_finite));
        unjudged = unjudged | (fails & !counts);
    }
    [fails & !unjudged, encoding.applies(), unjudged]
}

/// `choices` are the frame's inputs for the source's and for the target's.
fn judge_block(
    frame: &mut Frame,
    choices: &[Range<usize>; 2],
) -> impl Iterator<Item = Cell> + use<> {
    let mut run = |combinations: [u64; 2]| {
        for (inputs, combination) in choices.iter().zip(combinations) {
            inputs.clone().enumerate().for_each(|(bit, i)| frame.fill(i, combination >> bit & 1));
        }
        frame.run();
        [0, 1, 2].map(|output| frame.mask(output))
    };
    let [_, applies, unjudged] = run([0, 0]);
    let mut fails = 0;
    for target in 0..1 << choices[1].len() {
        let mut unmatched: Mask = !fails;
        for source in 0..1 << choices[0].len() {
            if unmatched == 0 {
                break;
            }
            unmatched &= run([source, target])[0];
        }
        fails |= unmatched;
    }
    Cell::of_lanes(fails, !applies, unjudged)
}
