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

pub use crate::bits::Type;
pub use crate::opcode::Omod;
pub(crate) use check::MAX_COMPONENTS;
pub use check::{Problem, Site};
pub use definitions::Definitions;
pub use flow::Flow;
pub use fusions::Fusions;
pub use modifiers::{Destination, Encoding, Modifiers, Source, Stages, Step};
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

/// What is known of a value apart from its definition.
#[derive(Clone, PartialEq, Debug)]
pub struct Declaration {
    /// Every definition and use must agree with it.
    pub ty: Type,
    /// The kind of number that the source language says it is. Only such a value can be narrowed.
    pub kind: Option<Base>,
    /// Of a parameter.
    pub precision: Precision,
    /// Without its `%`. A value that has none is printed by its index.
    pub name: Option<Arc<str>>,
}

/// Where a vector is needed, a scalar operand stands for that many copies of itself.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Operand {
    /// The whole of a value.
    Value(Value),
    /// One component of a value, from 0.
    Component(Value, u8),
    /// A scalar.
    Constant {
        /// Zero-extended.
        value: u64,
        /// Its size.
        bits: u8,
    },
}

/// An opcode applied to operands, or else an effect.
#[derive(Clone, PartialEq, Debug)]
pub struct Instruction {
    /// For a store or a call, a value of [`Type::NOTHING`].
    pub result: Value,
    /// Never an unsized conversion, unless there is an effect.
    pub opcode: Opcode,
    /// All that it has, including those that the mode grants.
    pub licences: Licences,
    /// One for each of the opcode's inputs.
    pub operands: SmallVec<[Operand; 3]>,
    /// Only those that are [encodable](Function::encodable).
    pub modifiers: Modifiers,
    /// A load, store or call. Its opcode means nothing, and its operands are in here.
    pub effect: Option<Box<Effect>>,
}

/// A value that depends on the block from which control came.
#[derive(Clone, PartialEq, Debug)]
pub struct Phi {
    /// Defined when the block is entered.
    pub result: Value,
    /// One operand for each predecessor.
    pub incoming: Vec<(BlockId, Operand)>,
}

/// How a block ends.
#[derive(Clone, PartialEq, Debug)]
pub enum Exit {
    /// Always goes to this block.
    Jump(BlockId),
    /// Goes to the first target if the 1-bit condition is set.
    Branch(Operand, [BlockId; 2]),
    /// Only the entry has operands here; a callee has a `result` variable.
    Return(Vec<Operand>),
}

/// A straight run of instructions. The default is empty, and returns nothing.
#[derive(Clone, PartialEq, Debug)]
pub struct Block {
    /// A block that has none is printed by its index.
    pub name: Option<Arc<str>>,
    /// All take their values at once, before the instructions.
    pub phis: Vec<Phi>,
    /// In the order in which they run.
    pub instructions: Vec<Instruction>,
    /// Taken after the last instruction.
    pub exit: Exit,
}

/// A whole program if it is the entry, or else one of the entry's callees.
#[derive(Clone, PartialEq, Debug, Default)]
pub struct Function {
    /// Calls find a callee by it.
    pub name: String,
    /// A callee has its entry's.
    pub mode: Mode,
    /// A callee has its entry's.
    pub features: Features,
    /// The program's inputs. A callee has [formals](Function::formals) instead.
    pub parameters: Vec<Value>,
    /// Every value that is or once was defined.
    pub values: Vec<Declaration>,
    /// The function starts at the first.
    pub blocks: Vec<Block>,
    /// Whether it is the entry, or which kind of callee.
    pub role: Role,
    /// Its own, which start afresh at each call.
    pub variables: Vec<Variable>,
    /// Only the entry has any.
    pub globals: Vec<Variable>,
    /// Only the entry has any. They include those that only other callees call.
    pub callees: Vec<Function>,
}

impl Value {
    /// Into [`Function::values`], or any table that runs parallel to it.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl Operand {
    /// The value that is read, in whole or in part; `None` for a constant.
    pub fn value(self) -> Option<Value> {
        match self {
            Operand::Value(value) | Operand::Component(value, _) => Some(value),
            Operand::Constant { .. } => None,
        }
    }

    /// A constant's bits. [`Definitions::constant`] also looks through a copy.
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

    /// A load, store or call.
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

    /// In the order of [`Instruction::reads`].
    pub fn reads_mut(&mut self) -> impl Iterator<Item = &mut Operand> {
        self.operands
            .iter_mut()
            .chain(self.effect.iter_mut().flat_map(|effect| effect.operands_mut()))
    }

    /// A bare `mov`.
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
    /// The blocks that may run next, perhaps with a repeat.
    pub fn targets(&self) -> &[BlockId] {
        match self {
            Exit::Jump(target) => std::slice::from_ref(target),
            Exit::Branch(_, targets) => targets,
            Exit::Return(_) => &[],
        }
    }

    /// In the order of [`Exit::targets`].
    pub fn targets_mut(&mut self) -> &mut [BlockId] {
        match self {
            Exit::Jump(target) => std::slice::from_mut(target),
            Exit::Branch(_, targets) => targets,
            Exit::Return(_) => &mut [],
        }
    }

    /// The condition, or the returned values.
    pub fn operands(&self) -> &[Operand] {
        match self {
            Exit::Jump(_) => &[],
            Exit::Branch(condition, _) => std::slice::from_ref(condition),
            Exit::Return(results) => results,
        }
    }

    /// In the order of [`Exit::operands`].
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
