//! What the rows of a program's run are called.

use foldproof_ir::Function;
use foldproof_ir::program::{Names, Value};
use foldproof_ir::shader::Var;
use itertools::Itertools;
use std::collections::HashMap;

/// The text that defines each value of each body. A callee's lines are marked with its name.
pub fn definitions(function: &Function) -> HashMap<(usize, Value), String> {
    let lines = function.bodies().flat_map(|body| {
        let (names, function) = (Names::within(body), body.function);
        let parameters =
            function.parameters.iter().map(|&parameter| (parameter, names.definition(parameter)));
        let phis = function
            .blocks
            .iter()
            .flat_map(|block| &block.phis)
            .map(|phi| (phi.result, names.phi(phi)));
        let instructions = function
            .instructions()
            .map(|instruction| (instruction.result, names.instruction(instruction)));
        let within = if body.index == 0 { String::new() } else { format!("  {}: ", function.name) };
        let lines = parameters.chain(phis).chain(instructions);
        lines.map(|(value, text)| ((body.index, value), format!("{within}{text}"))).collect_vec()
    });
    lines.collect()
}

/// What the last row of a run shows.
pub fn results_label(function: &Function) -> String {
    let names = Names::of(function);
    let observed = function.observed().map(|(index, _)| names.variable(Var::Global(index)));
    ["return".into()].into_iter().chain(observed).join(", ")
}
