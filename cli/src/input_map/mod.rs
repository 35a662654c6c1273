//! Where in the space of one or two f16 inputs a fault shows, found by running it.
//!
//! An input fails if, for some choice that the target's licences allow, no choice of the source's
//! matches. What one run cannot judge is marked as such, never as failing. Other inputs and the
//! mode stay as in the counterexample.

pub mod axis;
mod programs;
mod rule;

use crate::results::Counterexample;
use foldproof_interp::{LANES, Mask};
use foldproof_ir::literal::{Datum, Literal};
use foldproof_ir::rule::Reading;
use foldproof_ir::{Base, Controls, Format, Licences};
use itertools::Itertools;

/// The height of the bars in a map of one input.
const BAR_CELLS: usize = 24;

/// In the order in which a bar stacks them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Cell {
    Fails,
    /// It rests on the bits of a computed NaN, on rounding that an inexact rule may change, or on
    /// too many choices or iterations.
    Unjudged,
    Holds,
    /// A condition is false, or the source is undefined.
    Outside,
}

pub struct InputMap {
    /// The input along the map, then any that goes up it.
    pub axes: Vec<String>,
    pub holds_other_inputs: bool,
    /// From the bottom. With one input, each column is a bar for all the values in its range.
    pub rows: Vec<Vec<Cell>>,
    /// The counterexample's position on each axis, unless it has wider floats.
    pub marker: Option<Vec<usize>>,
    pub inputs_run: usize,
    pub inputs_failing: usize,
}

/// For each scalar input, its value at each point to be judged. They fill whole blocks of lanes.
type Points = [Vec<u64>];

impl Cell {
    /// A lane that is in several of the masks has the first kind.
    fn of_lanes(fails: Mask, outside: Mask, unjudged: Mask) -> impl Iterator<Item = Cell> {
        let kinds = [(fails, Cell::Fails), (outside, Cell::Outside), (unjudged, Cell::Unjudged)];
        (0..LANES).map(move |lane| {
            kinds.iter().find(|(mask, _)| mask >> lane & 1 == 1).map_or(Cell::Holds, |kind| kind.1)
        })
    }
}

impl InputMap {
    /// `granted` is what the run's modes did not preserve. A rule that was refuted on wider floats
    /// is mapped at 16 bits, if it has that size and fails there too.
    pub fn of_rule(text: &str, granted: Licences, found: &Counterexample) -> Option<InputMap> {
        let (mut inputs, mut controls) = (scalar_inputs(found)?, found.mode().controls);
        let is_wide = inputs.iter().all(|(_, datum)| datum.base == Base::Float && datum.bits > 16);
        if is_wide {
            for (_, datum) in &mut inputs {
                let number = Format::of(datum.bits)?.decode(datum.value?);
                *datum =
                    Datum { value: Some(Literal::Float(number).at_size(16)), bits: 16, ..*datum };
            }
            let on = Controls::each().filter(|&(control, format)| controls.is_on(control, format));
            on.collect_vec()
                .into_iter()
                .for_each(|(control, _)| controls.set(control, Format::F16, true));
        }
        let reading = Reading { controls, granted, ..Reading::default() };
        let sized_like = (!is_wide).then_some(found);
        let judge = |points: &Points| rule::judge(text, reading, sized_like, points);
        InputMap::new(&inputs, !is_wide, judge)
    }

    pub fn of_programs(found: &Counterexample) -> Option<InputMap> {
        let judge = |points: &Points| programs::judge(found.listings.as_ref()?, points);
        InputMap::new(&scalar_inputs(found)?, true, judge)
    }

    /// If the inputs are the counterexample's own, there is no map unless they fail here too.
    fn new(
        inputs: &[(String, Datum)],
        is_counterexample: bool,
        judge: impl FnOnce(&Points) -> Option<Vec<Cell>>,
    ) -> Option<InputMap> {
        let given: Vec<_> = inputs.iter().map(|(_, datum)| datum.value).collect::<Option<_>>()?;
        // A rule's `=0.0` is an input too, but has only two values.
        let is_free = |(name, datum): &(String, Datum)| {
            (datum.bits, datum.base) == (16, Base::Float) && !name.starts_with('=')
        };
        let free = inputs.iter().positions(is_free).collect_vec();
        let varied: Vec<Vec<u64>> = match *free {
            [_] => vec![(0..=0xffff).collect()],
            [x, y] => {
                let [xs, ys] = [x, y].map(|input| axis::samples(given[input]));
                let (ys, xs) = ys.into_iter().cartesian_product(xs).unzip();
                vec![xs, ys]
            }
            _ => return None,
        };
        let inputs_run = varied[0].len();
        let mut points = given.iter().map(|&value| vec![value; inputs_run]).collect_vec();
        free.iter().zip(varied).for_each(|(&input, values)| points[input] = values);

        let cells = judge(&points)?;
        let is_given = |&point: &usize| free.iter().all(|&i| points[i][point] == given[i]);
        let is_confirmed = match is_counterexample {
            true => cells[(0..inputs_run).find(is_given)?] == Cell::Fails,
            false => cells.contains(&Cell::Fails),
        };
        is_confirmed.then(|| InputMap {
            axes: free.iter().map(|&input| inputs[input].0.clone()).collect(),
            holds_other_inputs: inputs.len() > free.len(),
            rows: match free.len() {
                1 => bars(&cells),
                _ => cells.chunks(axis::RANGES.len()).map(Vec::from).collect(),
            },
            marker: is_counterexample
                .then(|| free.iter().map(|&input| axis::position(given[input])).collect()),
            inputs_run,
            inputs_failing: cells.iter().filter(|&&cell| cell == Cell::Fails).count(),
        })
    }
}

fn scalar_inputs(found: &Counterexample) -> Option<Vec<(String, Datum)>> {
    let mut inputs = Vec::new();
    for step in found.side("input") {
        let components = step.components();
        let is_vector = components.len() > 1;
        for (index, datum) in components.into_iter().enumerate() {
            let suffix = if is_vector { format!("[{index}]") } else { String::new() };
            inputs.push((step.expression.clone() + &suffix, datum?));
        }
    }
    Some(inputs)
}

/// The bottom cell of a bar fails if any value in its range does.
fn bars(cells: &[Cell]) -> Vec<Vec<Cell>> {
    let stacks = axis::RANGES
        .iter()
        .map(|range| range.clone().map(|value| cells[usize::from(value)]).sorted().collect_vec());
    let stacks = stacks.collect_vec();
    let row = |row| stacks.iter().map(|stack| stack[row * stack.len() / BAR_CELLS]).collect();
    (0..BAR_CELLS).map(row).collect()
}

#[cfg(test)]
mod tests;
