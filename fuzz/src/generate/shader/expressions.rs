//! Expression trees, and their precision.

use super::Writer;
use crate::oracle::Level;
use foldproof_ir::Base;
use foldproof_ir::program::{Instruction, Operand, Type, Value};
use foldproof_ir::shader::{
    Argument, Effect, Narrowed, Place, Precision, Shape, Storage, Variable,
};

pub struct Expression {
    pub operand: Operand,
    pub level: Level,
    /// The operations that wait for a consumer to give them a precision.
    pub waiting: Vec<Value>,
}

/// A kind of number, and a type.
pub type Kind = (Base, Type);

const FLOAT_OPCODES: &[&str] =
    &["fadd", "fmul", "fsub", "fadd", "fmul", "ffma", "fdiv", "fneg", "fmax", "ffloor"];
const INT_OPCODES: &[&str] =
    &["iadd", "isub", "imul", "ineg", "idiv", "imin", "iand", "ishr", "ishl"];
const UINT_OPCODES: &[&str] = &["uadd", "usub", "imul", "udiv", "umax", "ixor", "ushr", "ishl"];

impl Expression {
    fn settled(operand: Operand, level: Level) -> Expression {
        Expression { operand, level, waiting: Vec::new() }
    }

    /// The same, for one component of a vector.
    pub fn component(self, index: u8) -> Expression {
        let operand =
            self.operand.value().map_or(self.operand, |value| Operand::Component(value, index));
        Expression { operand, ..self }
    }
}

