//! One rule, function or case: a line that opens to show the two sides.

use super::{bits, map, tone};
use crate::input_map::InputMap;
use crate::render::controls;
use crate::render::document::Item;
use crate::results::{Counterexample, Step};
use maud::{Markup, html};

pub fn render(item: &Item, input_map: Option<InputMap>, is_open: bool) -> Markup {
    html! {
        details.item open[is_open]
            data-verdict=(item.verdict) data-cause=(item.cause) data-file=(item.file) {
            summary {
                span.badge.(tone(item.status)) { (item.label()) } " "
                span.what { b { (item.name) } " " code { (item.statement) } } " "
                @if item.is_known { span.tag { "in the baseline" } " " }
                @if !item.cause.is_empty() { span.tag { (item.cause) } " " }
                span.place { (item.place) }
            }
            div.body {
                @for line in &item.context { p.remark { (line) } }
                @if let Some(found) = item.counterexample {
                    (values(found))
                    div.columns {
                        (bits::render(found).unwrap_or_default())
                        @if let Some(input_map) = &input_map { (map::render(input_map)) }
                    }
                }
                @for line in &item.notes { p.remark.advice { (line) } }
                @if let Some(listings) = item.listings {
                    div.columns {
                        @for (label, listing) in listings.labelled() {
                            div { h3 { "the program " (label) } pre { (listing) } }
                        }
                    }
                }
                @if !item.case.is_empty() { h3 { "the saved case" } pre { (item.case) } }
                @if !item.command.is_empty() {
                    h3 { "To reproduce" }
                    pre.command { (item.command) }
                }
                @if let Some(seconds) = item.seconds { p.detail { (format!("Took {seconds:.3} s")) } }
            }
        }
    }
}

fn values(found: &Counterexample) -> Markup {
    let [source, target] = found.side_names();
    let partner = found.difference().map(|[partner, _]| partner);
    let table = |side| {
        html! {
            table.values {
                @for step in found.side(side) {
                    (row(step, partner.is_some_and(|partner| std::ptr::eq(partner, step))))
                }
            }
        }
    };
    html! {
        h3 { "input " small { "with " (controls(found.mode().controls)) } }
        div.columns { div { (table("input")) } }
        div.columns {
            div { h3 { (source) } (table("source")) }
            div { h3 { (target) } (table("target")) }
        }
    }
}

fn row(step: &Step, is_expected: bool) -> Markup {
    html! {
        tr.differs[step.first_difference].expected[is_expected] {
            th { (step.expression) }
            td { (step.value.replace(',', ", ")) }
            td { (step.decimal.trim_matches([',', ' '])) }
        }
    }
}
