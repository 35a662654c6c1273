//! What a sweep rewrote, read off the two functions alone, and the check that it gained no licence.

use foldproof_ir::program::{Definitions, Instruction, Value};
use foldproof_ir::{Function, Licences};
use rustc_hash::FxHashSet;
use std::collections::VecDeque;

/// A value that the target defines in another way.
pub struct Change<'f> {
    pub old: &'f Instruction,
    /// Its new definition, then the instructions with new values that this rests on.
    pub new: Vec<&'f Instruction>,
}

pub struct Changes<'f> {
    pub source: Definitions<'f>,
    pub target: Definitions<'f>,
    pub list: Vec<Change<'f>>,
}

/// Only a float instruction can lack a licence.
pub fn holds(instruction: &Instruction, licences: Licences) -> bool {
    instruction.licences.contains(licences) || !instruction.opcode.is_float()
}

impl<'f> Changes<'f> {
    /// Both functions must be well-formed.
    pub fn between(source: &'f Function, target: &'f Function) -> Self {
        let (source, target) = (Definitions::of(source), Definitions::of(target));
        let mut changes = Changes { source, target, list: Vec::new() };
        let list = changes.target.function.instructions().filter_map(|root| {
            let (_, old) = changes.source.get(root.result)?;
            let only_lost_licences = old.licences.contains(root.licences)
                && (old.opcode, &old.operands, old.modifiers)
                    == (root.opcode, &root.operands, root.modifiers);
            (!only_lost_licences).then(|| Change { old, new: changes.with_new_operands(root) })
        });
        changes.list = list.collect();
        changes
    }

    /// Whether only the target has a value.
    pub fn is_new(&self, value: Value) -> bool {
        value.index() >= self.source.function.values.len()
    }

    fn with_new_operands(&self, root: &'f Instruction) -> Vec<&'f Instruction> {
        let (mut found, mut next) = (vec![root], 0);
        while let Some(&user) = found.get(next) {
            next += 1;
            let values = user.operands.iter().filter_map(|operand| operand.value());
            for (_, producer) in
                values.filter(|&value| self.is_new(value)).filter_map(|v| self.target.get(v))
            {
                found.extend(
                    found.iter().all(|known| known.result != producer.result).then_some(producer),
                );
            }
        }
        found
    }

    /// Whether a new instruction reads past something in the source that lacks some licences: that
    /// is, whether one of its operands leads to the old root, but only through such an instruction.
    pub fn absorbs_stricter(&self, change: &Change, new: &Instruction, licences: Licences) -> bool {
        let mut read = new.operands.iter().filter_map(|operand| operand.value());
        read.any(|value| {
            !self.is_new(value)
                && !self.leads(value, change.old, licences)
                && self.leads(value, change.old, Licences::empty())
        })
    }

    fn leads(&self, value: Value, root: &Instruction, through: Licences) -> bool {
        let (mut pending, mut seen) = (VecDeque::from([root]), FxHashSet::default());
        while let Some(user) = pending.pop_front() {
            for read in user.operands.iter().filter_map(|operand| operand.value()) {
                if read == value {
                    return true;
                }
                let producer = self.source.get(read).map(|(_, producer)| producer);
                pending.extend(
                    producer.filter(|producer| holds(producer, through) && seen.insert(read)),
                );
            }
        }
        false
    }

    /// An instruction of the target with a licence that its root, or something that it absorbed,
    /// lacked. The `excused` licences are not looked at.
    pub fn gained_licence(&self, excused: Licences) -> Option<(Value, Licences)> {
        let pairs =
            self.list.iter().flat_map(|change| change.new.iter().map(move |new| (change, new)));
        { pairs }.find_map(|(change, new)| {
            let is_root = new.result == change.old.result;
            let gained = (new.licences - excused).iter().find(|&licence| {
                let had = if is_root {
                    change.old.licences.contains(licence)
                } else {
                    holds(change.old, licence)
                };
                !had || self.absorbs_stricter(change, new, licence)
            });
            Some((new.result, gained?))
        })
    }
}
