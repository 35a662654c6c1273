//! Building a function, and walking its values, instructions and operands.

use super::{
    Block, Declaration, Destination, Exit, Function, Instruction, Operand, Source, Type, Value,
};
use crate::shader::Precision;
use crate::{Base, Format, Licences, Mode};

impl Function {
    /// A function with one empty block.
    pub fn new(name: impl Into<String>, mode: Mode) -> Function {
        Function { name: name.into(), mode, blocks: vec![Block::default()], ..Function::default() }
    }

    /// Makes a value, which the caller must then define.
    pub fn declare(&mut self, ty: Type) -> Value {
        self.declare_as(ty, None)
    }

    /// The same for a value that may have a kind. A boolean has none.
    pub fn declare_as(&mut self, ty: Type, kind: Option<Base>) -> Value {
        let kind = kind.filter(|&kind| kind != Base::Bool);
        self.values.push(Declaration { ty, kind, precision: Precision::Highp, name: None });
        Value(self.values.len() as u32 - 1)
    }

    /// The type with which the value was declared.
    pub fn ty(&self, value: Value) -> Type {
        self.values[value.index()].ty
    }

    /// A component or a constant is a scalar.
    pub fn operand_type(&self, operand: Operand) -> Type {
        match operand {
            Operand::Value(value) => self.ty(value),
            Operand::Component(value, _) => Type::scalar(self.ty(value).bits),
            Operand::Constant { bits, .. } => Type::scalar(bits),
        }
    }

    /// The scalar operand that is read as component `index` of an operand.
    pub fn component(&self, operand: Operand, index: usize) -> Operand {
        match operand {
            Operand::Value(value) if self.ty(value).components > 1 => {
                Operand::Component(value, index as u8)
            }
            scalar => scalar,
        }
    }

    /// In the order of the blocks' indices, without phis or those of callees.
    pub fn instructions(&self) -> impl Iterator<Item = &Instruction> {
        self.blocks.iter().flat_map(|block| &block.instructions)
    }

    /// In the order of [`Function::instructions`].
    pub fn instructions_mut(&mut self) -> impl Iterator<Item = &mut Instruction> {
        self.blocks.iter_mut().flat_map(|block| &mut block.instructions)
    }

    /// The number of instructions and phis.
    pub fn size(&self) -> usize {
        self.blocks.iter().map(|block| block.phis.len() + block.instructions.len()).sum()
    }

    /// Every operand of every phi, instruction and exit.
    pub fn operands(&self) -> impl Iterator<Item = Operand> {
        self.reads().map(|(operand, _)| operand)
    }

    /// The same, each with its modifiers.
    pub fn reads(&self) -> impl Iterator<Item = (Operand, Source)> {
        self.blocks.iter().flat_map(|block| {
            let plain = |&operand| (operand, Source::empty());
            let phis = block.phis.iter().flat_map(|phi| &phi.incoming).map(|(_, operand)| operand);
            let instructions = block.instructions.iter().flat_map(|instruction| {
                let operands = instruction.reads().enumerate();
                operands.map(|(index, operand)| (operand, instruction.modifiers.source(index)))
            });
            phis.map(plain).chain(instructions).chain(block.exit.operands().iter().map(plain))
        })
    }

    /// In the order of [`Function::operands`].
    pub fn operands_mut(&mut self) -> impl Iterator<Item = &mut Operand> {
        self.blocks.iter_mut().flat_map(|block| {
            let phis =
                block.phis.iter_mut().flat_map(|phi| &mut phi.incoming).map(|(_, operand)| operand);
            let instructions = block.instructions.iter_mut().flat_map(Instruction::reads_mut);
            phis.chain(instructions).chain(block.exit.operands_mut())
        })
    }

    /// How many operands read each value.
    pub fn use_counts(&self) -> Vec<u32> {
        let mut counts = vec![0; self.values.len()];
        self.operands().filter_map(Operand::value).for_each(|value| counts[value.index()] += 1);
        counts
    }

    /// The value and size of each component of each parameter: the layout of one input.
    pub fn input_layout(&self) -> impl Iterator<Item = (Value, u8)> {
        self.parameters.iter().flat_map(|&parameter| {
            let ty = self.ty(parameter);
            std::iter::repeat_n((parameter, ty.bits), ty.components.into())
        })
    }

    /// The types that the function returns.
    pub fn result_types(&self) -> Vec<Type> {
        let exit = self
            .blocks
            .iter()
            .map(|block| &block.exit)
            .find(|exit| matches!(exit, Exit::Return(_)));
        exit.into_iter().flat_map(Exit::operands).map(|&result| self.operand_type(result)).collect()
    }

    /// The same function with its values numbered in order and without gaps.
    pub fn renumbered(&self) -> Function {
        let callees = self.callees.iter().map(Function::renumbered).collect();
        let mut function = Function { values: Vec::new(), callees, ..self.clone() };
        let mut numbers = vec![Value(0); self.values.len()];
        let results = function.blocks.iter_mut().flat_map(|block| {
            let phis = block.phis.iter_mut().map(|phi| &mut phi.result);
            phis.chain(block.instructions.iter_mut().map(|instruction| &mut instruction.result))
        });
        for value in function.parameters.iter_mut().chain(results) {
            numbers[value.index()] = Value(function.values.len() as u32);
            function.values.push(self.values[value.index()].clone());
            *value = numbers[value.index()];
        }
        for operand in function.operands_mut() {
            if let Operand::Value(value) | Operand::Component(value, _) = operand {
                *value = numbers[value.index()];
            }
        }
        function
    }

    /// Whether each value is best shown as a float or as an integer, judging by its producer and
    /// users.
    pub fn readings(&self) -> Vec<Base> {
        let mut bases = vec![Base::Int; self.values.len()];
        for instruction in self.instructions() {
            let Instruction { result, opcode, operands, modifiers, .. } = instruction;
            let is_half = |index| modifiers.source(index).intersects(Source::HALF);
            let read = operands.iter().enumerate().map(|(i, a)| a.value().filter(|_| !is_half(i)));
            let written = (modifiers.destination != Destination::HighHalf).then_some(*result);
            for (value, slot) in read.chain([written]).zip(opcode.slots()) {
                if let Some(value) = value.filter(|_| slot.base == Base::Float) {
                    bases[value.index()] = Base::Float;
                }
            }
        }
        bases
            .into_iter()
            .zip(&self.values)
            .map(|(base, value)| value.kind.unwrap_or(base))
            .collect()
    }

    /// The size that the instruction's unsized operands and result share; 32 if it has none.
    pub fn size_of(&self, instruction: &Instruction) -> u8 {
        let Instruction { opcode, operands, modifiers, .. } = instruction;
        match opcode.inputs.iter().position(|slot| slot.bits.is_none()) {
            Some(index) => {
                modifiers.source(index).read_bits(self.operand_type(operands[index]).bits)
            }
            None if opcode.output.bits.is_none() => self.ty(instruction.result).bits,
            None => 32,
        }
    }

    /// The licences that the mode gives an instruction which states none. They are those of its
    /// float result's width or, failing that, of its float operands'.
    pub fn default_licences(&self, instruction: &Instruction) -> Licences {
        let float = instruction.opcode.slots().filter(|slot| slot.base == Base::Float).last();
        let format = float.and_then(|slot| Format::of(slot.bits_at(self.size_of(instruction))));
        format.map_or(Licences::empty(), |format| self.mode.unpreserved[format as usize])
    }
}
