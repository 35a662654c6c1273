//! From a value to the instruction that defines it.

use super::{BlockId, Function, Instruction, Operand, Value};

/// An index of one function's instructions by their results.
pub struct Definitions<'f> {
    /// The function that is indexed.
    pub function: &'f Function,
    instructions: Vec<Option<(BlockId, &'f Instruction)>>,
}

impl<'f> Definitions<'f> {
    /// Leaves out the function's callees.
    pub fn of(function: &'f Function) -> Self {
        let mut instructions = vec![None; function.values.len()];
        for (id, block) in function.blocks.iter().enumerate() {
            for instruction in
                block.instructions.iter().filter(|instruction| instruction.effect.is_none())
            {
                instructions[instruction.result.index()] = Some((id, instruction));
            }
        }
        Definitions { function, instructions }
    }

    /// `None` for a parameter, a phi, a load, or a value that was hidden.
    pub fn get(&self, value: Value) -> Option<(BlockId, &'f Instruction)> {
        *self.instructions.get(value.index())?
    }

    /// The instruction whose whole result an operand is.
    pub fn producer(&self, operand: Operand) -> Option<&'f Instruction> {
        let Operand::Value(value) = operand else {
            return None;
        };
        Some(self.get(value)?.1)
    }

    /// Keeps later matches from looking into a value.
    pub fn hide(&mut self, value: Value) {
        self.instructions[value.index()] = None;
    }

    /// The operand of the same type that an operand is a plain copy of, through one instruction.
    pub fn original(&self, operand: Operand) -> Option<Operand> {
        let ty = self.function.operand_type(operand);
        if ty.components == 1 {
            return self.copied(operand);
        }
        self.producer(operand)?.copied().filter(|&source| self.function.operand_type(source) == ty)
    }

    /// The same for a scalar, which may also go through a vector constructor.
    fn copied(&self, operand: Operand) -> Option<Operand> {
        let (_, instruction) = self.get(operand.value()?)?;
        let index = if let Operand::Component(_, index) = operand { index.into() } else { 0 };
        match instruction.operands.as_slice() {
            _ if !instruction.opcode.is_gather() || !instruction.is_bare() => None,
            &[source] => Some(self.function.component(source, index)),
            components => Some(components[index]),
        }
    }

    /// The value of one component of an operand, if that is a constant.
    pub fn constant(&self, operand: Operand, component: usize) -> Option<u64> {
        let scalar = self.function.component(operand, component);
        scalar.constant().or_else(|| self.copied(scalar)?.constant())
    }
}
