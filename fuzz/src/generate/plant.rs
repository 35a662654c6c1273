//! Plants the source of a rule in a program, with operands that meet its conditions or nearly do.
//!
//! Everything here comes from the rule itself, so a user's new rule is exercised like any other.

use super::builder::Builder;
use foldproof_interp::{Kernel, Machine};
use foldproof_ir::bits::mask;
use foldproof_ir::condition::Meaning;
use foldproof_ir::program::{Operand, Type};
use foldproof_ir::rule::{Expr, Guard, Instance, Kind, Reading};
use foldproof_ir::term::Graph;
use foldproof_ir::{Base, Format, Licences, Opcode, special};
use itertools::Itertools;
use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};
use rustc_hash::FxHashMap;

/// One planted part in this many is changed, to make a near miss.
const MISS_ODDS: usize = 24;
const TRIALS: usize = 4096;
const MOST_SEEDS: usize = 256;

/// For each rule at each size, values of its variables' components for which it fires.
#[derive(Default)]
pub struct Seeds(FxHashMap<(usize, Vec<u8>), Vec<Vec<u64>>>);

fn find_seeds(instance: &Instance) -> Vec<Vec<u64>> {
    let mut rule = instance.rule.clone();
    rule.guards.retain(|guard| matches!(guard, Guard::Holds(_)));
    let graph = Graph::default();
    let encoding =
        Instance { rule: &rule, sizes: instance.sizes.clone() }.encode(&graph, Reading::default());
    let inputs = encoding.inputs.iter().take(rule.variables.len());
    let components = inputs
        .flat_map(|input| input.components.iter().map(|&term| (term, input.base)))
        .collect_vec();
    let kernel = Kernel::compile(
        &components.iter().map(|&(term, _)| term).collect_vec(),
        &[encoding.fires],
        TRIALS,
    );

    let mut random = SmallRng::seed_from_u64(0);
    let literals = rule.guards.iter().flat_map(|guard| match guard {
        Guard::Holds(test) => test.walk().collect_vec(),
        Guard::Mode { .. } => Vec::new(),
    });
    let literals = literals
        .filter_map(
            |expr| if let Kind::Literal(literal) = expr.kind { Some(literal) } else { None },
        )
        .collect_vec();
    let mut machine = Machine::default();
    let mut frame = machine.start(&kernel);
    let mut columns = Vec::new();
    for (input, &(term, base)) in components.iter().enumerate() {
        let bits = term.bits();
        let powers = (0..bits)
            .flat_map(|shift| [1 << shift, (1 << shift) - 1, !0 << shift])
            .filter(|_| base != Base::Float);
        let named = literals.iter().map(|literal| literal.at_size(bits));
        let pool = special::values(bits, base)
            .iter()
            .copied()
            .chain(powers)
            .chain(named)
            .map(|value| value & mask(bits));
        let pool = pool.unique().collect_vec();
        // Favour the simplest values, as programs do.
        let mut draw = || {
            let reach = random.random_range(0..pool.len() * 2).min(pool.len() - 1);
            pool[random.random_range(0..=reach)]
        };
        columns.push(std::iter::repeat_with(&mut draw).take(TRIALS).collect_vec());
        frame.set(input, &columns[input]);
    }
    frame.run();
    let mut fires = vec![0; TRIALS];
    frame.get(0, &mut fires);
    let lanes = fires.into_iter().positions(|fires| fires == 1).take(MOST_SEEDS);
    lanes.map(|lane| columns.iter().map(|column| column[lane]).collect()).collect()
}

