//! Verdicts on pairs of functions.

use super::{Item, MOST_HOLDING_LISTED, Section, extent, seriousness, tally};
use crate::results::{Validated, Validation};
use itertools::Itertools;

pub fn section(run @ Validation { before, after, seconds, results }: &Validation) -> Section<'_> {
    let ranked = results.iter().sorted_by_key(|result| seriousness(&result.verdict));
    let items = ranked.map(|result| item(result, after, results.len())).collect_vec();
    Section {
        title: format!("Validation of {after} against {before}"),
        extent: extent(results.len() as u64, "function", None, *seconds),
        status: run.status(),
        tally: tally(&items),
        seconds: *seconds,
        items,
        ..Section::default()
    }
}

fn item<'r>(result: &'r Validated, file: &str, total: usize) -> Item<'r> {
    let judged = Item::judged(&result.verdict, result.counterexample.as_ref());
    Item {
        is_listed: result.verdict != "proved" || total <= MOST_HOLDING_LISTED,
        file: file.into(),
        name: result.name.clone(),
        seconds: Some(result.seconds),
        context: result.reason.iter().cloned().collect(),
        notes: [&judged.notes[..], &result.notes].concat(),
        command: result.command.clone(),
        ..judged
    }
}
