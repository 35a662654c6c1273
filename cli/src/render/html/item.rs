//! One rule, function or case: a line that opens to show the two sides.

use super::{bits, tone};
use crate::render::controls;
use crate::render::document::Item;
use crate::results::{Counterexample, Step};
use maud::{Markup, html};

pub fn render(item: &Item, is_open: bool) -> Markup {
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
                    div.columns { (bits::render(found).unwrap_or_default()) }
                }
                @for line in &item.notes { p.remark.advice { (line) } }
                @if let Some(listings) = item.listings {
                    div.columns {
                        div { h3 { "before" } pre { (listings.before) } }
                        div { h3 { "after" } pre { (listings.after) } }
                    }
                }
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
            td { (step.decimal) }
        }
    }
}
