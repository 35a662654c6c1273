//! Calls of built-ins and of subroutines, and the subroutines themselves.

use super::expressions::{Expression, Kind};
use super::{HEIGHT, Position, Writer};
use crate::oracle::Level;
use foldproof_ir::Function;
use foldproof_ir::shader::{Argument, Effect, Place, Role, Shape, Storage, Var, Variable};
use foldproof_ir::syntax::built_in;

/// What decides the precision of a call.
#[derive(Clone, Copy)]
enum Rule {
    Fixed(Level),
    /// That many of its first arguments, and its parameters follow.
    Arguments(usize),
    Sampler,
    Format,
}

/// Each row is as likely as any other.
const BUILT_INS: [(Rule, &[&str]); 14] = [
    (
        Rule::Arguments(3),
        &["min", "max", "min.i32", "max.i32", "min.u32", "max.u32", "min.f32x2", "max.f32x2"],
    ),
    (
        Rule::Arguments(3),
        &["abs", "abs.i32", "floor", "fract", "sqrt", "exp2", "mix", "dot.f32x2", "dot.f32x3"],
    ),
    (Rule::Arguments(3), &["clamp", "smoothstep", "step", "modf"]),
    (Rule::Arguments(1), &["dFdx", "dFdy", "interpolateAtCentroid"]),
    (Rule::Arguments(1), &["interpolateAtOffset", "interpolateAtSample", "bitfieldExtract"]),
    (Rule::Arguments(2), &["bitfieldInsert"]),
    (Rule::Sampler, &["texture"]),
    (Rule::Format, &["imageLoad", "__intrinsic_image_load"]),
    (
        Rule::Fixed(Level::Medium),
        &["bitCount", "findLSB", "findMSB", "unpackHalf2x16", "unpackUnorm4x8", "unpackSnorm4x8"],
    ),
    (Rule::Fixed(Level::High), &["textureSize", "imageSize", "textureGatherOffsets"]),
    (
        Rule::Fixed(Level::High),
        &[
            "floatBitsToInt",
            "floatBitsToUint",
            "intBitsToFloat",
            "uintBitsToFloat",
            "bitfieldReverse",
            "frexp",
            "ldexp",
        ],
    ),
    (
        Rule::Fixed(Level::High),
        &[
            "uaddCarry",
            "usubBorrow",
            "imulExtended",
            "umulExtended",
            "unpackUnorm2x16",
            "unpackSnorm2x16",
        ],
    ),
    (
        Rule::Fixed(Level::High),
        &["packUnorm2x16", "packSnorm2x16", "packHalf2x16", "packUnorm4x8", "packSnorm4x8"],
    ),
    (Rule::Fixed(Level::High), &["atomicAdd", "atomicExchange", "imageAtomicAdd"]),
];

struct Callee {
    name: String,
    rule: Rule,
    formals: Vec<Variable>,
    result: Option<Shape>,
}

impl Callee {
    fn of(function: &Function, rule: Rule) -> Callee {
        let formals = function.formals().map(|(_, formal)| formal.clone()).collect();
        let result =
            function.result_variable().map(|index| function.variables[index].shape.clone());
        Callee { name: function.name.clone(), rule, formals, result }
    }
}

