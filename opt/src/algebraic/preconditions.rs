//! A rule's guards and its conditions on constants, evaluated through the terms that the prover
//! assumes.

use super::matcher::Match;
use foldproof_interp::{Kernel, Machine};
use foldproof_ir::program::Definitions;
use foldproof_ir::rule::{Instance, Reading};
use foldproof_ir::term::Graph;
use foldproof_ir::{Control, Controls, Rule};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// Which parts of a rule's precondition hold.
pub struct Met {
    pub constants: bool,
    pub denormals: bool,
    pub rounding: bool,
}

#[derive(Default)]
pub struct Preconditions {
    machine: Machine,
    /// By rule, sizes and mode.
    kernels: FxHashMap<(usize, SmallVec<[u8; 8]>, Controls), Kernel>,
}

impl Preconditions {
    /// `index` identifies the rule. `None` if a guard reads something that is not a constant.
    pub fn evaluate(
        &mut self,
        index: usize,
        rule: &Rule,
        found: &Match,
        definitions: &Definitions,
    ) -> Option<Met> {
        if rule.guards.is_empty() && !rule.variables.iter().any(|variable| variable.constant) {
            return Some(Met { constants: true, denormals: true, rounding: true });
        }
        let controls = definitions.function.mode.controls;
        let kernel =
            self.kernels.entry((index, found.sizes.clone(), controls)).or_insert_with(|| {
                let graph = Graph::default();
                let instance = Instance { rule, sizes: found.sizes.to_vec() };
                let encoding = instance.encode(&graph, Reading { controls, ..Reading::default() });
                let variables = encoding
                    .inputs
                    .iter()
                    .take(rule.variables.len())
                    .flat_map(|input| input.components.clone());
                let [denormals, rounding] = Control::ALL
                    .map(|control| graph.boolean(encoding.suits_mode[control as usize]));
                Kernel::compile(
                    &variables.collect::<Vec<_>>(),
                    &[encoding.decidable, denormals, rounding],
                    1,
                )
            });

        let mut frame = self.machine.start(kernel);
        let variables = rule.variables.iter().enumerate();
        let components = variables
            .flat_map(|(index, variable)| (0..variable.components.into()).map(move |i| (index, i)));
        for (input, (index, component)) in components.enumerate() {
            let constant = definitions.constant(found.bindings[index]?, component);
            frame.fill(
                input,
                if rule.guard_reads(index) { constant? } else { constant.unwrap_or(0) },
            );
        }
        frame.run();
        let [constants, denormals, rounding] =
            [0, 1, 2].map(|output| frame.first_set(output).is_some());
        Some(Met { constants, denormals, rounding })
    }
}
