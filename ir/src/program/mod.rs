//! SSA programs: functions of blocks, phis and instructions.

mod check;
mod dead_code;
mod definitions;
mod encodable;
mod flow;
mod fusions;
mod modifiers;
mod print;

pub(crate) use check::MAX_COMPONENTS;
pub use check::{Problem, Site};
pub use definitions::Definitions;
pub use flow::Flow;
pub use fusions::Fusions;
pub use modifiers::{Destination, Encoding, Modifiers, Omod, Source, Stages, Step};
pub use print::Names;
pub(crate) use print::complete;

use crate::shader::{Effect, Precision, Role, Variable};
use crate::{Base, Features, Format, Licences, Mode, Opcode};
use smallvec::SmallVec;
use std::sync::Arc;

/// An index into [`Function::values`]. A value keeps its index through every pass.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Debug)]
pub struct Value(pub u32);

/// An index into [`Function::blocks`].
pub type BlockId = usize;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Type {
    pub bits: u8,
    pub components: u8,
}

#[derive(Clone, PartialEq, Debug)]
pub struct Declaration {
    pub ty: Type,
    /// The kind of number that the source language says it is. Only such a value can be narrowed.
    pub kind: Option<Base>,
    /// Of a parameter.
    pub precision: Precision,
    pub name: Option<Arc<str>>,
}

/// Where a vector is needed, a scalar operand stands for that many copies of itself.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Operand {
    Value(Value),
    Component(Value, u8),
    Constant { value: u64, bits: u8 },
}

#[derive(Clone, PartialEq, Debug)]
pub struct Instruction {
    pub result: Value,
    pub opcode: Opcode,
    pub licences: Licences,
    pub operands: SmallVec<[Operand; 3]>,
    pub modifiers: Modifiers,
    /// A load, store or call. Its opcode means nothing, and its operands are in here.
    pub effect: Option<Box<Effect>>,
}

#[derive(Clone, PartialEq, Debug)]
pub struct Phi {
    pub result: Value,
    pub incoming: Vec<(BlockId, Operand)>,
}

#[derive(Clone, PartialEq, Debug)]
pub enum Exit {
    Jump(BlockId),
    /// Goes to the first target if the 1-bit condition is set.
    Branch(Operand, [BlockId; 2]),
    Return(Vec<Operand>),
}

#[derive(Clone, PartialEq, Debug)]
pub struct Block {
    pub name: Option<Arc<str>>,
    pub phis: Vec<Phi>,
    pub instructions: Vec<Instruction>,
    pub exit: Exit,
}

#[derive(Clone, PartialEq, Debug, Default)]
pub struct Function {
    pub name: String,
    pub mode: Mode,
    pub features: Features,
    pub parameters: Vec<Value>,
    /// Every value that is or once was defined.
    pub values: Vec<Declaration>,
    /// The function starts at the first.
    pub blocks: Vec<Block>,
    pub role: Role,
    /// Its own, which start afresh at each call.
    pub variables: Vec<Variable>,
    /// Only the entry has these two.
    pub globals: Vec<Variable>,
    pub callees: Vec<Function>,
}

impl Value {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl Type {
    /// That of a store or a call.
    pub const NOTHING: Type = Type { bits: 1, components: 0 };

    pub const fn scalar(bits: u8) -> Type {
        Type { bits, components: 1 }
    }
}

impl Operand {
    pub fn value(self) -> Option<Value> {
        match self {
            Operand::Value(value) | Operand::Component(value, _) => Some(value),
            Operand::Constant { .. } => None,
        }
    }

    pub fn constant(self) -> Option<u64> {
        match self {
            Operand::Constant { value, .. } => Some(value),
            _ => None,
        }
    }
}

impl Instruction {
    /// An instruction with no licences and no modifiers.
    pub fn new(result: Value, opcode: Opcode, operands: &[Operand]) -> Instruction {
        let (licences, modifiers) = Default::default();
        Instruction { result, opcode, licences, operands: operands.into(), modifiers, effect: None }
    }

    pub fn with_effect(result: Value, effect: Effect) -> Instruction {
        let opcode = Opcode::known(crate::opcode::EFFECT);
        Instruction { effect: Some(effect.into()), ..Instruction::new(result, opcode, &[]) }
    }

    /// Whether it is a store or a call.
    pub fn writes(&self) -> bool {
        self.effect.as_deref().is_some_and(|effect| !matches!(effect, Effect::Load(_)))
    }

    /// The operands of its opcode or its effect.
    pub fn reads(&self) -> impl Iterator<Item = Operand> {
        self.operands.iter().copied().chain(self.effect.iter().flat_map(|effect| effect.operands()))
    }

    pub fn reads_mut(&mut self) -> impl Iterator<Item = &mut Operand> {
        self.operands
            .iter_mut()
            .chain(self.effect.iter_mut().flat_map(|effect| effect.operands_mut()))
    }

    pub fn copy(result: Value, source: Operand) -> Instruction {
        Instruction::new(result, Opcode::mov(), &[source])
    }

    /// What the instruction copies, if that is all it does.
    pub fn copied(&self) -> Option<Operand> {
        (self.opcode == Opcode::mov() && self.is_bare()).then(|| self.operands[0])
    }

    /// Whether the instruction has neither licences nor modifiers.
    pub fn is_bare(&self) -> bool {
        self.licences.is_empty() && self.modifiers.is_empty()
    }
}

impl Exit {
    pub fn targets(&self) -> &[BlockId] {
        match self {
            Exit::Jump(target) => std::slice::from_ref(target),
            Exit::Branch(_, targets) => targets,
            Exit::Return(_) => &[],
        }
    }

    pub fn targets_mut(&mut self) -> &mut [BlockId] {
        match self {
            Exit::Jump(target) => std::slice::from_mut(target),
            Exit::Branch(_, targets) => targets,
            Exit::Return(_) => &mut [],
        }
    }

    pub fn operands(&self) -> &[Operand] {
        match self {
            Exit::Jump(_) => &[],
            Exit::Branch(condition, _) => std::slice::from_ref(condition),
            Exit::Return(results) => results,
        }
    }

    pub fn operands_mut(&mut self) -> &mut [Operand] {
        match self {
            Exit::Jump(_) => &mut [],
            Exit::Branch(condition, _) => std::slice::from_mut(condition),
            Exit::Return(results) => results,
        }
    }
}

impl Default for Block {
    fn default() -> Block {
        Block {
            name: None,
            phis: Vec::new(),
            instructions: Vec::new(),
            exit: Exit::Return(Vec::new()),
        }
    }
}

impl Block {
    /// The values that the phis and instructions define, in order.
    pub fn definitions(&self) -> impl Iterator<Item = Value> {
        let phis = self.phis.iter().map(|phi| phi.result);
        phis.chain(self.instructions.iter().map(|instruction| instruction.result))
    }
}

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

    pub fn ty(&self, value: Value) -> Type {
        self.values[value.index()].ty
    }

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

    pub fn instructions(&self) -> impl Iterator<Item = &Instruction> {
        self.blocks.iter().flat_map(|block| &block.instructions)
    }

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
