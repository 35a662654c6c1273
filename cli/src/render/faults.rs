//! Runs of programs, alone or before and after a pass.

use super::table::{FIRST_DIFFERENCE, Table};
use foldproof_fuzz::{Exhibit, Fault};
use foldproof_interp::{Evidence, Traced};
use foldproof_ir::literal::Datum;
use foldproof_ir::program::{Names, Value};
use foldproof_ir::shader::Var;
use foldproof_ir::{Base, Function};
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

/// Adds a run's steps from `start` on, marking the one at `marked`; or the result, if that is past
/// the steps.
fn add_run(
    table: &mut Table,
    section: &'static str,
    run: &Evidence,
    start: usize,
    marked: Option<usize>,
) {
    let definitions = definitions(&run.function);
    for (index, Traced { body, value, components, .. }) in run.steps.iter().enumerate().skip(start)
    {
        let section = if index < run.function.parameters.len() { "input" } else { section };
        table.row(section, &definitions[&(*body, *value)], components);
        if marked == Some(index) {
            table.mark(FIRST_DIFFERENCE);
        }
    }
    match &run.outcome {
        Ok(results) => table.row(section, results_label(&run.function), results),
        Err(reason) => table.row(section, *reason, &[]),
    }
    if marked == Some(run.steps.len()) {
        table.mark(FIRST_DIFFERENCE);
    }
}

pub fn trace(run: &Evidence) -> String {
    let mut table = Table::default();
    add_run(&mut table, "run", run, 0, None);
    format!("  with {}:\n{table}", super::controls(run.function.mode.controls))
}

/// The first step of the target that gives a value which the source's same step does not allow.
fn first_difference(source: &Evidence, target: &Evidence) -> usize {
    let key = |run: &Evidence, step: &Traced| {
        (run.function.body(step.body).function.name.clone(), step.value)
    };
    let mut expected: HashMap<_, Vec<&[Datum]>> = HashMap::new();
    source
        .steps
        .iter()
        .rev()
        .for_each(|step| expected.entry(key(source, step)).or_default().push(&step.components));
    let is_nan = |datum: &Datum| Datum { base: Base::Float, ..*datum }.decimal() == "nan";
    let differs = |(a, b): (&Datum, &Datum)| {
        let both_nan = is_nan(a) && is_nan(b) && (a.base == Base::Float || b.base == Base::Float);
        a.value.is_some() && a.bits == b.bits && a.value != b.value && !both_nan
    };
    let position = target.steps.iter().position(|step| {
        expected
            .get_mut(&key(target, step))
            .and_then(Vec::pop)
            .is_some_and(|expected| expected.iter().zip(&step.components).any(differs))
    });
    position.unwrap_or(target.steps.len())
}

pub fn fault(fault: &Fault) -> String {
    let [source, target] = match &fault.evidence {
        Exhibit::Runs(runs) => &**runs,
        Exhibit::Given(function) => {
            return format!("  given\n    {}\n", function.to_string().lines().format("\n    "));
        }
        Exhibit::Listings(functions) => {
            let listing = |(label, function): (_, &Function)| {
                format!("  {label}\n    {}\n", function.to_string().lines().format("\n    "))
            };
            return ["before", "after"].into_iter().zip(&**functions).map(listing).join("");
        }
    };
    let mut table = Table::default();
    add_run(&mut table, "before", source, 0, None);
    add_run(
        &mut table,
        "after",
        target,
        target.function.parameters.len(),
        Some(first_difference(source, target)),
    );
    format!("  with {}:\n{table}", super::controls(source.function.mode.controls))
}
