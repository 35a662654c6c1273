//! A file's functions. All else in it must be something that a module can have.

use super::attributes::Tables;
use super::definition::Definition;
use super::tokens::{Cursor, bare};
use crate::lift::Line;
use crate::lift::listing::{self, MAX_ERRORS};
use foldproof_ir::syntax::{Error, suggest};
use itertools::Itertools;
use std::sync::Arc;

const KEYWORDS: [&str; 8] = [
    "define",
    "declare",
    "attributes",
    "target",
    "source_filename",
    "module",
    "uselistorder",
    "uselistorder_bb",
];
/// Of globals, comdats and summaries.
const SIGILS: [char; 3] = ['@', '$', '^'];

/// Each function that the text defines. `file` is its name in messages.
pub fn definitions<'t>(file: &'t str, text: &'t str) -> Result<Vec<Definition<'t>>, Vec<Error>> {
    listing::check_length(text)?;
    let (mut functions, mut errors, mut tables) = (Vec::new(), Vec::new(), Tables::default());
    let (mut lines, mut is_big_endian) = (statements(text).peekable(), false);
    while let Some(line) = lines.next().filter(|_| errors.len() < MAX_ERRORS) {
        let mut cursor = Cursor::new(line.text);
        let first = cursor.next();
        if first == "define" {
            listing::check_functions(functions.len(), line, text)?;
            if cursor.rest().last() == Some("}") {
                functions.push((line, Vec::new()));
                continue;
            }
            let is_inside = |line: &Line| !matches!(first_word(line), "}" | "define");
            let body = lines.peeking_take_while(is_inside).collect_vec();
            if lines.next_if(|line| Cursor::new(line.text).rest().eq(["}"])).is_none() {
                errors.push(line.error(text, "this function needs a `}` on a line of its own"));
            }
            functions.push((line, body));
            continue;
        }
        let (mut last, mut open) = (line, opened(line));
        while let Some(more) = lines.next_if(|next| open > 0 && first_word(next) != "define") {
            (last, open) = (more, open + opened(more));
        }
        cursor = Cursor::new(line.through(last, text).text);
        match cursor.next() {
            "attributes" => _ = tables.insert(cursor.next(), cursor),
            "target" if cursor.eat("datalayout") => {
                is_big_endian |=
                    cursor.rest().any(|word| word.contains("\"E") || word.contains("-E"))
            }
            name if name.starts_with(['!', '%']) => _ = tables.insert(name, cursor),
            word if word.starts_with(SIGILS) || KEYWORDS.contains(&word) => {}
            word => {
                let hint = suggest(word, KEYWORDS);
                errors
                    .push(line.error(text, format!("this is not a part of an LLVM module{hint}")));
            }
        }
    }
    let tables = Arc::new(tables);
    let definition = |(header, body): (Line<'t>, _)| {
        let name = Cursor::new(header.text).rest().find(|word| word.starts_with('@'));
        let (name, tables) = (name.map_or("", bare), tables.clone());
        Definition { name, file, header, body, tables, is_big_endian }
    };
    if errors.is_empty() {
        Ok(functions.into_iter().map(definition).collect())
    } else {
        Err(errors)
    }
}

fn first_word<'t>(line: &Line<'t>) -> &'t str {
    Cursor::new(line.text).peek()
}

/// How many more brackets a line opens than it closes.
fn opened(line: Line) -> isize {
    let change = |word| match word {
        "(" | "[" | "{" => 1,
        ")" | "]" | "}" => -1,
        _ => 0,
    };
    Cursor::new(line.text).rest().map(change).sum()
}

/// The lines that say something. The cases of a `switch` stay with it.
fn statements(text: &str) -> impl Iterator<Item = Line<'_>> {
    let is_code = |line: &Line| !line.text.starts_with(';') && !line.text.starts_with("#dbg_");
    listing::lines(text).filter(is_code).batching(move |lines| {
        let first = lines.next()?;
        let is_last = |line: &Line| Cursor::new(line.text).rest().any(|word| word == "]");
        match first.text.starts_with("switch") && first_word(&first) == "switch" && !is_last(&first)
        {
            true => Some(lines.find(is_last).map_or(first, |last| first.through(last, text))),
            false => Some(first),
        }
    })
}
