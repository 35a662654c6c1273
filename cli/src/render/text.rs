//! Reports for a terminal.

use super::document::{Document, Item, Section};
use super::table::{FIRST_DIFFERENCE, Table};
use crate::results::{Counterexample, Listings, Status};
use crate::terminal::escape::visible;
use crate::terminal::{BAD, BOLD, DOUBTFUL, GOOD, styled};
use anstyle::Style;
use itertools::Itertools;

pub fn render(document: &Document) -> String {
    let problems = document.problems.iter();
    let problems = problems.map(|problem| format!("{}  {problem}\n", styled(BAD, "incomplete")));
    document.sections.iter().map(section).chain(problems).collect()
}

fn style(status: Status) -> Style {
    match status {
        Status::Holds => GOOD,
        Status::Undecided => DOUBTFUL,
        Status::Refuted => BAD,
    }
}

fn section(section: &Section) -> String {
    let (holding, failing): (Vec<_>, Vec<_>) =
        section.listed().partition(|item| item.status == Status::Holds);
    let paragraphs = failing.into_iter().map(|failing| match failing.alike.as_str() {
        "" => item(failing),
        alike => format!("{}  {alike}\n", item(failing)),
    });
    let paragraphs = paragraphs.chain([holding.into_iter().map(item).collect()]);
    let listing = paragraphs.filter(|text| !text.is_empty()).map(|text| text + "\n");
    listing.chain([summary(section)]).collect()
}

pub fn summary(section: &Section) -> String {
    let tally = section.tally.iter().map(|(status, text)| styled(style(*status), text)).join(", ");
    let total = [&section.subject, &section.extent, &tally].into_iter();
    let total = total.filter(|part| !part.is_empty()).join(": ");
    let details = section.details.iter().map(|line| format!("  {line}"));
    let summary = section.breakdown.iter().cloned().chain([total]).chain(details);
    summary.map(|line| line + "\n").collect()
}

/// A line that says what the item is, and what there is to show below it.
pub fn item(item: &Item) -> String {
    let name = if item.name.is_empty() { String::new() } else { styled(BOLD, &item.name) };
    let what = [&name, &item.statement].into_iter().filter(|part| !part.is_empty()).join(": ");
    let head = [styled(style(item.status), item.label()), item.place.clone(), what];
    let indented = |lines: &[String]| lines.iter().map(|line| format!("  {line}\n")).join("");
    let shown = item.counterexample.map(values).or_else(|| item.listings.map(listings));
    format!(
        "{}\n{}{}{}",
        head.iter().filter(|part| !part.is_empty()).format("  "),
        indented(&item.context),
        shown.unwrap_or_default(),
        indented(&item.notes)
    )
}

pub fn values(found: &Counterexample) -> String {
    let (mut table, [source, target]) = (Table::default(), found.side_names());
    for step in &found.steps {
        let side = match step.side.as_str() {
            "source" => source,
            "target" => target,
            other => other,
        };
        table.cells(side, &step.expression, [step.value.replace(',', ", "), step.decimal.clone()]);
        if step.first_difference {
            table.mark(FIRST_DIFFERENCE);
        }
    }
    format!("  with {}:\n{table}", super::controls(found.mode().controls))
}

fn listings(listings: &Listings) -> String {
    let listing = |(label, text): (_, &String)| {
        format!("  {label}\n    {}\n", text.lines().map(visible).format("\n    "))
    };
    listings.labelled().map(listing).collect()
}

/// Without colour.
pub fn plain(text: &str) -> String {
    anstream::adapter::strip_str(text).to_string()
}
