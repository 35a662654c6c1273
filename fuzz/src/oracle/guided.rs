//! The GUIDED oracle, of which EXACT is the case with no choices.
//!
//! The target runs first, picking its zeros' signs at random, and logs its values by instruction
//! and execution count. The source then runs, and at each licensed instruction adopts the logged
//! value if its own operands allow that result. So the source's run is always a legal one: a bad
//! hint can raise an alarm, but cannot hide a fault.
//!
//! Only the entry function has choices; its callees run strictly on both sides.
//!
//! A hint is missing where the target has absorbed the licensed instruction. Before an alarm
//! stands, every sequence of the source's choices is therefore tried for that input.
//!
//! A wrong pass often leaves a loop endless, and watching that use up its iterations is slow. So a
//! target is cut short once it has run several times as long as its source, and an alarm that rests
//! on that stands only if one unwatched run goes the whole way without returning.

use super::changes::Changes;
use super::compare::{Engines, compare};
use super::history::{Hint, History};
use super::inexact::{Roundings, free_roots};
use super::{Share, Symptom};
use foldproof_interp::{Event, Evidence, LANES, Lanes, Mask, Run, Trace, lanes_of};
use foldproof_ir::program::{Fusions, Value};
use foldproof_ir::{Format, Licences};
use foldproof_opt::Liberties;
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use rustc_hash::{FxHashMap, FxHashSet};

/// An input with more sequences of choices than this is left unjudged.
const MAX_SEQUENCES: usize = 256;
/// How many suspect inputs of a block are searched. The rest are left unjudged.
const MAX_SUSPECTS: usize = 4;
/// A target gets the least of these iteration counts that it needs, or that is [`SLACK`] times what
/// the source needs.
const SHORT_BUDGETS: [u32; 2] = [128, 1024];
const SLACK: u32 = 4;

/// What a pass says that it does, and the roots that it says it rewrote inexactly.
#[derive(Clone, Copy)]
pub struct Freedom<'f> {
    pub liberties: Liberties,
    pub claimed: &'f [Value],
}

pub struct Pair<'p> {
    changes: &'p Changes<'p>,
    inputs: &'p [Lanes],
    engines: &'p mut Engines,
    fusions: Option<Fusions>,
    free: FxHashSet<Value>,
    log: FxHashMap<(Value, usize), History>,
    /// How many iterations the target gets, if not all that the interpreter allows.
    budget: Option<u32>,
}

/// What it takes to say that a target does not return.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rigour {
    /// It runs several times as long as its source.
    Suspect,
    /// It uses up all the iterations that the interpreter allows.
    Confirm,
}

/// Picks an instruction's result from the strict one, the others that are allowed, and a hint.
type Choose<'c> = &'c mut dyn FnMut(&mut Lanes, &[Lanes], &Hint);

fn follow_hint(result: &mut Lanes, options: &[Lanes], hint: &Hint) {
    for option in options {
        let wanted = &hint.value.bits;
        result
            .adopt(option, hint.given & result.differs_from(wanted) & !option.differs_from(wanted));
    }
}

impl<'p> Pair<'p> {
    pub fn new(
        changes: &'p Changes,
        Freedom { liberties, claimed }: Freedom,
        inputs: &'p [Lanes],
        engines: &'p mut Engines,
    ) -> Self {
        // A sum that the sweep has left alone has its strict result in the target.
        let changed = changes.list.iter().map(|change| change.old);
        let fusions = liberties.fuses.then(|| Fusions::of(&changes.source, changed)).flatten();
        let is_inexact = liberties.is_inexact || !claimed.is_empty();
        let mut free = if is_inexact { free_roots(changes) } else { FxHashSet::default() };
        free.retain(|root| liberties.is_inexact || claimed.contains(root));
        Pair { changes, inputs, engines, fusions, free, log: FxHashMap::default(), budget: None }
    }

