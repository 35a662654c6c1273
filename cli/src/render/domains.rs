//! One program at full precision and with its mediump parts at 16 bits, side by side.

use super::table::Table;
use crate::results::labels::{definitions, results_label};
use crate::terminal::counted;
use foldproof_interp::{Evidence, Traced};
use foldproof_ir::Function;
use foldproof_ir::literal::Datum;
use foldproof_ir::program::{Exit, Operand, Value};
use foldproof_ir::shader::Role;
use itertools::Itertools;
use std::collections::HashSet;

/// After this many steps, only those that are marked are shown.
const MOST_STEPS: usize = 500;

fn shown(components: &[Datum]) -> String {
    components
        .iter()
        .map(|datum| datum.value.map_or_else(|| datum.hex(), |_| datum.decimal()))
        .join(", ")
}

fn takes_another_branch(function: &Function, full: &Traced, lowered: &Traced) -> bool {
    let mut exits = function.body(full.body).function.blocks.iter().map(|block| &block.exit);
    let differs = |index: u8| {
        full.components.get(usize::from(index)) != lowered.components.get(usize::from(index))
    };
    exits.any(|exit| match *exit {
        Exit::Branch(Operand::Value(value), _) => value == full.value && differs(0),
        Exit::Branch(Operand::Component(value, index), _) => value == full.value && differs(index),
        _ => false,
    })
}

/// The loads, stores and calls inside built-ins, which would only repeat values.
fn plumbing(function: &Function) -> HashSet<(usize, Value)> {
    let built_ins = function
        .bodies()
        .filter(|body| matches!(body.function.role, Role::Builtin | Role::Intrinsic));
    let effects = built_ins.flat_map(|body| {
        let effects =
            body.function.instructions().filter(|instruction| instruction.effect.is_some());
        effects.map(move |instruction| (body.index, instruction.result))
    });
    effects.collect()
}

/// Both runs are of the same function. Each kind of harm is marked where it first shows.
pub fn side_by_side(full: &Evidence, lowered: &Evidence) -> String {
    let (function, mut table) = (&full.function, Table::default());
    let (definitions, mut seen) = (definitions(function), Vec::new());
    let label = |step: &Traced| &definitions[&(step.body, step.value)];
    table.cells("", "", ["32 bits", "lowered"].map(String::from));
    let (plumbing, steps, lowered_steps) = (plumbing(function), &full.steps, &lowered.steps);
    let is_plain = |step: &Traced| !plumbing.contains(&(step.body, step.value));
    let pairs = steps.iter().zip(lowered_steps);
    let shared = pairs.clone().take_while(|(a, b)| (a.body, a.value) == (b.body, b.value)).count();
    for (index, (a, b)) in pairs.take(shared).enumerate() {
        let section = if index < function.parameters.len() { "input" } else { "run" };
        let events = [
            (b.overflows, "overflows"),
            (b.flushes, "flushes to zero"),
            (takes_another_branch(function, a, b), "takes another branch"),
        ];
        let first = events.into_iter().find(|&(happens, event)| happens && !seen.contains(&event));
        if first.is_some() || (index < MOST_STEPS && is_plain(a)) {
            table.cells(section, label(a), [shown(&a.components), shown(&b.components)]);
        }
        if let Some((_, event)) = first {
            seen.push(event);
            table.mark(event);
        }
    }
    // From where the paths part, each is shown on its own.
    for (column, steps) in [steps, lowered_steps].into_iter().enumerate() {
        for step in steps.iter().take(MOST_STEPS).skip(shared).filter(|step| is_plain(step)) {
            let cells = [0, 1]
                .map(|side| if side == column { shown(&step.components) } else { String::new() });
            table.cells("apart", label(step), cells);
        }
    }
    if steps.len().max(lowered_steps.len()) > MOST_STEPS {
        let left = [steps, lowered_steps]
            .map(|steps| counted(steps.len().saturating_sub(MOST_STEPS), "more step"));
        table.cells("later", "...", left);
    }
    let outcomes = [full, lowered]
        .map(|run| run.outcome.as_ref().map_or_else(|&why| why.into(), |results| shown(results)));
    table.cells("result", results_label(function), outcomes);
    format!("  with {}:\n{table}", super::controls(function.mode.controls))
}
