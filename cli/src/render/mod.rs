//! Results in each format, and runs of programs as tables.

mod document;
pub mod domains;
mod html;
mod junit;
mod markdown;
mod table;
mod text;
pub mod trace;

use crate::results::Results;
use crate::terminal::escape;
use document::Document;
use foldproof_ir::{Control, Controls};
use itertools::Itertools;

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
    /// XML for a CI server
    Junit,
    /// To paste into a bug tracker
    Markdown,
    /// One self-contained page
    Html,
}

pub fn results(results: &Results, format: Format) -> String {
    let lay_out = match format {
        Format::Json => return escape::json(results),
        Format::Text => text::render,
        Format::Junit => junit::render,
        Format::Markdown => markdown::render,
        Format::Html => html::render,
    };
    lay_out(&Document::of(results))
}

/// A mode in words.
fn controls(controls: Controls) -> String {
    let widths = |control| {
        foldproof_ir::Format::ALL
            .into_iter()
            .filter(|&f| controls.is_on(control, f))
            .map(|f| format!("f{}", f.bits()))
            .join(" and ")
    };
    let optional = foldproof_ir::Format::ALL.into_iter().filter(|&f| controls.may_flush(f));
    let optional = optional.map(|f| format!("f{}", f.bits())).join(" and ");
    let denormals = match widths(Control::Flush).as_str() {
        "" if !optional.is_empty() => format!("{optional} denormals flushed or not"),
        "" => "denormals kept".into(),
        widths => format!("{widths} denormals flushed"),
    };
    match widths(Control::TowardZero).as_str() {
        "" => format!("{denormals}, rounding to nearest-even"),
        widths => format!("{denormals}, {widths} rounding toward zero"),
    }
}
