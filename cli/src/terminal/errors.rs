//! Bad input, shown with the lines that it is on.

use super::escape::{visible, visible_lines};
use super::{BAD, counted, styled};
use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use foldproof_ir::syntax::{self, Span};
use itertools::Itertools;
use std::fmt::Display;

/// Errors that are laid out already.
#[derive(Debug)]
pub struct Diagnostics(String);

impl Diagnostics {
    /// More than this many errors in a file have one cause, such as its being the wrong file.
    pub const MOST_SHOWN: usize = 100;

    pub fn new(file: &str, text: &str, errors: &[syntax::Error]) -> Diagnostics {
        let file = &visible(file);
        let render = |error: &syntax::Error| {
            let (window, span) = excerpt(text, &error.span);
            let line = 1 + text[..window.start].bytes().filter(|&byte| byte == b'\n').count();
            let snippet = Snippet::source(&text[window]).line_start(line).path(file);
            let snippet = snippet.annotation(AnnotationKind::Primary.span(span));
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

/// The lines around a span, cut short if they are very long, and the span within them.
fn excerpt(text: &str, span: &Span) -> (Span, Span) {
    const REACH: usize = 4000;
    let least = text.ceil_char_boundary(span.start.saturating_sub(REACH));
    let most = text.floor_char_boundary(span.start + REACH);
    let marked = span.end.min(most);
    let start = text[least..span.start].rfind('\n').map_or(least, |at| least + at + 1);
    let end = text[marked..most].find('\n').map_or(most, |at| marked + at + 1);
    (start..end, span.start - start..marked - start)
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