impl Writer<'_, '_, '_> {
    fn callee(&mut self, result: Option<Kind>) -> Callee {
        let known = self.callable.get(self.dice.below(self.callable.len() + 1)).copied();
        let is_own = self.dice.one_in(3);
        let own = known
            .or_else(|| (is_own && self.shader.callees.len() < 3).then(|| self.subroutine(result)));
        if let Some(body) = own.filter(|_| is_own) {
            let function = self.shader.body(body).function;
            let declared = function
                .result_variable()
                .map_or(Level::High, |index| function.variables[index].precision.into());
            return Callee::of(function, Rule::Fixed(declared));
        }
        let (rule, names) = self.dice.pick(&BUILT_INS);
        Callee::of(built_in(self.dice.pick(names)).expect("the library has these"), rule)
    }

    /// Writes a new one, and gives its body's index.
    fn subroutine(&mut self, result: Option<Kind>) -> usize {
        let body = self.shader.callees.len() + 1;
        self.shader.callees.push(Function {
            role: Role::Subroutine,
            ..Function::new(format!("f{body}"), self.shader.mode)
        });
        let caller =
            std::mem::replace(&mut self.at, Position { body, depth: 1, ..Position::default() });
        for _ in 0..=self.dice.below(3) {
            let (storage, shape) = (
                self.dice.pick(&[Storage::In, Storage::In, Storage::Inout, Storage::Out]),
                self.shape(),
            );
            let formal = Variable::new(storage, self.precision(), shape);
            self.function().add_variable(formal);
        }
        let result = result
            .map(|(base, ty)| Shape::Vector(base, ty))
            .or_else(|| self.dice.one_in(2).then(|| self.shape()));
        if let Some(shape) = result {
            let result = Variable::new(Storage::Result, self.precision(), shape);
            self.function().add_variable(result);
        }
        let signature = self.function().variables.len();
        let length = self.dice.below(2);
        self.statements(length);
        for id in (0..signature).map(Var::Own) {
            if self.body().variable(id).storage != Storage::In && !self.dice.one_in(8) {
                self.assign(id.into());
            }
        }
        self.at = caller;
        self.callable.push(body);
        body
    }

    /// Gives the level of the result.
    fn call(
        &mut self,
        callee: &Callee,
        result: impl FnOnce(&mut Self) -> Option<Place>,
        height: usize,
    ) -> Level {
        let mut argument = |formal: &Variable| {
            let place = match formal.storage {
                Storage::In => return self.argument(&formal.shape, height),
                Storage::ConstIn => {
                    self.add_variable(Storage::Constant, formal.shape.clone(), true).into()
                }
                _ => self.place(&formal.shape, true, height),
            };
            let whole = self.whole(&place);
            (Argument::Place(place), whole)
        };
        let (arguments, expressions): (Vec<_>, Vec<_>) =
            callee.formals.iter().map(&mut argument).unzip();
        let highest =
            |count| expressions.iter().take(count).map(|expression| expression.level).max();
        let is_medium = match (
            callee.rule,
            arguments[0].place().map(|place| self.body().locate(place).shape),
        ) {
            (Rule::Fixed(level), _) => level == Level::Medium,
            (Rule::Arguments(count), _) => highest(count) == Some(Level::Medium),
            (Rule::Format, Some(Shape::Image(format))) => {
                format.bits < 16 || (format.bits == 16 && !format.is_normalised())
            }
            (Rule::Sampler | Rule::Format, _) => highest(1) == Some(Level::Medium),
        };
        for (expression, formal) in expressions.into_iter().zip(&callee.formals) {
            let follows = is_medium && matches!(callee.rule, Rule::Arguments(_));
            self.settle(expression, if follows { Level::Medium } else { formal.precision.into() });
        }
        let result = result(self);
        self.perform(Effect::Call { callee: callee.name.as_str().into(), arguments, result });
        if is_medium { Level::Medium } else { Level::High }
    }

    /// `None` if no callee that comes up gives this kind.
    pub(super) fn call_expression(
        &mut self,
        kind @ (base, ty): Kind,
        height: usize,
    ) -> Option<Expression> {
        let (callee, made) = (0..3).find_map(|_| {
            let callee = self.callee(Some(kind));
            let (has, made) = callee.result.as_ref()?.leaf()?;
            (has == base && (made == ty || ty.components == 1)).then_some((callee, made))
        })?;
        let temporary = self.temporary(Shape::Vector(base, made));
        let level = self.call(&callee, |_| Some(temporary.clone()), height);
        let whole = self.read_temporary(temporary, level);
        Some(if made == ty {
            whole
        } else {
            whole.component(self.dice.below(made.components.into()) as u8)
        })
    }

    pub(super) fn call_statement(&mut self) {
        let callee = self.callee(None);
        let through = callee
            .result
            .clone()
            .filter(|shape| shape.leaf().is_some_and(|(_, ty)| ty.bits > 1) && self.dice.one_in(2));
        let Some(shape) = through else {
            self.call(
                &callee,
                |writer| Some(writer.place(callee.result.as_ref()?, true, 1)),
                HEIGHT - 1,
            );
            return;
        };
        let temporary = self.temporary(shape.clone());
        let level = self.call(&callee, |_| Some(temporary.clone()), HEIGHT - 1);
        let value = self.read_temporary(temporary, level).operand;
        let place = self.place(&shape, true, 1);
        self.perform(Effect::Store(place, Argument::Value(value)));
    }
}
