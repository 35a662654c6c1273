//! Where the items of a `.rules` file start, and how reading goes on after a bad one.

use super::tokens::Cursor;
use super::{Error, suggest};
use crate::rule::Mark;
use rustc_hash::FxHashSet;

/// Of one item's misspelt opcodes.
const MOST_REPORTED: usize = 8;

pub(super) fn starts_define(cursor: &Cursor) -> bool {
    cursor.peek().text == "(" && cursor.ahead(1).text == "define"
}

pub(super) fn starts_name(cursor: &Cursor) -> bool {
    cursor.ahead(1).text == ":" && cursor.ahead(2).text == "("
}

pub(super) fn starts_item(cursor: &Cursor) -> bool {
    starts_define(cursor)
        || starts_name(cursor)
        || (cursor.peek().text == "(" && cursor.after_group().text == "=>")
}

#[derive(Default)]
pub(super) struct Recovery<'t> {
    pub errors: Vec<Error>,
    /// The names of the `define`s that could not be read.
    broken: FxHashSet<&'t str>,
}

impl<'t> Recovery<'t> {
    /// Moves past the bad item that began at `start`, and notes its errors. `complaint` is that about
    /// an opcode's name, if there is any.
    pub fn skip(
        &mut self,
        cursor: &mut Cursor<'t>,
        start: usize,
        error: Error,
        complaint: impl Fn(&str) -> Option<String>,
    ) {
        cursor.position = start;
        let column = cursor.peek().column;
        // The next rule may be malformed too, but is not indented as a part of this one would be.
        cursor.recover(start, |cursor| {
            let follows = |word| cursor.since(start).last().is_some_and(|last| last.text == word);
            let stands_alone = cursor.peek().text == "("
                && cursor.peek().column <= column
                && cursor.after_group().text != ")"
                && !["=>", "->", "if", "and", ",", ":"].into_iter().any(follows);
            stands_alone || starts_item(cursor)
        });
        let pairs = cursor.since(start).windows(2).filter(|pair| pair[0].text == "(");
        let heads: Vec<_> = pairs.map(|pair| &pair[1]).filter(|head| head.is_word()).collect();
        let name = |word: &'t str| Mark::split(word).1.split('.').next().unwrap_or_default();
        // What looks like a `define` has no opcodes in its first two places.
        let is_header =
            heads.first().is_some_and(|head| !suggest(head.text, ["define"]).is_empty());
        let (header, used) = heads.split_at(if is_header { heads.len().min(2) } else { 0 });
        let is_broken = |word| self.broken.contains(name(word));
        let is_own = !used.iter().any(|head| head.span == error.span && is_broken(head.text));
        let others = used.iter().filter(|head| head.span != error.span && !is_broken(head.text));
        let others = others.filter_map(|head| Some(head.error(complaint(name(head.text))?)));
        let mut found: Vec<_> = others.take(MOST_REPORTED).collect();
        found.extend(is_own.then_some(error));
        found.sort_by_key(|error| error.span.start);
        self.errors.extend(found);
        self.broken.extend(header.get(1).map(|defined| defined.text));
    }
}
