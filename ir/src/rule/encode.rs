//! A rule at fixed sizes as terms: when it fires, what each side computes, and whether they agree.
//!
//! The rule's variables stand for defined values. A pass must therefore not move a possibly
//! undefined value out of a position where the source could ignore it.

use super::{Expr, Guard, Instance, Kind, Operation};
use crate::condition::{Meaning, is_boolean};
use crate::literal::Literal;
use crate::lower::{Lowering, Scalar};
use crate::term::{Direction, Graph, Term};
use crate::{Base, Controls, Format, Licences, Opcode, Rule};

/// How to read a rule.
#[derive(Clone, Copy, Default)]
pub struct Reading {
    /// The float mode of both sides.
    pub controls: Controls,
    /// Licences that every float instruction of the source has, beyond those written on it.
    pub granted: Licences,
    /// Where the domain of the reals applies.
    pub over_reals: OverReals,
}

/// The sides on which division by zero and domain errors are undefined.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum OverReals {
    /// Both sides have their IEEE 754 results.
    #[default]
    Neither,
    /// The replacement and the guards have their IEEE 754 results.
    Source,
    /// The guards too, and one that is undefined passes.
    Both,
}

/// One instance of a rule in one mode, as terms of one graph.
pub struct Encoding<'r, 'g> {
    /// The rule that is encoded.
    pub rule: &'r Rule,
    /// The rule's variables in order, then each `=0.0` of the source.
    pub inputs: Vec<Input<'g>>,
    /// For each [`crate::Control`], whether the mode is as the guards ask.
    pub suits_mode: [bool; 2],
    /// The other guards and the conditions on constants, which a pass can evaluate.
    pub decidable: Term<'g>,
    /// Those and every other condition.
    pub fires: Term<'g>,
    /// The pattern, with any granted licences.
    pub source: Side<'r, 'g>,
    /// The replacement, with only the licences written on it.
    pub target: Side<'r, 'g>,
    /// Per component, whether the results match as far as the rule's users can tell.
    pub agrees: Vec<Term<'g>>,
    /// The controls that either side or a guard could depend on.
    pub consulted: Controls,
}

/// Something that a counterexample gives a value to.
pub struct Input<'g> {
    /// The variable's, or `=0.0` with a prime for each earlier one.
    pub name: String,
    /// How a report should read it.
    pub base: Base,
    /// For a variable, each is a variable of the graph.
    pub components: Vec<Term<'g>>,
}

/// What a rule's source or its replacement computes.
pub struct Side<'r, 'g> {
    /// The side's whole expression.
    pub root: &'r Expr,
    /// Each operation and its value, operands first.
    pub steps: Vec<(&'r Expr, Vec<Scalar<'g>>)>,
    /// One for each of the rule's [components](Rule::width).
    pub result: Vec<Scalar<'g>>,
    /// See [`Lowering::choices`].
    pub choices: Vec<Term<'g>>,
}

impl<'g> Side<'_, 'g> {
    /// Whether every component of the result is.
    pub fn is_defined(&self) -> Term<'g> {
        self.result[0].bits.graph().all(self.result.iter().map(|value| !value.undefined))
    }
}

impl<'r> Instance<'r> {
    /// Makes new variables in the graph at each call.
    pub fn encode<'g>(&self, graph: &'g Graph, reading: Reading) -> Encoding<'r, 'g> {
        let rule = self.rule;
        let inputs = rule.variables.iter().map(|variable| Input {
            name: variable.name.clone(),
            base: variable.base,
            components: (0..variable.components)
                .map(|_| graph.variable(self.sizes[variable.size]))
                .collect(),
        });
        let mut encoder = Encoder {
            instance: self,
            graph,
            lowering: Lowering::new(graph, reading.controls),
            inputs: inputs.collect(),
            steps: Vec::new(),
            granted: Some(reading.granted),
            decidable: graph.boolean(true),
            assumed: graph.boolean(true),
            suits_mode: [true; 2],
        };

        let width = rule.width.into();
        encoder.lowering.over_reals = reading.over_reals != OverReals::Neither;
        let source = encoder.side(&rule.source, width);
        encoder.granted = None;
        encoder.lowering.over_reals = reading.over_reals == OverReals::Both;
        let target = encoder.side(&rule.target, width);
        encoder.assume_usable(&source.result);
        let results = source.result.iter().zip(&target.result);
        let agrees =
            results.map(|(&a, &b)| encoder.observe(a).matches(encoder.observe(b))).collect();

        encoder.guards(&rule.guards);
        let Encoder { decidable, suits_mode, .. } = encoder;
        let consulted = encoder.lowering.consulted;
        let fires = decidable & encoder.assumed & graph.boolean(suits_mode == [true; 2]);
        Encoding {
            rule,
            inputs: encoder.inputs,
            suits_mode,
            decidable,
            fires,
            source,
            target,
            agrees,
            consulted,
        }
    }
}

