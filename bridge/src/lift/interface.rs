//! A compiler may drop what a function reads or writes, so two are given one signature.

use super::mediump::{self, Mediump};
use super::{Result, unsupported};
use foldproof_ir::program::{Declaration, Exit, Operand, Value};
use foldproof_ir::{Function, Licences};
use itertools::Itertools;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// A function, and what each of its parameters and results stands for.
#[derive(Clone, Debug)]
pub struct Lifted {
    /// It is well-formed, and every value in it is a scalar.
    pub function: Function,
    pub(crate) inputs: Vec<String>,
    /// A key for each result, such as its register or its place in a buffer.
    pub outputs: Vec<String>,
    /// What else is said of it. Another function that says something on the same subject must agree.
    pub(crate) facts: BTreeMap<String, String>,
    pub(crate) mediump: Mediump,
}

impl Lifted {
    /// Without the code and the inputs that no result needs, such as those of addresses.
    pub(crate) fn pruned(mut self) -> Lifted {
        self.function.remove_dead_code();
        let (uses, parameters) =
            (self.function.use_counts(), std::mem::take(&mut self.function.parameters));
        (self.function.parameters, self.inputs) = parameters
            .into_iter()
            .zip(self.inputs)
            .filter(|(value, _)| uses[value.index()] > 0)
            .unzip();
        self
    }

    /// The parameter for each key. Those that the function lacks are added, like their models.
    fn parameters_for(&mut self, wanted: &[(String, Declaration)]) -> Vec<Value> {
        let known: FxHashMap<_, _> =
            self.inputs.iter().cloned().zip(self.function.parameters.iter().copied()).collect();
        let parameter = |(key, model): &(String, Declaration)| {
            known.get(key).copied().unwrap_or_else(|| {
                let added = self.function.declare_as(model.ty, model.kind);
                self.function.parameters.push(added);
                self.inputs.push(key.clone());
                added
            })
        };
        wanted.iter().map(parameter).collect()
    }

    /// An output that the function never writes keeps what it held before.
    fn arrange_outputs(&mut self, outputs: &[(String, Declaration)]) {
        let positions: FxHashMap<String, usize> = self.outputs.drain(..).zip(0..).collect();
        let unwritten =
            outputs.iter().filter(|(key, _)| !positions.contains_key(key)).cloned().collect_vec();
        let held = self.parameters_for(&unwritten);
        let held: FxHashMap<_, _> = unwritten.iter().map(|(key, _)| key).zip(held).collect();
        for block in &mut self.function.blocks {
            if let Exit::Return(results) = &mut block.exit {
                let result = |(key, _): &(String, Declaration)| match positions.get(key) {
                    Some(&position) => results[position],
                    None => Operand::Value(held[key]),
                };
                *results = outputs.iter().map(result).collect();
            }
        }
        self.outputs = outputs.iter().map(|(key, _)| key.clone()).collect();
    }
}

/// Gives both functions one signature. The source's parameters and results come first, in their order.
pub fn align(source: Lifted, target: Lifted) -> Result<[Lifted; 2]> {
    if let Some((subject, _)) = source
        .facts
        .iter()
        .find(|&(subject, own)| target.facts.get(subject).is_some_and(|other| other != own))
    {
        return unsupported(format!("the two functions differ in {subject}"));
    }
    let mut sides = [source, target];
    mediump::simplify(sides.each_mut().map(|side| (&mut side.function, &side.mediump)))?;
    let is_inexact = |side: &Lifted| {
        side.function.instructions().any(|step| step.licences.contains(Licences::REASSOC))
    };
    if is_inexact(&sides[1]) && !is_inexact(&sides[0]) {
        return unsupported("only the target may regroup or approximate");
    }
    if sides[0].outputs != sides[1].outputs {
        let outputs = sides.iter().flat_map(|side| {
            let model =
                |ty| Declaration { ty, kind: None, precision: Default::default(), name: None };
            side.outputs.iter().cloned().zip(side.function.result_types().into_iter().map(model))
        });
        let outputs = outputs.unique_by(|(key, _)| key.clone()).collect_vec();
        sides.iter_mut().for_each(|side| side.arrange_outputs(&outputs));
    }
    if sides[0].inputs != sides[1].inputs {
        let inputs = sides.iter().flat_map(|Lifted { function, inputs, .. }| {
            inputs
                .iter()
                .cloned()
                .zip(function.parameters.iter().map(|p| function.values[p.index()].clone()))
        });
        let inputs = inputs.unique_by(|(key, _)| key.clone()).collect_vec();
        for side in &mut sides {
            side.function.parameters = side.parameters_for(&inputs);
            side.inputs = inputs.iter().map(|(key, _)| key.clone()).collect();
        }
    }
    sides[0].function.interface_difference(&sides[1].function).map_or(Ok(sides), unsupported)
}
