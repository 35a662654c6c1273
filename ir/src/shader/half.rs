//! What it means to run part of a 32-bit program at 16 bits, and how to say which part.

use super::{Body, Role, Var};
use crate::program::{Instruction, Step, Value};
use crate::{Base, Function, Opcode};
use smallvec::SmallVec;
use std::collections::BTreeSet;

/// The parts of a source that run, or are stored, at 16 bits.
pub type Witness = BTreeSet<Choice>;

/// One operation or variable at 16 bits. [`Context::choice`] makes them.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub struct Choice {
    /// The default for a global, wherever that is used.
    pub context: Context,
    /// Within the function that the context leads to.
    pub narrowed: Narrowed,
}

/// A function as some caller sees it. A user's is the same for all, but each call of a built-in has
/// its own.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Debug, Default)]
pub struct Context {
    /// See [`super::Body::index`].
    pub body: usize,
    /// The calls of built-ins that lead on from there.
    pub calls: SmallVec<[Value; 2]>,
}

/// What can be put at 16 bits.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Narrowed {
    /// Narrows its operands, computes at 16 bits, and widens its result.
    Operation(Value),
    /// Narrows all that is written to it, its first value included.
    Variable(Var),
}

impl Context {
    /// That of the entry or a subroutine, by its [index](Body::index).
    pub fn of_body(body: usize) -> Context {
        Context { body, ..Context::default() }
    }

    /// That of a built-in which is called from here.
    pub fn within(&self, call: Value) -> Context {
        Context { body: self.body, calls: self.calls.iter().copied().chain([call]).collect() }
    }

    /// That of any function which is called from here.
    pub fn of_call(&self, call: Value, callee: Body) -> Context {
        match callee.function.role {
            Role::Subroutine => Context::of_body(callee.index),
            _ => self.within(call),
        }
    }

    /// Names something here as a [`Witness`] does.
    pub fn choice(&self, narrowed: Narrowed) -> Choice {
        let is_global = matches!(narrowed, Narrowed::Variable(Var::Global(_)));
        Choice { context: if is_global { Context::default() } else { self.clone() }, narrowed }
    }
}

/// Rounds a float as the mode says, or truncates an integer.
pub fn narrowing(base: Base) -> Step {
    (Opcode::known(if base == Base::Float { "f2f16" } else { "u2u16" }), 32)
}

/// From 16 bits to 32: exact for a float, and sign-extending only for [`Base::Int`].
pub fn widening(base: Base) -> Step {
    let name = match base {
        Base::Float => "f2f32",
        Base::Int => "i2i32",
        Base::Uint | Base::Bool => "u2u32",
    };
    (Opcode::known(name), 16)
}

/// An operation's 16-bit form.
pub struct Half {
    /// What runs in place of the opcode.
    pub step: Step,
    /// The kind of number that each operand is narrowed as. A boolean or a shift count is not.
    pub operands: SmallVec<[Option<Base>; 4]>,
    /// The kind that the result is widened as, unless it is a boolean.
    pub result: Option<Base>,
}

impl Half {
    /// The kinds of number that are narrowed or widened.
    pub fn kinds(&self) -> impl Iterator<Item = Base> {
        self.operands.iter().copied().chain([self.result]).flatten()
    }
}

impl Function {
    /// `None` unless the instruction works on 32-bit values that have a kind, reads each as that
    /// kind, and has an opcode that exists at 16 bits.
    pub fn half(&self, instruction: &Instruction) -> Option<Half> {
        let Instruction { opcode, operands, result, modifiers, effect, .. } = instruction;
        let (size, bits) = (self.size_of(instruction), self.ty(*result).bits);
        let kind = self.values[result.index()].kind.filter(|_| bits == 32);
        let is_float = |base| base == Base::Float;
        let only_moves = |index| opcode.passes_on(index) && !opcode.is_float();
        let changes_kind = opcode.family.filter(|_| opcode.inputs[0].base != opcode.output.base);
        let step = match (changes_kind, size) {
            _ if effect.is_some() || !modifiers.is_empty() => None,
            (Some(family), 1 | 32) => {
                family.at_size(16).filter(|_| bits == 32).map(|half| (half, size.min(16)))
            }
            (None, 32) => (opcode.output.bits.is_none() || bits == 1).then_some((*opcode, 16)),
            _ => None,
        };
        let step = step.filter(|(half, size)| half.sizes().contains(*size))?;
        let is_as_made =
            |kind| only_moves(operands.len() - 1) || is_float(kind) == is_float(opcode.output.base);
        let result = if bits == 1 { None } else { Some(kind.filter(|&kind| is_as_made(kind))?) };

        let kinds =
            opcode.inputs.iter().zip(operands).enumerate().map(|(index, (slot, operand))| {
                if slot.bits.is_some() || size == 1 {
                    return Some(None);
                }
                let read = if only_moves(index) { kind? } else { slot.base };
                let held =
                    operand.value().map_or(Some(read), |value| self.values[value.index()].kind)?;
                (is_float(held) == is_float(read) && read != Base::Bool).then_some(Some(read))
            });
        Some(Half { step, operands: kinds.collect::<Option<_>>()?, result })
    }
}