impl<'g> Encoding<'_, 'g> {
    /// Whether the rule fires on a defined source.
    pub fn applies(&self) -> Term<'g> {
        self.fires & self.source.is_defined()
    }

    /// Whether, for the choices made on both sides, the target fails to refine the source.
    pub fn fails(&self) -> Term<'g> {
        self.fires & self.fires.graph().any(self.wrong_components())
    }

    /// The same for each component of the result, whether or not the rule fires.
    pub fn wrong_components(&self) -> impl Iterator<Item = Term<'g>> {
        let components = self.source.result.iter().zip(&self.target.result).zip(&self.agrees);
        components
            .map(|((source, target), &agrees)| !source.undefined & (target.undefined | !agrees))
    }
}

struct Encoder<'i, 'r, 'g> {
    instance: &'i Instance<'r>,
    graph: &'g Graph,
    lowering: Lowering<'g>,
    inputs: Vec<Input<'g>>,
    steps: Vec<(&'r Expr, Vec<Scalar<'g>>)>,
    /// The extra licences, while encoding the source.
    granted: Option<Licences>,
    decidable: Term<'g>,
    assumed: Term<'g>,
    suits_mode: [bool; 2],
}

impl<'r, 'g> Encoder<'_, 'r, 'g> {
    fn side(&mut self, root: &'r Expr, width: usize) -> Side<'r, 'g> {
        let result = self.operand(root, width, Base::Uint);
        let steps = std::mem::take(&mut self.steps);
        let choices = std::mem::take(&mut self.lowering.choices);
        Side { root, steps, result, choices }
    }

    /// The `width` components that a user reads as `base`.
    fn operand(&mut self, expr: &'r Expr, width: usize, base: Base) -> Vec<Scalar<'g>> {
        let value = match &expr.kind {
            Kind::Variable { index, .. } => {
                self.inputs[*index].components.iter().map(|&term| Scalar::plain(term)).collect()
            }
            Kind::Literal(literal) => self.literal(expr, *literal),
            Kind::Operation(operation) => self.operation(expr, operation),
        };
        let read: Vec<_> = (0..width).map(|index| value[expr.component(index)]).collect();
        let bits: Vec<_> = read.iter().map(|scalar| scalar.bits).collect();
        if base == Base::Bool && self.granted.is_some() {
            self.assumed = self.assumed & self.graph.all(bits.iter().copied().map(is_boolean));
        }
        if let Kind::Variable { index, .. } = expr.kind {
            let constant = self.instance.rule.variables[index].constant;
            for condition in &expr.conditions {
                let holds = match condition.meaning {
                    Meaning::Flushed => Some(self.is_flushed(&bits)),
                    _ => condition.constrain(&bits, base, constant),
                };
                let holds = holds.unwrap_or(self.graph.boolean(true));
                let conjunction = if constant { &mut self.decidable } else { &mut self.assumed };
                *conjunction = *conjunction & holds;
            }
        }
        read
    }

    /// Whether the components are floats that the mode would leave as they are.
    fn is_flushed(&mut self, components: &[Term<'g>]) -> Term<'g> {
        let graph = self.graph;
        graph.all(components.iter().map(|&a| match Format::of(a.bits()) {
            Some(_) => a.is_nan() | self.lowering.flush(a).feq(a),
            None => graph.boolean(false),
        }))
    }

    fn literal(&mut self, expr: &Expr, literal: Literal) -> Vec<Scalar<'g>> {
        let bits = self.instance.bits(expr);
        let constant = self.graph.constant(literal.at_size(bits), bits);
        let mut components = vec![constant; expr.components.into()];
        if literal == Literal::EqualTo(0.0) {
            components.fill_with(|| constant.like(0.0).unless(self.graph.variable(1), -0.0));
            let earlier = self.inputs.len() - self.instance.rule.variables.len();
            let name = format!("=0.0{}", "'".repeat(earlier));
            self.inputs.push(Input { name, base: Base::Float, components: components.clone() });
        }
        self.assumed =
            self.assumed & self.graph.boolean(literal.matches(literal.at_size(bits), bits));
        components.into_iter().map(Scalar::plain).collect()
    }

    fn operation(&mut self, expr: &'r Expr, operation: &'r Operation) -> Vec<Scalar<'g>> {
        let opcode = self.instance.opcode(expr, operation);
        let operands: Vec<_> = (opcode.inputs.iter().zip(&operation.operands))
            .map(|(slot, operand)| {
                self.operand(operand, slot.components.unwrap_or(expr.components).into(), slot.base)
            })
            .collect();
        let granted = self.granted.filter(|_| opcode.is_float()).unwrap_or_default();
        let value = self.evaluate(opcode, operation.licences | granted, &operands, expr.components);

        for checked in expr.conditions.iter().filter_map(|condition| condition.unwrapped(opcode)) {
            let checked = self.evaluate(checked, Licences::empty(), &operands, expr.components);
            let exact =
                checked.iter().zip(&value).map(|(a, b)| !a.undefined & a.bits.equals(b.bits));
            self.assumed = self.assumed & self.graph.all(exact);
        }
        self.steps.push((expr, value.clone()));
        value
    }

    fn evaluate(
        &mut self,
        opcode: Opcode,
        licences: Licences,
        operands: &[Vec<Scalar<'g>>],
        components: u8,
    ) -> Vec<Scalar<'g>> {
        let mut value = Vec::new();
        for round in 0..opcode.rounds(components) {
            let inputs =
                opcode.reads(round).map(|(operand, component)| operands[operand][component]);
            let inputs: Vec<_> = inputs.collect();
            let mut results = self.lowering.apply(opcode, licences, &inputs);
            if let Some(alternative) = opcode.alternative {
                let others = self.lowering.apply(alternative, licences, &inputs);
                let choice = self.graph.variable(1);
                self.lowering.choices.push(choice);
                for (result, other) in results.iter_mut().zip(others) {
                    *result = Scalar::select(choice, other, *result);
                }
            }
            value.extend(results);
        }
        value
    }

    /// Leaves out the results on which the rule's users are undefined.
    fn assume_usable(&mut self, result: &[Scalar<'g>]) {
        let conditions = &self.instance.rule.source.conditions;
        if conditions.iter().any(|condition| matches!(condition.meaning, Meaning::UsedAsIndex)) {
            let floats = result.iter().filter(|value| Format::of(value.bits.bits()).is_some());
            self.assumed =
                self.assumed & self.graph.all(floats.map(|value| value.float.is_finite()));
        }
    }

    /// What the users of the rule's result can see of it.
    fn observe(&mut self, result: Scalar<'g>) -> Scalar<'g> {
        let conditions = &self.instance.rule.source.conditions;
        conditions.iter().fold(result, |value, condition| match condition.meaning {
            Meaning::LowBitsUsed(bits) => {
                Scalar::plain(value.bits.resize(bits.min(value.bits.bits())))
            }
            meaning if condition.narrows_use() && Format::of(value.bits.bits()).is_some() => {
                let unsigned_zero = |a: Term<'g>| a.unless(a.feq(0.0), 0.0);
                let read = self.lowering.flush(value.float);
                let float = match meaning {
                    Meaning::UsedAsKillTest => return Scalar::plain(read.fgt(0.0)),
                    Meaning::UsedAsIndex => unsigned_zero(read.integral(Direction::Down)),
                    Meaning::UsedAsNumber => unsigned_zero(read),
                    _ => read,
                };
                Scalar { float, computed: self.graph.boolean(true), ..value }
            }
            _ => value,
        })
    }

    fn guards(&mut self, guards: &'r [Guard]) {
        for guard in guards {
            let Guard::Holds(test) = guard else { continue };
            let test = self.operand(test, 1, Base::Bool)[0];
            // Where a guard has no value over the reals, a pass still computes one.
            let passes = match self.lowering.over_reals {
                true => test.bits | test.undefined,
                false => test.bits & !test.undefined,
            };
            self.decidable = self.decidable & passes;
        }
        let used = self.lowering.consulted;
        for guard in guards {
            let Guard::Mode { control, on, format } = *guard else { continue };
            let is_meant = |&f: &Format| format.map_or(used.is_on(control, f), |named| named == f);
            for format in Format::ALL.into_iter().filter(is_meant) {
                self.suits_mode[control as usize] &= self.lowering.is_on(control, format) == on;
            }
        }
    }
}
