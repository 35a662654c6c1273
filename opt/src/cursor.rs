//! Writes a function's blocks again, one instruction at a time.

use foldproof_ir::program::{BlockId, Exit, Instruction, Operand, Type};
use foldproof_ir::shader::{Effect, Variable};
use foldproof_ir::{Function, Opcode};
use itertools::Itertools;

/// A function that is being written, and the instructions that go at its current point.
pub struct Cursor<'f> {
    pub function: &'f mut Function,
    pub instructions: Vec<Instruction>,
}

impl Cursor<'_> {
    pub fn emit(&mut self, ty: Type, opcode: Opcode, operands: &[Operand]) -> Operand {
        let result = self.function.declare(ty);
        self.instructions.push(Instruction::new(result, opcode, operands));
        Operand::Value(result)
    }

    pub fn perform(&mut self, effect: Effect) {
        self.instructions
            .push(Instruction::with_effect(self.function.declare(Type::NOTHING), effect));
    }

    /// The first value of a variable's leaf of type `ty`, which starts at scalar `offset`.
    pub fn initial(&mut self, variable: &Variable, offset: usize, ty: Type) -> Operand {
        let scalar = |index| Operand::Constant {
            value: variable.initial.get(index).copied().unwrap_or(0),
            bits: ty.bits,
        };
        let scalars = (offset..).take(ty.components.into()).map(scalar).collect_vec();
        let vector = Opcode::vector(ty.components).filter(|_| !scalars.iter().all_equal());
        vector.map_or(scalars[0], |vector| self.emit(ty, vector, &scalars))
    }

    /// Makes the instructions so far the whole of a block's.
    pub fn fill(&mut self, block: BlockId) {
        self.function.blocks[block].instructions = std::mem::take(&mut self.instructions);
    }

    /// The same, with another exit.
    pub fn end(&mut self, block: BlockId, exit: Exit) {
        self.fill(block);
        self.function.blocks[block].exit = exit;
    }
}
