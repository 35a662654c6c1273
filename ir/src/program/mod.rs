//! SSA programs: functions of blocks, phis and instructions.

mod check;
mod dead_code;
mod definitions;
mod encodable;
mod flow;
mod function;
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
use crate::{Base, Features, Licences, Mode, Opcode};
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
        Instruction {
            result,
            opcode,
            licences: Licences::empty(),
            operands: operands.into(),
            modifiers: Modifiers::default(),
            effect: None,
        }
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
