//! A sweep that offers each instruction to a rewrite, and keeps the habits that the oracles need.

use crate::{Guard, Ledger, Trail};
use foldproof_ir::program::{BlockId, Definitions, Flow, Instruction, Operand, Type, Value};
use foldproof_ir::{Function, Licences};

pub const PIN_ABSORBED_ZERO: &Guard = &Guard {
    name: "pin-absorbed-zero",
    changes_values: true,
    demands: "an absorbed instruction loses `nsz`",
};

pub const KEEP_STRICTEST_FLAGS: &Guard = &Guard {
    name: "keep-strictest-flags",
    changes_values: true,
    demands: "a new instruction has only the licences that all that it replaces have",
};

/// One instruction, and the means to replace it.
pub struct Site<'s, 'f> {
    /// The instruction on offer. It has no effect.
    pub root: &'f Instruction,
    /// The one that holds the root.
    pub block: BlockId,
    /// Of the function as the sweep found it, less the instructions that it has replaced.
    pub definitions: &'s Definitions<'f>,
    /// How many operands read each value there.
    pub uses: &'s [u32],
    /// For its types, mode and features. Its blocks are half rewritten.
    pub function: &'s mut Function,
    /// Where the rewrite tests its guards and is counted.
    pub ledger: &'s mut Ledger,
    emitted: &'s mut Vec<Instruction>,
    absorbed: &'s mut Vec<Value>,
}

impl Site<'_, '_> {
    /// Puts an instruction with a new value before the root.
    pub fn emit(&mut self, ty: Type, define: impl FnOnce(Value) -> Instruction) -> Operand {
        let result = self.function.declare(ty);
        self.emitted.push(define(result));
        Operand::Value(result)
    }

    /// Puts an instruction in the root's place, with the root's value.
    pub fn replace(&mut self, instruction: Instruction) {
        self.emitted.push(Instruction { result: self.root.result, ..instruction });
    }

    /// Makes the root a copy of an operand or, if that was just emitted, the same instruction.
    pub fn replace_with(&mut self, operand: Operand) {
        let is_new = |value: Value| value.index() >= self.uses.len();
        let fits = self.function.operand_type(operand) == self.function.ty(self.root.result);
        let last = self
            .emitted
            .pop_if(|last| Operand::Value(last.result) == operand && is_new(last.result) && fits);
        self.replace(last.unwrap_or_else(|| Instruction::copy(self.root.result, operand)));
    }

    /// Notes that the replacement does a value's work again, instead of reading it.
    pub fn absorb(&mut self, value: Value) {
        self.absorbed.push(value);
    }
}

/// The licences for what replaces a root and the instructions that it absorbs.
pub fn common_licences<'i>(
    root: &Instruction,
    absorbed: impl IntoIterator<Item = &'i Instruction>,
    ledger: &mut Ledger,
) -> Licences {
    let floats = absorbed.into_iter().filter(|instruction| instruction.opcode.is_float());
    let common = floats.fold(root.licences, |common, instruction| common & instruction.licences);
    if ledger.insists(KEEP_STRICTEST_FLAGS, common != root.licences) {
        common
    } else {
        root.licences
    }
}

/// Offers each instruction that has no effect to `rewrite`, producers first, and says whether any
/// was replaced. `rewrite` returns `Some` once it has replaced the root, and otherwise emits
/// nothing.
pub fn rewrite_each(
    function: &mut Function,
    ledger: &mut Ledger,
    mut rewrite: impl FnMut(&mut Site) -> Option<()>,
) -> bool {
    let before = function.clone();
    let (mut definitions, uses) = (Definitions::of(&before), &before.use_counts());
    let (absorbed, mut changed) = (&mut Vec::new(), false);
    for block in Flow::of(&before).order {
        let emitted = &mut Vec::with_capacity(before.blocks[block].instructions.len());
        for root in &before.blocks[block].instructions {
            let is_offered =
                root.effect.is_none() && !ledger.trail.as_ref().is_some_and(Trail::is_full);
            let mut site = Site {
                root,
                block,
                definitions: &definitions,
                uses,
                function,
                ledger,
                emitted,
                absorbed,
            };
            match is_offered.then(|| rewrite(&mut site)).flatten() {
                Some(()) => {
                    definitions.hide(root.result);
                    ledger.trail.iter_mut().for_each(|trail| trail.push(root.opcode));
                    changed = true;
                }
                None => emitted.push(root.clone()),
            }
        }
        function.blocks[block].instructions = std::mem::take(emitted);
    }

    // A replacement stands for the strict result of what it absorbed. Any other user, however
    // indirect, must see the same zero, so it loses its choice.
    absorbed.sort_unstable();
    for instruction in function.instructions_mut() {
        let has_choice = instruction.licences.contains(Licences::NSZ);
        let matters = has_choice && absorbed.binary_search(&instruction.result).is_ok();
        if ledger.insists(PIN_ABSORBED_ZERO, matters) {
            instruction.licences -= Licences::NSZ;
        }
    }
    changed
}
