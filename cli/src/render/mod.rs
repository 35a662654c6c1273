//! Results in each format, and other text for people. Colour is added here, and `anstream` strips it where it is not wanted.

mod document;
pub mod domains;
pub mod escape;
pub mod faults;
mod html;
mod junit;
mod markdown;
mod progress;
pub mod shell;
mod table;
mod text;

pub use progress::Progress;

use crate::args;
use crate::results::Results;
use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use anstyle::{AnsiColor, Style};
use document::Document;
use escape::{visible, visible_lines};
use foldproof_ir::{Control, Controls, Format, syntax};
use itertools::Itertools;
use std::fmt::Display;
use std::io::Write;

pub const BOLD: Style = Style::new().bold();
pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const DOUBTFUL: Style = AnsiColor::Yellow.on_default().bold();

pub fn results(results: &Results, format: args::Format) -> String {
    let lay_out = match format {
        args::Format::Json => return escape::json(results),
        args::Format::Text => text::render,
        args::Format::Junit => junit::render,
        args::Format::Markdown => markdown::render,
        args::Format::Html => html::render,
    };
    lay_out(&Document::of(results))
}

pub fn styled(style: Style, text: impl Display) -> String {
    format!("{style}{}{style:#}", visible(&text.to_string()))
}

/// `1 rule` or `2 rules`.
pub fn counted(count: impl Display, noun: &str) -> String {
    let count = count.to_string();
    format!("{count} {noun}{}", if count == "1" { "" } else { "s" })
}

/// Errors that are laid out already.
#[derive(Debug)]
pub struct Diagnostics(String);

impl Diagnostics {
    /// More than this many errors in a file have one cause, such as its being the wrong file.
    const MOST_SHOWN: usize = 100;

    pub fn new(file: &str, text: &str, errors: &[syntax::Error]) -> Diagnostics {
        let file = &visible(file);
        let render = |error: &syntax::Error| {
            let snippet = Snippet::source(text)
                .path(file)
                .annotation(AnnotationKind::Primary.span(error.span.clone()));
            Renderer::styled()
                .render(&[Level::ERROR.primary_title(&error.message).element(snippet)])
        };
        let more = errors.len().checked_sub(Self::MOST_SHOWN).filter(|&more| more > 0);
        let more =
            more.map(|more| format!("and at least {} in {file}", counted(more, "more error")));
        Diagnostics(errors.iter().take(Self::MOST_SHOWN).map(render).chain(more).join("\n"))
    }

    /// All the items, or else all the errors.
    pub fn gather<T>(
        results: impl IntoIterator<Item = anyhow::Result<T>>,
    ) -> anyhow::Result<Vec<T>> {
        let (items, errors): (Vec<_>, Vec<_>) = results.into_iter().partition_result();
        anyhow::ensure!(errors.is_empty(), Diagnostics(errors.iter().map(error).join("\n")));
        Ok(items)
    }
}

impl Display for Diagnostics {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Diagnostics {}

pub fn error(error: &anyhow::Error) -> String {
    match error.downcast_ref::<Diagnostics>() {
        Some(diagnostics) => diagnostics.to_string(),
        None => format!("{}: {}", styled(BAD, "error"), visible_lines(&format!("{error:#}"))),
    }
}

pub fn warn(message: &str) {
    // A warning that cannot be written is no reason to stop.
    let _ = writeln!(anstream::stderr(), "{}: {}", styled(DOUBTFUL, "warning"), visible(message));
}

/// A mode in words.
pub fn controls(controls: Controls) -> String {
    let widths = |control| {
        Format::ALL
            .into_iter()
            .filter(|&f| controls.is_on(control, f))
            .map(|f| format!("f{}", f.bits()))
            .join(" and ")
    };
    let optional = Format::ALL.into_iter().filter(|&f| controls.may_flush(f));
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
