//! Plants the source of a rule in a program, with operands that meet its conditions or nearly do.
//!
//! Everything here comes from the rule itself, so a user's new rule is exercised like any other.
//! The near misses are the same for every shape: another opcode, operand or sign, a licence less, a
//! modifier more, a second user, another block, vectors in place of scalars.

use super::builder::Builder;
use super::decorate::Fit;
use super::seeds::ShapeId;
use foldproof_ir::bits::sign_bit;
use foldproof_ir::condition::Meaning;
use foldproof_ir::program::{Operand, Type};
use foldproof_ir::rule::{Expr, Instance, Kind, Operation};
use foldproof_ir::{Base, Licences, Opcode, Rule};
use itertools::Itertools;

/// One planted part in this many is changed, to make a near miss.
const MISS_ODDS: usize = 20;
/// How many shapes may stand on one another.
const MAX_STACK: usize = 3;

/// A shape at fixed sizes, with an operand for each variable.
struct Planting<'r> {
    instance: Instance<'r>,
    bindings: Vec<Operand>,
    /// How many components each scalar of the shape gets.
    lanes: u8,
}

impl Planting<'_> {
    fn ty(&self, expr: &Expr) -> Type {
        Type { bits: self.instance.bits(expr), components: expr.components * self.lanes }
    }
}

pub(super) fn is_componentwise(rule: &Rule) -> bool {
    let mut slots =
        rule.source.operations().flat_map(|operation| operation.opcode.definition().slots());
    slots.all(|slot| slot.components.is_none())
        && rule.source.walk().all(|expr| expr.swizzle.is_empty())
}

fn conditions_on(rule: &Rule, variable: usize) -> impl Iterator<Item = Meaning> {
    let is_it =
        move |expr: &&Expr| matches!(expr.kind, Kind::Variable { index, .. } if index == variable);
    let conditions = rule.source.walk().filter(is_it).flat_map(|expr| &expr.conditions);
    conditions.map(|condition| condition.meaning)
}

impl<'a> Builder<'a, '_, '_> {
    pub(super) fn plant(&mut self) {
        let (id, rule) = self.pick_shape();
        let sizes = self.sizes_for(rule);
        let is_packed =
            self.dice.one_in(10) && is_componentwise(rule) && self.palette.dialect.is_none();
        let lanes = if is_packed { 2 } else { 1 };
        let planting = self.bind(id, Instance { rule, sizes }, lanes, 1);
        let (root, is_private) = (&rule.source, !self.dice.one_in(4));
        let body = |builder: &mut Self| {
            let operands = builder.operands(&planting, root);
            let users = if builder.dice.one_in(6) { 2 } else { 1 };
            for user in 0..users {
                let miss_odds = if user == 0 { MISS_ODDS } else { 2 };
                let mut emit = |builder: &mut Self| {
                    builder.operation(&planting, root, &operands, miss_odds, Fit::Any);
                };
                match builder.dice.below(if user == 0 { 16 } else { 4 }) {
                    2 if builder.may_nest() => builder.branch(&mut emit),
                    3 if builder.may_loop() => builder.repeat(&mut emit),
                    _ => emit(builder),
                }
            }
        };
        if is_private { self.privately(body) } else { body(self) }
    }

    fn pick_shape(&mut self) -> (ShapeId, &'a Rule) {
        let shapes = &self.palette.shapes;
        let list = self.dice.below(shapes.len());
        let index = self.dice.below(shapes[list].len());
        ((list, index), &shapes[list][index])
    }

    fn sizes_for(&mut self, rule: &Rule) -> Vec<u8> {
        rule.sizes.iter().map(|&legal| self.dice.size(legal, self.palette.scope.sizes)).collect()
    }

