//! One page that needs nothing but itself. All of it is written here; its script only filters the
//! items and draws their maps.

mod bits;
mod item;
mod map;

use super::document::{Document, Item, Section};
use crate::input_map::InputMap;
use crate::results::{Job, Status};
use crate::terminal::escape::visible_lines;
use base64::prelude::{BASE64_STANDARD, Engine};
use itertools::Itertools;
use maud::{DOCTYPE, Markup, PreEscaped, html};
use rayon::prelude::*;
use sha2::{Digest, Sha256};

const STYLE: &str = include_str!("page.css");
const SCRIPT: &str = include_str!("page.js");

pub fn render(document: &Document) -> String {
    let items = document.sections.iter().flat_map(|section| &section.items).collect_vec();
    let (status, outcome) = match document.status {
        _ if !document.problems.is_empty() => (Status::Refuted, "Incomplete"),
        Status::Holds if items.iter().any(|item| item.is_known) => (Status::Holds, "Nothing new"),
        Status::Holds => (Status::Holds, "All holds"),
        Status::Undecided => (Status::Undecided, "Something is undecided"),
        Status::Refuted => (Status::Refuted, "Something is refuted"),
    };
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(policy());
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { "foldproof: " (outcome) }
                style { (PreEscaped(STYLE)) }
            }
            body {
                header { h1 { "foldproof" } span.badge.(tone(status)) { (outcome) } }
                @for problem in &document.problems { p.problem role="alert" { (problem) } }
                div.summaries { @for section in &document.sections { (summary(section)) } }
                @if !items.is_empty() { (filters(&items)) }
                main data-columns=(map::column_labels()) { @for markup in entries(document) { (markup) } }
                script { (PreEscaped(SCRIPT)) }
            }
        }
    };
    visible_lines(&page.into_string()) + "\n"
}

/// Allows this page's own style and script, and nothing else.
fn policy() -> String {
    let [style, script] = [STYLE, SCRIPT].map(|text| BASE64_STANDARD.encode(Sha256::digest(text)));
    format!(
        "default-src 'none'; base-uri 'none'; form-action 'none'; \
         style-src 'sha256-{style}'; script-src 'sha256-{script}'"
    )
}

fn tone(status: Status) -> &'static str {
    match status {
        Status::Holds => "good",
        Status::Undecided => "doubtful",
        Status::Refuted => "bad",
    }
}

fn entries(document: &Document) -> Vec<Markup> {
    let sections = document.sections.iter();
    let items = sections.flat_map(|section| section.items.iter().map(move |item| (section, item)));
    let items = items.sorted_by_key(|(_, item)| std::cmp::Reverse(item.status)).collect_vec();
    let entry = |(index, &(section, item)): (usize, &(&Section, &Item))| {
        item::render(item, input_map(section, item), index == 0 && item.status == Status::Refuted)
    };
    items.par_iter().enumerate().map(entry).collect()
}

fn input_map(section: &Section, item: &Item) -> Option<InputMap> {
    let (found, granted) = (item.counterexample?, section.job.map(Job::unpreserved));
    match found.listings {
        Some(_) => InputMap::of_programs(found),
        None => InputMap::of_rule(&item.statement, granted.unwrap_or_default(), found),
    }
}

fn summary(section: &Section) -> Markup {
    let options = section.job.map(|job| job.arguments().join(" ")).unwrap_or_default();
    html! {
        section {
            h2 { (section.heading()) " " small { (section.extent) " " code { (options) } } }
            p.tally {
                @for (status, text) in section.tally.iter().rev() { span.(tone(*status)) { (text) } }
            }
            @for line in section.breakdown.iter().chain(&section.details) { p.detail { (line) } }
        }
    }
}

fn filters(items: &[&Item]) -> Markup {
    html! {
        nav {
            input #search type="search" aria-label="Search"
                placeholder="Search names, rules, opcodes and places";
            (select("verdict", items.iter().map(|item| &item.verdict)))
            (select("cause", items.iter().map(|item| &item.cause)))
            (select("file", items.iter().map(|item| &item.file).sorted()))
            output #count {}
        }
    }
}

/// A choice among the values that occur, each with its count.
fn select<'v>(field: &str, values: impl Iterator<Item = &'v String>) -> Markup {
    let values = values.filter(|value| !value.is_empty()).collect_vec();
    let counts = values.iter().counts();
    html! {
        select id=(field) aria-label=(field) disabled[values.is_empty()] {
            option value="" { "Any " (field) }
            @for value in values.iter().unique() {
                option value=(value) { (value) " (" (counts[value]) ")" }
            }
        }
    }
}