    /// A lane that shows a fault.
    pub fn check(&mut self, share: &mut Share, rigour: Rigour) -> Option<(usize, Symptom)> {
        if let Some(target) = self.run_target_briefly() {
            let mut counted = *share;
            let found = self.judge(&target, &mut counted);
            let cut_short = found.as_ref().map_or(0, |(lane, _)| target.exhausted & 1 << lane);
            if cut_short == 0 || rigour == Rigour::Suspect || self.never_returns(cut_short) {
                *share = counted;
                return found;
            }
        }
        self.budget = None;
        let target = self.run_target(&mut |_| {});
        self.judge(&target, share)
    }

    /// `None` if the source is too long for any of the short budgets.
    fn run_target_briefly(&mut self) -> Option<Run> {
        SHORT_BUDGETS.into_iter().find_map(|budget| {
            self.budget = Some(budget);
            let target = self.run_target(&mut |_| {});
            let Pair { changes, inputs, engines, .. } = self;
            let is_enough = target.exhausted == 0 || {
                let source = engines.interpreter.within(budget / SLACK, |interpreter| {
                    interpreter.run(changes.source.function, inputs, target.exhausted, None)
                });
                source.exhausted == 0
            };
            is_enough.then_some(target)
        })
    }

    /// Of the target, with its strict results.
    fn never_returns(&mut self, lanes: Mask) -> bool {
        let Pair { changes, inputs, engines, .. } = self;
        engines.interpreter.run(changes.target.function, inputs, lanes, None).exhausted == lanes
    }

    fn judge(&mut self, target: &Run, share: &mut Share) -> Option<(usize, Symptom)> {
        let source = self.run_source(Mask::MAX, &mut follow_hint, &mut |_| {});
        let (failures, compared) = compare(&source, target, &mut self.engines.evaluator);
        let components = self.changes.source.function.output_count() as u64;

        let suspects = failures.iter().fold(0, |all, (lanes, _)| all | lanes);
        let mut unjudged = u64::from(suspects.count_ones());
        let lane = lanes_of(suspects).take(MAX_SUSPECTS).find(|&lane| {
            let fails = self.fails_for_every_choice(lane, target);
            unjudged -= u64::from(fails.is_some());
            fails == Some(true)
        });
        share.outputs += components * LANES as u64;
        share.compared +=
            compared.saturating_sub(if lane.is_some() { 0 } else { unjudged * components });

        let lane = lane?;
        let (_, symptom) = failures.into_iter().find(|(lanes, _)| lanes >> lane & 1 == 1)?;
        Some((lane, symptom))
    }

    pub fn explain(&mut self, lane: usize) -> [Evidence; 2] {
        let functions = [self.changes.source.function, self.changes.target.function];
        let [mut before, mut after] =
            functions.map(|function| Trace::new(function, self.inputs, lane));
        let target = self.run_target(&mut |event| after.record(event));
        let source =
            self.run_source(Mask::MAX, &mut follow_hint, &mut |event| before.record(event));
        [before.evidence(&source), after.evidence(&target)]
    }

    fn run_target(&mut self, watch: &mut dyn FnMut(&Event)) -> Run {
        let Pair {
            changes,
            inputs,
            engines: Engines { interpreter, evaluator },
            fusions,
            free,
            log,
            budget,
        } = self;
        let source = changes.source.function;
        let licensed = source
            .instructions()
            .filter(|instruction| instruction.licences.contains(Licences::NSZ));
        let sums = fusions.iter().flat_map(|fusions| fusions.sums.values());
        let hinted = licensed.map(|instruction| &instruction.result).chain(sums).chain(&*free);
        let components = |&value: &Value| {
            (0..source.ty(value).components.into()).map(move |index| (value, index))
        };
        *log = hinted.flat_map(components).map(|key| (key, History::default())).collect();

        let mut roundings = (!free.is_empty()).then(|| Roundings::in_target(changes, free));
        let mut random = SmallRng::seed_from_u64(0);
        let mut guide = |event: Event| {
            if event.body > 0 {
                return watch(&event);
            }
            for alternative in event.alternatives {
                event.result.adopt(alternative, random.next_u64() & random.next_u64());
            }
            let rounded =
                roundings.as_mut().map_or(0, |roundings| roundings.observe(&event, evaluator));
            if let Some(history) = log.get_mut(&(event.value, event.component)) {
                history.push(&Hint { value: *event.result, given: event.active, rounded });
            }
            watch(&event);
        };
        interpreter.within(budget.unwrap_or(interpreter.iterations), |interpreter| {
            interpreter.run(changes.target.function, inputs, Mask::MAX, Some(&mut guide))
        })
    }