    /// Some shape whose result has this type, for another shape to stand on.
    fn stacked(&mut self, (ty, base): (Type, Base), height: usize) -> Option<Operand> {
        let is_typed = self.palette.dialect.is_some();
        let (id, rule) = (0..4).map(|_| self.pick_shape()).find(|(_, rule)| {
            rule.width == ty.components
                && rule.sizes[rule.source.size].contains(ty.bits)
                && !(is_typed
                    && (rule.base_of(&rule.source) == Base::Float) != (base == Base::Float))
        })?;
        let mut sizes = self.sizes_for(rule);
        sizes[rule.source.size] = ty.bits;
        let planting = self.bind(id, Instance { rule, sizes }, 1, height + 1);
        Some(self.privately(|builder| builder.part(&planting, &rule.source, ty.components)))
    }

    fn bind<'r>(
        &mut self,
        id: ShapeId,
        instance: Instance<'r>,
        lanes: u8,
        height: usize,
    ) -> Planting<'r> {
        let rule = instance.rule;
        let is_constant =
            |variable: usize| rule.variables[variable].constant || rule.guard_reads(variable);
        let mut seed = Vec::new();
        if (0..rule.variables.len()).any(is_constant) && !self.dice.one_in(8) {
            let seeds = self.seeds.of(id, &instance);
            seed = seeds.get(self.dice.below(seeds.len().max(1))).cloned().unwrap_or_default();
        }

        let mut seed = seed.into_iter();
        let bindings = rule.variables.iter().enumerate().map(|(index, variable)| {
            // A scalar where a vector is needed stands for copies of itself.
            let lanes =
                if lanes == 1 || is_constant(index) || self.dice.one_in(4) { 1 } else { lanes };
            let ty = Type {
                bits: instance.sizes[variable.size],
                components: variable.components * lanes,
            };
            let values = (0..ty.components).map(|_| seed.next()).collect_vec();
            if is_constant(index) {
                let constants = values.into_iter().map(|value| match value {
                    Some(value) => Operand::Constant { value, bits: ty.bits },
                    None => self.constant(ty.bits, variable.base),
                });
                let constants = constants.collect_vec();
                self.gather(&constants, ty)
            } else {
                self.free_operand(rule, index, ty, height)
            }
        });
        Planting { bindings: bindings.collect(), instance, lanes }
    }

    /// What a variable stands for, if it need not be a constant.
    fn free_operand(&mut self, rule: &Rule, variable: usize, ty: Type, height: usize) -> Operand {
        let base = rule.variables[variable].base;
        let has_condition = |test: fn(Meaning) -> bool| conditions_on(rule, variable).any(test);
        let may_ignore = rule.source.operations().any(|operation| operation.opcode.passes_on(1));
        if self.dice.one_in(if may_ignore { 6 } else { 64 }) {
            self.partial(ty, base)
        } else if has_condition(|it| matches!(it, Meaning::Boolean))
            || (base == Base::Bool && ty.bits > 1)
        {
            let depth = self.dice.below(3);
            self.bounded(ty, Base::Bool, depth)
        } else if has_condition(|it| matches!(it, Meaning::Range(_))) {
            self.bounded(ty, base, 2)
        } else if base == Base::Bool {
            self.value(ty, base)
        } else if height < MAX_STACK
            // The fewer variables a shape has, the more it depends on what they stand for.
            && self.dice.one_in(2 * rule.variables.len().pow(2))
            && let Some(shape) = self.stacked((ty, base), height)
        {
            shape
        } else if self.dice.one_in(3) {
            self.value(ty, base)
        } else {
            self.parameter(ty, base)
        }
    }

    /// One part of the source, for a user that reads `width` components.
    fn part(&mut self, planting: &Planting, expr: &Expr, width: u8) -> Operand {
        let (bits, rule) = (planting.instance.bits(expr), planting.instance.rule);
        let whole = match &expr.kind {
            Kind::Operation(_) => {
                let operands = self.operands(planting, expr);
                let result = self.operation(planting, expr, &operands, MISS_ODDS, Fit::SameType);
                if self.dice.one_in(8) {
                    // A second user, which a rewrite must leave in the right.
                    self.emit_plain(Opcode::mov(), &[result], planting.ty(expr));
                }
                result
            }
            _ if self.dice.one_in(MISS_ODDS) => {
                return self.operand(Type { bits, components: width }, rule.base_of(expr));
            }
            Kind::Variable { index, .. } => planting.bindings[*index],
            Kind::Literal(literal) => {
                let (value, flipped) =
                    (literal.at_size(bits), literal.at_size(bits) ^ sign_bit(bits));
                let odds = if literal.matches(flipped, bits) { 2 } else { MISS_ODDS };
                Operand::Constant {
                    value: if self.dice.one_in(odds) { flipped } else { value },
                    bits,
                }
            }
        };
        match expr.reading(&self.function, whole, width).as_slice() {
            &[Operand::Component(value, _)] if self.dice.one_in(MISS_ODDS / 4) => {
                Operand::Component(value, self.dice.below(expr.components.into()) as u8)
            }
            &[operand] => operand,
            components => self.gather(components, Type { bits, components: width }),
        }
    }

    fn operands(&mut self, planting: &Planting, expr: &Expr) -> Vec<Operand> {
        let slots = expr
            .operation()
            .into_iter()
            .flat_map(|operation| &operation.opcode.definition().inputs);
        let widths = slots.map(|slot| slot.components.unwrap_or(planting.ty(expr).components));
        widths
            .zip(expr.operands())
            .map(|(width, operand)| self.part(planting, operand, width))
            .collect()
    }

    /// The instruction for an operation of the source. One in `miss_odds` has another opcode.
    fn operation(
        &mut self,
        planting @ Planting { instance, .. }: &Planting,
        expr: &Expr,
        operands: &[Operand],
        miss_odds: usize,
        fit: Fit,
    ) -> Operand {
        let operation @ &Operation { mut licences, .. } =
            expr.operation().expect("this is an operation");
        let mut opcode = instance.opcode(expr, operation);
        if self.dice.one_in(miss_odds) {
            let sizes = expr.operands().iter().chain([expr]).map(|part| instance.bits(part));
            opcode = self.stand_in(opcode, &sizes.collect_vec());
        }
        let mut operands = operands.to_vec();
        if opcode.commutative && self.dice.one_in(2) {
            operands.swap(0, 1);
        }
        if opcode.is_float() && instance.rule.is_inexact() {
            licences = Licences::all();
        }
        if !licences.is_empty() && self.dice.one_in(6) {
            licences -= self.dice.pick(&licences.iter().collect_vec());
        }
        self.emit(opcode, licences, &operands, planting.ty(expr), fit)
    }

    /// An opcode that fits in another's place, whose operands and result have these sizes.
    fn stand_in(&mut self, opcode: Opcode, sizes: &[u8]) -> Opcode {
        let fits = |other: &Opcode| {
            let slots = || other.slots().zip(opcode.slots()).zip(sizes.iter().copied());
            other.inputs.len() == opcode.inputs.len()
                && slots().all(|((new, old), bits)| {
                    new.components == old.components && new.sizes().contains(bits)
                })
                && slots()
                    .filter(|((new, _), _)| new.bits.is_none())
                    .map(|(_, bits)| bits)
                    .all_equal()
        };
        let mut others = opcode.siblings().filter(fits).collect_vec();
        if others.is_empty() || self.dice.one_in(2) {
            let all = self.palette.all.iter().copied();
            others = all
                .filter(|other| other.is_conversion == opcode.is_conversion)
                .filter(fits)
                .collect();
        }
        others.get(self.dice.below(others.len().max(1))).copied().unwrap_or(opcode)
    }

    pub(super) fn gather(&mut self, components: &[Operand], ty: Type) -> Operand {
        match Opcode::vector(ty.components) {
            Some(vector) => self.emit_plain(vector, components, ty),
            None => components[0],
        }
    }
}
