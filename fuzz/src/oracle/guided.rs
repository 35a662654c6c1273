//! The GUIDED oracle, of which EXACT is the case with no choices.
//!
//! The target runs first, making its own choices at random, and logs its values. The source then
//! runs, and at each licensed instruction adopts the logged value if its own operands allow that
//! result. So the source's run is always a legal one: a bad hint can raise an alarm, but cannot
//! hide a fault.
//!
//! A hint is missing where the target has absorbed the licensed instruction. Before an alarm
//! stands, every sequence of the source's choices is therefore tried for that input.

use super::{Coverage, Evidence, Symptom, compare};
use foldproof_interp::{Event, Interpreter, LANES, Lanes, Mask, Run, Trace, lanes_of};
use foldproof_ir::program::Value;
use foldproof_ir::{Function, Licences};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use rustc_hash::FxHashMap;

/// An input with more sequences of choices than this is left unjudged.
const MAX_SEQUENCES: usize = 256;
/// How many suspect inputs of a block are searched. The rest are left unjudged.
const MAX_SUSPECTS: usize = 4;

/// The values that one component took in each lane, in order.
struct History {
    rows: Vec<[u64; LANES]>,
    written: [usize; LANES],
    read: [usize; LANES],
}

impl History {
    fn push(&mut self, values: &Lanes, active: Mask) {
        for lane in lanes_of(active) {
            if self.rows.len() == self.written[lane] {
                self.rows.push([0; LANES]);
            }
            self.rows[self.written[lane]][lane] = values.bits[lane];
            self.written[lane] += 1;
        }
    }

    /// The next value of each active lane, or the strict one where the target made no more.
    fn next(&mut self, strict: &Lanes, active: Mask) -> [u64; LANES] {
        let mut values = strict.bits;
        for lane in lanes_of(active) {
            if self.read[lane] < self.written[lane] {
                values[lane] = self.rows[self.read[lane]][lane];
                self.read[lane] += 1;
            }
        }
        values
    }
}

pub struct Pair<'p> {
    source: &'p Function,
    target: &'p Function,
    inputs: &'p [Lanes],
    interpreter: &'p mut Interpreter,
}

impl<'p> Pair<'p> {
    pub fn new(
        source: &'p Function,
        target: &'p Function,
        inputs: &'p [Lanes],
        interpreter: &'p mut Interpreter,
    ) -> Self {
        Pair { source, target, inputs, interpreter }
    }

    /// A lane that shows a fault.
    pub fn check(&mut self, coverage: &mut Coverage) -> Option<(usize, Symptom)> {
        let [source, target] = self.run(&mut |_, _| {});
        let (failures, compared) = compare(&source, &target, &mut self.interpreter.evaluator);
        let components: u64 =
            self.source.result_types().iter().map(|ty| u64::from(ty.components)).sum();

        let suspects = failures.iter().fold(0, |all, (lanes, _)| all | lanes);
        let mut unjudged = u64::from(suspects.count_ones());
        let lane = lanes_of(suspects).take(MAX_SUSPECTS).find(|&lane| {
            let fails = self.fails_for_every_choice(lane, &target);
            unjudged -= u64::from(fails.is_some());
            fails == Some(true)
        });
        coverage.outputs += components * LANES as u64;
        coverage.compared +=
            compared.saturating_sub(if lane.is_some() { 0 } else { unjudged * components });

        let lane = lane?;
        failures
            .into_iter()
            .find(|(lanes, _)| lanes >> lane & 1 == 1)
            .map(|(_, symptom)| (lane, symptom))
    }

    pub fn explain(&mut self, lane: usize) -> [Evidence; 2] {
        let functions = [self.source, self.target];
        let mut traces = functions.map(|function| Trace::new(function, self.inputs, lane));
        let runs = self.run(&mut |side, event| traces[side].record(event));
        [0, 1].map(|side| Evidence {
            function: functions[side].clone(),
            steps: std::mem::take(&mut traces[side].steps),
            outcome: runs[side].outcome(lane),
        })
    }

    /// The source's run and the target's. `watch` sees the events of each, numbered the same way.
    fn run(&mut self, watch: &mut dyn FnMut(usize, &Event)) -> [Run; 2] {
        let licensed = self
            .source
            .instructions()
            .filter(|instruction| instruction.licences.contains(Licences::NSZ));
        let components = |value: Value| {
            (0..self.source.ty(value).components.into()).map(move |component| (value, component))
        };
        let empty = || History { rows: Vec::new(), written: [0; LANES], read: [0; LANES] };
        let mut log: FxHashMap<(Value, usize), History> = licensed
            .flat_map(|instruction| components(instruction.result))
            .map(|key| (key, empty()))
            .collect();

        let mut random = SmallRng::seed_from_u64(0);
        let mut choose_freely = |event: Event| {
            for alternative in event.alternatives {
                event.result.adopt(alternative, random.next_u64() & random.next_u64());
            }
            if let Some(history) = log.get_mut(&(event.value, event.component)) {
                history.push(event.result, event.active);
            }
            watch(1, &event);
        };
        let target =
            self.interpreter.run(self.target, self.inputs, Mask::MAX, Some(&mut choose_freely));

        let mut follow = |event: Event| {
            if let Some(history) = log.get_mut(&(event.value, event.component)) {
                let hints = history.next(event.result, event.active);
                for alternative in event.alternatives {
                    event.result.adopt(
                        alternative,
                        event.result.differs_from(&hints) & !alternative.differs_from(&hints),
                    );
                }
            }
            watch(0, &event);
        };
        [self.interpreter.run(self.source, self.inputs, Mask::MAX, Some(&mut follow)), target]
    }

    /// `None` if there are too many choices to tell.
    fn fails_for_every_choice(&mut self, lane: usize, target: &Run) -> Option<bool> {
        // For each point with a real choice: the option taken, and how many there are.
        let mut path: Vec<(usize, usize)> = Vec::new();
        for _ in 0..MAX_SEQUENCES {
            let mut depth = 0;
            let mut follow_path = |event: Event| {
                let mut options = vec![*event.result];
                for alternative in event.alternatives {
                    let seen = |value: &Lanes| (value.bits[lane], value.undefined >> lane & 1);
                    if options.iter().all(|option| seen(option) != seen(alternative)) {
                        options.push(*alternative);
                    }
                }
                if options.len() > 1 {
                    path.extend((depth == path.len()).then_some((0, options.len())));
                    *event.result = options[path[depth].0];
                    depth += 1;
                }
            };
            let source =
                self.interpreter.run(self.source, self.inputs, 1 << lane, Some(&mut follow_path));
            if compare(&source, target, &mut self.interpreter.evaluator).0.is_empty() {
                return Some(false);
            }
            while path.pop_if(|(taken, count)| *taken + 1 == *count).is_some() {}
            match path.last_mut() {
                Some((taken, _)) => *taken += 1,
                None => return Some(true),
            }
        }
        None
    }
}
