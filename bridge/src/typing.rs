//! Our values are just bits, and other languages' are floats or integers.

use foldproof_ir::program::{BlockId, Exit, Flow, Instruction, Operand, Value};
use foldproof_ir::{Base, Function, Opcode};
use itertools::Itertools;

pub struct Typing<'f> {
    pub function: &'f Function,
    is_float: Vec<bool>,
}

impl<'f> Typing<'f> {
    /// `None` unless the function has only scalars, no modifiers or variables, and only these opcodes.
    pub fn of(function: &'f Function, is_written: fn(Opcode, u8) -> bool) -> Option<Self> {
        let is_plain = function.instructions().all(|step| {
            step.modifiers.is_empty() && is_written(step.opcode, function.size_of(step))
        });
        let returns = function.blocks.iter().any(|block| matches!(block.exit, Exit::Return(_)));
        let are_scalars = function.operands().all(|operand| {
            !matches!(operand, Operand::Component(..))
                && function.operand_type(operand).components == 1
        }) && function
            .parameters
            .iter()
            .all(|&parameter| function.ty(parameter).components == 1);
        let is_float = function.readings().into_iter().map(|base| base == Base::Float).collect();
        let mut typing = Typing { function, is_float };
        for block in Flow::of(function).order.into_iter().map(|id| &function.blocks[id]) {
            for phi in &block.phis {
                typing.is_float[phi.result.index()] |=
                    phi.incoming.iter().any(|&(_, operand)| typing.is_float(operand));
            }
            for step in &block.instructions {
                let mut passed = step
                    .operands
                    .iter()
                    .enumerate()
                    .filter(|&(index, _)| step.opcode.passes_on(index))
                    .peekable();
                typing.is_float[step.result.index()] = match passed.peek() {
                    Some(_) => {
                        typing.is_float[step.result.index()]
                            || passed.any(|(_, &operand)| typing.is_float(operand))
                    }
                    None => step.opcode.output.base == Base::Float,
                };
            }
        }
        (is_plain && returns && are_scalars && function.globals.is_empty()).then_some(typing)
    }

    /// A constant is whatever its user needs.
    pub fn is_float(&self, operand: Operand) -> bool {
        operand
            .value()
            .is_some_and(|value| self.is_float[value.index()] && self.bits(operand) >= 16)
    }

    /// Whether an instruction needs the operand at a position to be a float.
    pub fn takes_float(&self, instruction: &Instruction, index: usize) -> bool {
        match instruction.opcode.passes_on(index) {
            true => self.is_float(Operand::Value(instruction.result)),
            false => instruction.opcode.inputs[index].base == Base::Float,
        }
    }

    /// Each operand, and whether the instruction needs it to be a float.
    pub fn operands(&self, instruction: &Instruction) -> Vec<(Operand, bool)> {
        let operands = instruction.operands.iter().enumerate();
        operands.map(|(index, &operand)| (operand, self.takes_float(instruction, index))).collect()
    }

    /// Each phi that a block leads to, and the operand that the block gives it.
    pub fn phi_operands_from(&self, block: BlockId) -> Vec<(Value, Operand)> {
        let (blocks, mut found) = (&self.function.blocks, Vec::new());
        for &target in blocks[block].exit.targets().iter().dedup() {
            for phi in &blocks[target].phis {
                let given = phi.incoming.iter().filter(|(from, _)| *from == block);
                found.extend(given.map(|&(_, operand)| (phi.result, operand)));
            }
        }
        found
    }

    pub fn bits(&self, operand: Operand) -> u8 {
        self.function.operand_type(operand).bits
    }

    /// What the first return gives.
    pub fn results(&self) -> &'f [Operand] {
        let mut exits = self.function.blocks.iter().map(|block| &block.exit);
        exits.find(|exit| matches!(exit, Exit::Return(_))).map_or(&[], Exit::operands)
    }
}

/// The name of an opcode or, for a conversion, of its family.
pub fn family_name(opcode: Opcode) -> &'static str {
    &opcode.family.unwrap_or(opcode).definition().name
}