impl Writer<'_, '_, '_> {
    /// Hands an expression to a consumer of this level.
    pub(super) fn settle(&mut self, expression: Expression, consumer: Level) {
        for value in expression.waiting.into_iter().filter(|_| consumer == Level::Medium) {
            self.note_mediump(Narrowed::Operation(value));
        }
    }

    /// A place that is read as a whole, which has a level but no operand of its own.
    pub(super) fn whole(&self, place: &Place) -> Expression {
        Expression::settled(Operand::Constant { value: 0, bits: 1 }, self.level_of(place))
    }

    pub(super) fn load(&mut self, place: Place) -> Expression {
        let (base, ty) = self.body().locate(&place).shape.leaf().expect("only a leaf is loaded");
        let (result, level) = (self.function().declare_as(ty, Some(base)), self.level_of(&place));
        self.push(Instruction::with_effect(result, Effect::Load(place)));
        Expression::settled(Operand::Value(result), level)
    }

    pub(super) fn expression(&mut self, kind @ (base, ty): Kind, height: usize) -> Expression {
        let Some(below) = height.checked_sub(1).filter(|_| !self.dice.is_spent()) else {
            return self.leaf(kind, 0);
        };
        let scalar = |base| (base, Type::scalar(32));
        let number = self.dice.pick(&[Base::Float, Base::Float, Base::Int, Base::Uint]);
        let boolean = (Base::Bool, Type::scalar(1));
        match (self.dice.below(16), base) {
            (0..4, _) => self.leaf(kind, below),
            (_, Base::Bool) => {
                let name = match number {
                    Base::Float => self.dice.pick(&["flt", "fge", "feq"]),
                    Base::Int => self.dice.pick(&["ilt", "ine"]),
                    _ => "ult",
                };
                self.operation(name, kind, &[scalar(number); 2], below)
            }
            (4..7, _) if ty.components > 1 => {
                let name = format!("vec{}", ty.components);
                self.operation(&name, kind, &vec![scalar(base); ty.components.into()], below.min(1))
            }
            (4, _) if (number == Base::Float) != (base == Base::Float) => {
                let name = match (number, base) {
                    (Base::Float, Base::Int) => "f2i32",
                    (Base::Float, _) => "f2u32",
                    (Base::Int, _) => "i2f32",
                    _ => "u2f32",
                };
                self.operation(name, kind, &[scalar(number)], below)
            }
            (5, _) => self.operation(
                if base == Base::Float { "b2f32" } else { "b2i32" },
                kind,
                &[boolean],
                below,
            ),
            (7, _) if ty.components == 1 => {
                self.operation("bcsel", kind, &[boolean, kind, kind], below)
            }
            (8, _) if self.at.depth < self.limits.nesting => self.conditional(kind, below),
            (9..11, _) => {
                self.call_expression(kind, below).unwrap_or_else(|| self.leaf(kind, below))
            }
            _ => {
                let name = self.dice.pick(match base {
                    Base::Float => FLOAT_OPCODES,
                    Base::Int => INT_OPCODES,
                    _ => UINT_OPCODES,
                });
                self.operation(
                    name,
                    kind,
                    &vec![kind; foldproof_ir::Opcode::known(name).inputs.len()],
                    below,
                )
            }
        }
    }

    fn operation(
        &mut self,
        name: &str,
        kind: Kind,
        operands: &[Kind],
        height: usize,
    ) -> Expression {
        let parts: Vec<_> = operands.iter().map(|&kind| self.expression(kind, height)).collect();
        let value =
            self.emit(name, kind, &parts.iter().map(|part| part.operand).collect::<Vec<_>>());
        let level = parts.iter().map(|part| part.level).max().unwrap_or(Level::High);
        let waiting = parts.into_iter().flat_map(|part| part.waiting).chain([value]).collect();
        let tree = Expression { operand: Operand::Value(value), level, waiting };
        if level == Level::Unqualified && kind.0 != Base::Bool {
            return tree;
        }
        self.settle(tree, level);
        let level = if kind.0 == Base::Bool { Level::Unqualified } else { level };
        self.at.values.push((value, level));
        Expression::settled(Operand::Value(value), level)
    }

    /// A `?:`, which goes through a temporary.
    fn conditional(&mut self, kind @ (base, ty): Kind, height: usize) -> Expression {
        let (temporary, mut arms) = (self.temporary(Shape::Vector(base, ty)), Vec::new());
        self.branch(|writer, _| {
            let arm = writer.expression(kind, height.min(1));
            writer.perform(Effect::Store(temporary.clone(), Argument::Value(arm.operand)));
            arms.push(arm);
        });
        let level = arms.iter().map(|arm| arm.level).max().unwrap_or(Level::High);
        arms.into_iter().for_each(|arm| self.settle(arm, level));
        self.read_temporary(temporary, level)
    }

    pub(super) fn temporary(&mut self, shape: Shape) -> Place {
        self.function()
            .add_variable(Variable::new(Storage::Temporary, Precision::Highp, shape))
            .into()
    }

    /// `given` is the highest level that it has been assigned.
    pub(super) fn read_temporary(&mut self, temporary: Place, given: Level) -> Expression {
        if given == Level::Medium {
            self.note_mediump(Narrowed::Variable(temporary.variable));
        }
        self.load(temporary)
    }

    /// `height` is for indices.
    fn leaf(&mut self, kind @ (base, ty): Kind, height: usize) -> Expression {
        let function = self.body().function;
        let fits = |value: Value| {
            function.ty(value) == ty
                && function.values[value.index()].kind.unwrap_or(Base::Bool) == base
        };
        let recent = self.at.values.iter().rev().copied().find(|&(value, _)| fits(value));
        let counter = self.at.counters.last().copied().filter(|&value| fits(value));
        match (self.dice.below(12), recent, counter) {
            (0..3, ..) if self.at.body == 0 => self.input(kind),
            (3..5, ..) => {
                let value = self.dice.constant(ty.bits, base);
                Expression::settled(Operand::Constant { value, bits: ty.bits }, Level::Unqualified)
            }
            (5, Some((value, level)), _) => Expression::settled(Operand::Value(value), level),
            (6 | 7, _, Some(counter)) => Expression::settled(Operand::Value(counter), Level::High),
            (6, ..) if kind == (Base::Float, Type::scalar(32)) => {
                let place =
                    self.place(&Shape::Vector(base, Type { components: 2, ..ty }), false, height);
                self.load(place).component(self.dice.below(2) as u8)
            }
            _ => {
                let place = self.place(&Shape::Vector(base, ty), false, height);
                self.load(place)
            }
        }
    }

    fn input(&mut self, (base, ty): Kind) -> Expression {
        let (value, precision) = (self.shader.declare_as(ty, Some(base)), self.precision());
        self.shader.parameters.push(value);
        if base == Base::Bool {
            return Expression::settled(Operand::Value(value), Level::Unqualified);
        }
        self.shader.values[value.index()].precision = precision;
        Expression::settled(Operand::Value(value), precision.into())
    }
}
