//! Reports to paste into a bug tracker.
//!
//! Names go in code spans and fences longer than any run of backticks in them, where a tracker
//! makes no link, mention or tag of them. There are no tables, whose cells a `|` would split.

use super::document::{Document, Item, Section};
use super::text;
use crate::results::{Listings, Status};
use crate::terminal::escape::visible_lines;
use itertools::Itertools;

pub fn render(document: &Document) -> String {
    let problems = document.problems.iter();
    let problems = problems.map(|problem| format!("> **Incomplete:** {}", prose(problem)));
    problems.chain(document.sections.iter().flat_map(section)).join("\n\n") + "\n"
}

/// The blocks of a section.
fn section(section: &Section) -> Vec<String> {
    let tally = section.tally.iter().map(|(_, text)| format!("**{}**", prose(text))).join(", ");
    let lines = section.breakdown.iter().chain(&section.details).map(|line| {
        let text = line.trim_start();
        format!("{}- {}", &line[..line.len() - text.len()], prose(text))
    });
    let summary = [
        format!("## {}", prose(&section.heading())),
        [prose(&section.extent), tally].iter().filter(|part| !part.is_empty()).join(": "),
        { lines }.join("\n"),
    ];
    let (holding, failing): (Vec<_>, Vec<_>) =
        section.listed().partition(|item| item.status == Status::Holds);
    let heading = (!holding.is_empty() && !failing.is_empty()).then(|| "### What holds".into());
    let blocks = summary.into_iter().chain(failing.into_iter().flat_map(failure)).chain(heading);
    let list = holding.into_iter().map(success).join("\n");
    blocks.chain([list]).filter(|block| !block.is_empty()).collect()
}

fn success(item: &Item) -> String {
    let codes = [&item.place, &item.name, &item.statement].map(|text| code(text));
    let remarks = item.context.iter().chain(&item.notes).map(|line| prose(line));
    let parts = codes.into_iter().chain(remarks).filter(|part| !part.is_empty());
    format!("- **{}** {}", prose(&item.label()), parts.format(" "))
}

fn failure(item: &Item) -> Vec<String> {
    let codes = [&item.name, &item.place].into_iter().filter(|text| !text.is_empty());
    let heading = [prose(&item.label())].into_iter().chain(codes.map(|text| code(text))).join(" ");
    let mut blocks = vec![format!("### {heading}"), fenced("text", &item.statement)];
    blocks.extend(item.context.iter().map(|line| prose(line)));
    if let Some(found) = item.counterexample {
        let table = text::plain(&text::values(found));
        let lines = table.lines().map(|line| line.strip_prefix("  ").unwrap_or(line));
        blocks.push(fenced("text", &{ lines }.join("\n")));
    }
    for (label, listing) in item.listings.into_iter().flat_map(Listings::labelled) {
        blocks.extend([format!("The program {label}:"), fenced("text", listing)]);
    }
    blocks.extend(item.notes.iter().chain([&item.alike]).map(|line| prose(line)));
    if !item.case.is_empty() {
        blocks.extend([
            format!("The case, saved as {}:", code(&item.file)),
            fenced("text", item.case),
        ]);
    }
    blocks.push(fenced("sh", &item.command));
    blocks
}

/// More backticks than the text has in a row.
fn backticks(text: &str, least: usize) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(least.max(longest + 1))
}

fn code(text: &str) -> String {
    let (quote, pad) = (backticks(text, 1), if text.contains('`') { " " } else { "" });
    if text.is_empty() { String::new() } else { format!("{quote}{pad}{text}{pad}{quote}") }
}

fn fenced(language: &str, text: &str) -> String {
    let (fence, text) = (backticks(text, 3), visible_lines(text.trim_end()));
    if text.is_empty() { text } else { format!("{fence}{language}\n{text}\n{fence}") }
}

/// A line in which nothing is markup.
fn prose(text: &str) -> String {
    let (text, mut escaped) = (text.trim(), String::new());
    // Where a line could start a list or underline a heading.
    let marker = text.find(|c: char| !c.is_ascii_digit());
    for (index, c) in text.char_indices() {
        if "\\`*_[]<>&|~#@$!".contains(c) || (Some(index) == marker && "-+=.)".contains(c)) {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    escaped
}
