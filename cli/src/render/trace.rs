//! The run of one program, line by line.

use super::table::Table;
use crate::results::labels::{definitions, results_label};
use foldproof_interp::{Evidence, Traced};

pub fn table(run: &Evidence) -> String {
    let (mut table, definitions) = (Table::default(), definitions(&run.function));
    for (index, Traced { body, value, components, .. }) in run.steps.iter().enumerate() {
        let section = if index < run.function.parameters.len() { "input" } else { "run" };
        table.row(section, &definitions[&(*body, *value)], components);
    }
    match &run.outcome {
        Ok(results) => table.row("run", results_label(&run.function), results),
        Err(reason) => table.row("run", *reason, &[]),
    }
    format!("  with {}:\n{table}", super::controls(run.function.mode.controls))
}
