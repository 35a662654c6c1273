//! The steps that remove an instruction by giving its users something else to read.

use super::runs::Defined;
use super::{Reducer, shader};
use foldproof_ir::Function;
use foldproof_ir::case::Case;
use foldproof_ir::program::{Operand, Value};
use foldproof_ir::shader::{Argument, Precision};
use itertools::Itertools;
use rustc_hash::FxHashMap;

/// The results of the phis and instructions, in order.
fn results(case: &Case) -> Vec<Defined> {
    let of_bodies = shader::editable(&case.function).flat_map(|body| {
        let values = body.function.blocks.iter().flat_map(|block| block.definitions());
        let values = values.filter(move |&value| body.function.ty(value).components > 0);
        values.map(move |value| (body.index, value))
    });
    of_bodies.collect()
}

/// What takes these numbers in a value's place: a new parameter or, in a callee, a constant.
fn stand_in(
    case: &mut Case,
    (body, value): Defined,
    numbers: &[u64],
    precision: Precision,
) -> Operand {
    let declared = case.function.body(body).function.values[value.index()].clone();
    if body > 0 {
        return Operand::Constant { value: numbers[0], bits: declared.ty.bits };
    }
    let parameter = case.function.declare_as(declared.ty, declared.kind);
    case.function.values[parameter.index()].precision = precision;
    case.function.parameters.push(parameter);
    case.inputs.iter_mut().for_each(|input| input.extend(numbers));
    Operand::Value(parameter)
}

impl Reducer<'_> {
    /// Replaces values by what they last were, which also removes all that led to them.
    pub(super) fn cut_values(&mut self) -> bool {
        self.in_chunks(results, |reducer, chunk| {
            let seen =
                chunk.iter().map(|&value| reducer.runs.numbers(&reducer.best, value)).collect_vec();
            reducer.restructure(|case| {
                let stand_ins = chunk.iter().zip(&seen).map(|(&value, [_, last])| {
                    (value, stand_in(case, value, last, Precision::Highp))
                });
                let stand_ins = stand_ins.collect();
                replace(&mut case.function, &stand_ins);
            })
        })
    }

    pub(super) fn bypass_values(&mut self) -> bool {
        self.on_each(results, |reducer, value| reducer.bypass(value))
    }

    /// Replaces a value by a parameter or constant that it was seen to equal, or by something
    /// near it.
    fn bypass(&mut self, defined @ (body, value): Defined) -> bool {
        let function = self.best.function.body(body).function;
        let (ty, kind) = (function.ty(value), function.values[value.index()].kind);
        let seen = self.runs.numbers(&self.best, defined);
        let numbers = seen.iter().rev().map(|seen| seen[0]).chain([0]);
        let constants = numbers.map(|value| Operand::Constant { value, bits: ty.bits });
        let substitutes =
            sources(function, value).into_iter().chain(constants).unique().collect_vec();

        let precisions = &Precision::ALL[..if kind.is_some() { 2 } else { 1 }];
        let mut parameters = seen.iter().rev().dedup().cartesian_product(precisions);
        let mut substitute = |make: &dyn Fn(&mut Case) -> Operand| {
            self.restructure(|case| {
                let substitutes = [(defined, make(case))].into_iter().collect();
                replace(&mut case.function, &substitutes);
            })
        };
        parameters
            .any(|(seen, &precision)| substitute(&|case| stand_in(case, defined, seen, precision)))
            || substitutes.into_iter().any(|operand| substitute(&|_| operand))
    }
}

/// What a value is made from, as far as that could stand for it: its operands or, for a load,
/// anything that is stored.
fn sources(function: &Function, value: Value) -> Vec<Operand> {
    let mut phis = function.blocks.iter().flat_map(|block| &block.phis);
    let mut sources = match function.instructions().find(|defines| defines.result == value) {
        Some(pure) if pure.effect.is_none() => pure.operands.to_vec(),
        Some(_) => {
            let stored = function.effects().flat_map(|effect| effect.parts().1);
            stored.filter_map(Argument::value).collect()
        }
        None => {
            let incoming =
                phis.find(|phi| phi.result == value).into_iter().flat_map(|phi| &phi.incoming);
            incoming.map(|&(_, operand)| operand).collect()
        }
    };
    let ty = function.ty(value);
    sources.retain(|&operand| {
        let found = function.operand_type(operand);
        found.bits == ty.bits && [1, ty.components].contains(&found.components)
    });
    sources
}

/// Makes the users of some values read other operands.
fn replace(shader: &mut Function, substitutes: &FxHashMap<Defined, Operand>) {
    for body in 0..=shader.callees.len() {
        let function = shader.body_mut(body);
        let replaced = function.operands().map(|operand| {
            match (operand, operand.value().and_then(|read| substitutes.get(&(body, read)))) {
                (Operand::Component(_, index), Some(&new)) => function.component(new, index.into()),
                (_, new) => *new.unwrap_or(&operand),
            }
        });
        let replaced = replaced.collect_vec();
        function.operands_mut().zip(replaced).for_each(|(operand, new)| *operand = new);
    }
}

pub fn remove_unused_parameters(case: &mut Case) {
    let uses = case.function.use_counts();
    for input in &mut case.inputs {
        let mut layout = case.function.input_layout();
        input.retain(|_| layout.next().is_some_and(|(parameter, _)| uses[parameter.index()] > 0));
    }
    case.function.parameters.retain(|parameter| uses[parameter.index()] > 0);
}
