//! Verdicts on rules.

use super::table::{FIRST_DIFFERENCE, Table};
use super::{BAD, BOLD, DOUBTFUL, GOOD, counted, styled};
use crate::commands::prove::judgement::{Hints, Judgement, Shown};
use crate::rules::Entry;
use anstyle::Style;
use foldproof_ir::Mode;
use itertools::Itertools;

/// A longer list of a line's other rules is cut short.
const MOST_NAMED: usize = 3;

pub fn style(verdict: &str) -> Style {
    match verdict {
        "proved" | "proved-real" => GOOD,
        "refuted" => BAD,
        _ => DOUBTFUL,
    }
}

/// One line for a rule that holds, and a paragraph for one that does not.
pub fn judgement(entry: &Entry, judgement: &Judgement) -> String {
    let place =
        if entry.file == "-e" { String::new() } else { format!("{}:{}  ", entry.file, entry.line) };
    let name = if entry.name == entry.text {
        String::new()
    } else {
        format!("{}: ", styled(BOLD, &entry.name))
    };
    let status = entry.mesa.as_ref().and_then(|mesa| mesa.test_status.as_ref());
    let status = status.map_or(String::new(), |status| format!(" ({status})"));
    let verdict = styled(style(&judgement.verdict), &judgement.verdict);
    let mut lines = vec![format!("{verdict}{status}  {place}{name}{}", entry.text)];
    if judgement.holds() {
        lines.extend(
            entry
                .is_expected_to_fail()
                .then(|| "It holds, although it is marked as failing Mesa's test.".into()),
        );
    } else {
        lines.extend(entry.condition().map(|condition| format!("enabled by {condition}")));
        lines.extend(judgement.reason.clone());
        lines.extend(judgement.counterexample.as_ref().map(counterexample));
        lines.extend(judgement.counterexample.iter().flat_map(|found| found.notes.iter().cloned()));
        lines.extend(judgement.hints.as_ref().map(advice));
    }
    lines.join("\n  ") + "\n"
}

/// The other rules of a line, which fail in the same way.
pub fn others(entries: &[&Entry]) -> String {
    let more = if entries.len() > MOST_NAMED { ", ..." } else { "" };
    let names = entries.iter().take(MOST_NAMED).map(|entry| &entry.name).format(", ");
    match entries.len() {
        0 => String::new(),
        count => format!(
            "  The same goes for {} from this line: {names}{more}\n",
            counted(count, "more rule")
        ),
    }
}

fn counterexample(found: &Shown) -> String {
    let (mut table, mut mode) = (Table::default(), Mode::default());
    for step in &found.steps {
        table.cells(
            &step.side,
            &step.expression,
            [step.value.replace(',', ", "), step.decimal.clone()],
        );
        if step.first_difference {
            table.mark(FIRST_DIFFERENCE);
        }
    }
    found.mode.split(',').for_each(|word| _ = mode.apply_word(word));
    format!("with {}:\n{}", super::controls(mode.controls), table.to_string().trim_end())
}

/// The edit to make.
fn advice(Hints { holds_if, holds_if_complete, cause }: &Hints) -> String {
    let Some(remedies) = holds_if else {
        let finding = match cause.as_str() {
            "values" => "It is wrong on ordinary values",
            "rounding" => "It was found wrong only where something rounds",
            "one-bit" => "It is wrong only for integers of 1 bit",
            "special-values" => "It is wrong on special values",
            _ => "Its cause is unclear",
        };
        let search = if *holds_if_complete {
            "no licence or mode makes it hold"
        } else {
            "no licence or mode was shown to make it hold"
        };
        return format!("{finding}, and {search}.");
    };
    let licences = remedies.iter().filter(|remedy| remedy.starts_with('n')).join(" and ");
    let edits = remedies.iter().filter_map(|remedy| match remedy.as_str() {
        "keep-denormals" => Some("apply it only where denormals are kept".into()),
        "rtne" => Some("apply it only where results round to nearest-even".into()),
        "inexact" => Some("mark it inexact with ~".into()),
        _ => None,
    });
    let edits = (!licences.is_empty()).then(|| format!("add {licences}")).into_iter().chain(edits);
    let doubt = if *holds_if_complete { "" } else { " Less may do." };
    format!("To make it hold, {}.{doubt}", { edits }.join(", and "))
}