    fn run_source(&mut self, active: Mask, choose: Choose, watch: &mut dyn FnMut(&Event)) -> Run {
        let Pair {
            changes,
            inputs,
            engines: Engines { interpreter, evaluator },
            fusions,
            free,
            log,
            ..
        } = self;
        log.values_mut().for_each(History::rewind);
        let mut roundings = (!free.is_empty()).then(|| Roundings::in_source(changes));
        let mut fused: FxHashMap<(Value, usize), Vec<Lanes>> = FxHashMap::default();
        let mut guide = |event: Event| {
            if event.body > 0 {
                return watch(&event);
            }
            let key = (event.value, event.component);
            if changes.is_new(event.value) {
                if let Some(&sum) =
                    fusions.as_ref().and_then(|fusions| fusions.sums.get(&event.value))
                {
                    let options = fused.entry((sum, event.component)).or_default();
                    options.extend([*event.result].iter().chain(event.alternatives));
                }
                return;
            }
            let rounded =
                roundings.as_mut().map_or(0, |roundings| roundings.observe(&event, evaluator));
            if let Some(history) = log.get_mut(&key) {
                let hint = history.next(event.active);
                let Lanes { undefined, opaque, .. } = *event.result;
                choose(
                    event.result,
                    &[event.alternatives, &fused.remove(&key).unwrap_or_default()].concat(),
                    &hint,
                );
                if free.contains(&event.value) {
                    let bits = changes.source.function.ty(event.value).bits;
                    let zeros = are_zero(event.result, bits) & are_zero(&hint.value, bits);
                    event.result.adopt(
                        &hint.value,
                        hint.given & (rounded | hint.rounded | zeros & !hint.value.undefined),
                    );
                }
                // The strict result is always allowed, and so is anything where that is undefined.
                event.result.undefined |= undefined;
                event.result.opaque |= opaque;
            }
            watch(&event);
        };
        let function =
            fusions.as_ref().map_or(changes.source.function, |fusions| &fusions.function);
        interpreter.run(function, inputs, active, Some(&mut guide))
    }

    /// `None` if there are too many choices to tell.
    fn fails_for_every_choice(&mut self, lane: usize, target: &Run) -> Option<bool> {
        // For each point with a real choice: the option taken, and how many there are.
        let mut path: Vec<(usize, usize)> = Vec::new();
        for _ in 0..MAX_SEQUENCES {
            let mut depth = 0;
            let mut follow_path = |result: &mut Lanes, alternatives: &[Lanes], _: &Hint| {
                let mut options = vec![*result];
                for alternative in alternatives {
                    let seen = |value: &Lanes| (value.bits[lane], value.undefined >> lane & 1);
                    if options.iter().all(|option| seen(option) != seen(alternative)) {
                        options.push(*alternative);
                    }
                }
                if options.len() > 1 {
                    path.extend((depth == path.len()).then_some((0, options.len())));
                    *result = options[path[depth].0];
                    depth += 1;
                }
            };
            let source = self.run_source(1 << lane, &mut follow_path, &mut |_| {});
            if compare(&source, target, &mut self.engines.evaluator).0.is_empty() {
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

/// The lanes that hold +0 or -0.
fn are_zero(value: &Lanes, bits: u8) -> Mask {
    let is = |zero| !value.differs_from(&[zero; LANES]);
    Format::of(bits).map_or(0, |format| is(0) | is(format.sign()))
}
