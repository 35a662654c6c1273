//! Verdicts on rules.

use super::table::{FIRST_DIFFERENCE, Table};
use super::{BAD, BOLD, DOUBTFUL, GOOD, styled};
use crate::rules::Entry;
use anstyle::Style;
use foldproof_verify::{Counterexample, Verdict};
use itertools::Itertools;

pub fn style(verdict: &str) -> Style {
    match verdict {
        "proved" | "proved-real" => GOOD,
        "refuted" => BAD,
        _ => DOUBTFUL,
    }
}

/// One line for a rule that holds, and a paragraph for one that does not.
pub fn verdict(entry: &Entry, verdict: &Verdict) -> String {
    let place =
        if entry.file == "-e" { String::new() } else { format!("{}:{}  ", entry.file, entry.line) };
    let name = if entry.name == entry.text {
        String::new()
    } else {
        format!("{}: ", styled(BOLD, &entry.name))
    };
    let mut text =
        format!("{}  {place}{name}{}\n", styled(style(verdict.name()), verdict.name()), entry.text);
    if verdict.holds() {
        return text;
    }
    if let Some(condition) = entry.mesa.as_ref().and_then(|mesa| mesa.condition.as_ref()) {
        text += &format!("  enabled by {condition}\n");
    }
    match verdict {
        Verdict::Refuted(found) => text + &counterexample(found),
        _ => format!("{text}  {}\n", verdict.reason().unwrap_or_default()),
    }
}

fn counterexample(found: &Counterexample) -> String {
    let mut table = Table::default();
    found.inputs.iter().for_each(|line| table.row("input", &line.label, &line.components));
    found.source.iter().for_each(|line| table.row("source", &line.label, &line.components));

    // An undefined result has its cause in the first undefined step.
    let result = found.results()[1];
    let is_undefined = |components: &[foldproof_ir::literal::Datum]| {
        components.iter().any(|datum| datum.value.is_none())
    };
    let cause = found
        .target
        .iter()
        .position(|line| is_undefined(&line.components) && result[found.component].value.is_none());
    for (index, line) in found.target.iter().enumerate() {
        table.row("target", &line.label, &line.components);
        if index == cause.unwrap_or(found.target.len() - 1) {
            table.mark(FIRST_DIFFERENCE);
        }
    }

    let mut text = format!("  with {}:\n{table}", super::controls(found.controls));
    if found.reads_nan_bits {
        text += "  The bits of a computed NaN are not specified, and this run picks those shown.\n";
    }
    if !found.inner_rounding.is_empty() {
        let opcodes = found.inner_rounding.iter().join(" and ");
        text += &format!(
            "  This rests on the rounding inside {opcodes}, which another implementation may do otherwise.\n"
        );
    }
    text
}