impl Builder<'_, '_, '_> {
    pub(super) fn plant(&mut self) {
        let palette = self.palette;
        let index = self.dice.below(palette.rules.len());
        let rule = &palette.rules[index];
        let sizes = rule
            .sizes
            .iter()
            .map(|&legal| self.dice.size(legal, palette.scope.sizes))
            .collect_vec();
        let instance = Instance { rule, sizes };

        let occurrences = |variable| {
            rule.source.walk().filter(
                move |expr| matches!(expr.kind, Kind::Variable { index, .. } if index == variable),
            )
        };
        let conditions = |variable| {
            occurrences(variable)
                .flat_map(|expr| &expr.conditions)
                .map(|condition| condition.meaning)
        };
        let is_constant =
            |variable: usize| rule.variables[variable].constant || rule.guard_reads(variable);
        let mut seed = Vec::new();
        if (0..rule.variables.len()).any(is_constant) && !self.dice.one_in(8) {
            let seeds = self
                .seeds
                .0
                .entry((index, instance.sizes.clone()))
                .or_insert_with(|| find_seeds(&instance));
            seed = seeds.get(self.dice.below(seeds.len().max(1))).cloned().unwrap_or_default();
        }

        let mut seed = seed.into_iter();
        let bindings = rule.variables.iter().enumerate().map(|(index, variable)| {
            let ty = Type { bits: instance.sizes[variable.size], components: variable.components };
            let values = (0..ty.components).map(|_| seed.next()).collect_vec();
            if is_constant(index) {
                let constants = values.into_iter().map(|value| match value {
                    Some(value) => Operand::Constant { value, bits: ty.bits },
                    None => self.constant(ty.bits, variable.base),
                });
                let constants = constants.collect_vec();
                self.gather(&constants, ty)
            } else if conditions(index).any(|meaning| matches!(meaning, Meaning::Boolean)) {
                self.comparison(ty)
            } else if conditions(index).any(|meaning| matches!(meaning, Meaning::Range(_))) {
                self.bounded(ty, variable.base, 2)
            } else if self.dice.one_in(2) && variable.base != Base::Bool {
                self.parameter(ty, variable.base)
            } else {
                self.value(ty, variable.base)
            }
        });
        let bindings = bindings.collect_vec();
        self.part(&instance, &rule.source, rule.width, &bindings);
    }

    /// One part of the source, for a user that reads `width` components.
    fn part(
        &mut self,
        instance: &Instance,
        expr: &Expr,
        width: u8,
        bindings: &[Operand],
    ) -> Operand {
        let bits = instance.bits(expr);
        let ty = Type { bits, components: expr.components };
        let whole = match &expr.kind {
            Kind::Operation(operation) => {
                let mut opcode = instance.opcode(expr, operation);
                if self.dice.one_in(MISS_ODDS) {
                    let sizes = || {
                        operation
                            .operands
                            .iter()
                            .map(|operand| instance.bits(operand))
                            .chain([bits])
                    };
                    let fits = |other: &Opcode| {
                        other.slots().zip(sizes()).all(|(slot, bits)| slot.sizes().contains(bits))
                    };
                    opcode = self
                        .dice
                        .pick(&opcode.siblings().filter(fits).chain([opcode]).collect_vec());
                }
                let operands = opcode.inputs.iter().zip(&operation.operands);
                let mut operands = operands
                    .map(|(slot, operand)| {
                        self.part(
                            instance,
                            operand,
                            slot.components.unwrap_or(ty.components),
                            bindings,
                        )
                    })
                    .collect_vec();
                if opcode.commutative && self.dice.one_in(2) {
                    operands.swap(0, 1);
                }
                let licences =
                    if self.dice.one_in(8) { Licences::empty() } else { operation.licences };
                let result = self.emit(opcode, licences, &operands, ty);
                if !std::ptr::eq(expr, &instance.rule.source) && self.dice.one_in(6) {
                    // A second user, which a rewrite must leave in the right.
                    self.emit(Opcode::mov(), Licences::empty(), &[result], ty);
                }
                result
            }
            _ if self.dice.one_in(MISS_ODDS) => {
                return self.operand(Type { bits, components: width }, instance.rule.base_of(expr));
            }
            Kind::Variable { index, .. } => bindings[*index],
            Kind::Literal(literal) => {
                let (value, flipped) = (
                    literal.at_size(bits),
                    literal.at_size(bits) ^ foldproof_ir::bits::sign_bit(bits),
                );
                let odds = if literal.matches(flipped, bits) { 2 } else { MISS_ODDS };
                Operand::Constant {
                    value: if self.dice.one_in(odds) { flipped } else { value },
                    bits,
                }
            }
        };
        match expr.reading(&self.function, whole, width).as_slice() {
            &[operand] => operand,
            components => self.gather(components, Type { bits, components: width }),
        }
    }

    fn gather(&mut self, components: &[Operand], ty: Type) -> Operand {
        match Opcode::vector(ty.components) {
            Some(vector) => self.emit(vector, Licences::empty(), components, ty),
            None => components[0],
        }
    }

    /// A value from operations that limit their result's range, in some way or other.
    fn bounded(&mut self, ty: Type, base: Base, depth: usize) -> Operand {
        if depth == 0 || self.dice.one_in(8) {
            return self.operand(ty, base);
        }
        let format = Format::of(ty.bits).filter(|_| base == Base::Float);
        let name = self.dice.pick(match format {
            Some(_) => &[
                "fabs", "fneg", "fsat", "ffloor", "fceil", "fsign", "fmax", "fmin", "fmul", "b2f",
                "i2f", "u2f", "f2f", "bcsel",
            ][..],
            None => &["iand", "ushr", "umin", "imax", "iabs", "b2i", "u2u", "bcsel"],
        });
        let Some(opcode) = Opcode::named(name).and_then(|opcode| opcode.at_size(ty.bits)) else {
            return self.operand(ty, base);
        };
        let size = if opcode.output.bits.is_some() {
            self.dice.size(opcode.sizes(), self.palette.scope.sizes)
        } else {
            ty.bits
        };
        let mut operands = Vec::new();
        for slot in &opcode.inputs {
            let ty = slot.type_at(size, ty.components);
            operands.push(match (operands.last(), self.dice.below(3)) {
                (Some(&previous), 0) if self.function.operand_type(previous) == ty => previous,
                (Some(_), 1) => self.constant(ty.bits, slot.base),
                _ if slot.base == Base::Bool => self.value(ty, Base::Bool),
                _ => {
                    self.bounded(ty, if opcode.passes_on(1) { base } else { slot.base }, depth - 1)
                }
            });
        }
        self.emit(opcode, Licences::empty(), &operands, ty)
    }
}
