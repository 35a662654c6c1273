//! Rewrites that hold only over the reals.
//!
//! Where every float instruction that a rewrite replaced has all five licences, its root may have
//! any value once something has rounded. So such a root is judged only on the inputs where nothing
//! has, on either side. On the others the source takes the target's value, and goes on from there.

use super::changes::{Changes, holds};
use foldproof_interp::{Evaluator, Event, Mask, Operation};
use foldproof_ir::Licences;
use foldproof_ir::program::{Definitions, Flow, Instruction, Value};
use rustc_hash::FxHashSet;

/// The changed values that are licensed in this way.
pub fn free_roots(changes: &Changes) -> FxHashSet<Value> {
    let (source, all) = (changes.source.function, Licences::all());
    if !source.instructions().any(|instruction| instruction.licences == all) {
        return FxHashSet::default();
    }
    // A select or a logic operation has no licences, but may stand on instructions that have.
    let mut is_licensed = vec![false; source.values.len()];
    for instruction in
        Flow::of(source).order.into_iter().flat_map(|id| &source.blocks[id].instructions)
    {
        let mut read = instruction.operands.iter().filter_map(|operand| operand.value());
        is_licensed[instruction.result.index()] = match instruction.opcode.is_float() {
            true => instruction.licences == all,
            false => read.any(|value| is_licensed[value.index()]),
        };
    }
    let free = changes.list.iter().filter(|change| {
        is_licensed[change.old.result.index()]
            && !change.new.iter().any(|new| changes.absorbs_stricter(change, new, all))
    });
    free.map(|change| change.old.result).collect()
}

/// Follows one run, noting the lanes in which something has rounded on the way to each value.
pub struct Roundings<'r, 'f> {
    definitions: &'r Definitions<'f>,
    /// Which instructions can be part of a rewrite, and which values can be inside one.
    is_followed: Box<dyn Fn(&Instruction) -> bool + 'r>,
    first_inner: usize,
    rounded: Vec<Mask>,
}

impl<'r, 'f> Roundings<'r, 'f> {
    pub fn in_source(changes: &'r Changes<'f>) -> Self {
        Self::new(&changes.source, Box::new(|instruction| holds(instruction, Licences::all())), 0)
    }

    pub fn in_target(changes: &'r Changes<'f>, free: &'r FxHashSet<Value>) -> Self {
        let is_followed =
            |new: &Instruction| changes.is_new(new.result) || free.contains(&new.result);
        Self::new(&changes.target, Box::new(is_followed), changes.source.function.values.len())
    }

    fn new(
        definitions: &'r Definitions<'f>,
        is_followed: Box<dyn Fn(&Instruction) -> bool + 'r>,
        first_inner: usize,
    ) -> Self {
        Roundings {
            definitions,
            is_followed,
            first_inner,
            rounded: vec![0; definitions.function.values.len()],
        }
    }

    /// The lanes in which the event's value rests on a rounding, an infinity or a NaN.
    pub fn observe(&mut self, event: &Event, evaluator: &mut Evaluator) -> Mask {
        let followed =
            self.definitions.get(event.value).filter(|(_, found)| (self.is_followed)(found));
        let Some((_, instruction)) = followed else {
            return 0;
        };
        let read = instruction.operands.iter().filter_map(|operand| operand.value());
        let inner = read.filter(|value| value.index() >= self.first_inner);
        let mut lanes = inner.fold(0, |lanes, value| lanes | self.rounded[value.index()]);
        if instruction.opcode.is_float() {
            let operation = Operation::of(instruction, self.definitions.function);
            lanes |= match instruction.modifiers.is_empty() {
                true => !evaluator.exact_lanes(operation, event.operands),
                false => Mask::MAX,
            };
        }
        let stored = &mut self.rounded[event.value.index()];
        *stored = lanes & event.active
            | *stored & if event.component == 0 { !event.active } else { Mask::MAX };
        lanes
    }
}
