//! The words of one instruction or header.

use crate::lift::{Result, Unsupported, unsupported};

#[derive(Clone, Copy)]
pub struct Cursor<'t>(&'t str);

fn is_punctuation(c: char) -> bool {
    matches!(c, ',' | '(' | ')' | '[' | ']' | '{' | '}' | '<' | '>' | '=' | '*' | ';' | ':')
}

/// From the next word on.
fn past_comments(mut text: &str) -> &str {
    loop {
        text = text.trim_start();
        if !text.starts_with(';') {
            return text;
        }
        text = text.split_once('\n').map_or("", |(_, rest)| rest);
    }
}

impl<'t> Cursor<'t> {
    pub fn new(text: &'t str) -> Self {
        Cursor(past_comments(text))
    }

    /// Empty at the end.
    pub fn peek(&self) -> &'t str {
        let mut is_quoted = false;
        let end = self.0.find(|c: char| {
            is_quoted ^= c == '"';
            !is_quoted && (c.is_ascii_whitespace() || is_punctuation(c))
        });
        &self.0[..end.map_or(self.0.len(), |end| end.max(1))]
    }

    pub fn next(&mut self) -> &'t str {
        let word = self.peek();
        self.0 = past_comments(&self.0[word.len()..]);
        word
    }

    pub fn eat(&mut self, word: &str) -> bool {
        self.peek() == word && !self.next().is_empty()
    }

    /// All that is left, which this cursor is then past.
    pub fn take(&mut self) -> Cursor<'t> {
        std::mem::replace(self, Cursor(""))
    }

    pub fn expect(&mut self, word: &str) -> Result<()> {
        if self.eat(word) {
            Ok(())
        } else {
            unsupported(format!("`{}` where `{word}` should be", self.peek()))
        }
    }

    pub fn number<T: std::str::FromStr>(&mut self) -> Result<T> {
        let word = self.next();
        word.parse().map_err(|_| Unsupported(format!("`{word}` where a number should be")))
    }

    /// The words between parentheses, if they come next.
    pub fn parenthesised(&mut self) -> Vec<&'t str> {
        let (mut words, mut depth) = (Vec::new(), usize::from(self.eat("(")));
        while depth > 0 && !self.peek().is_empty() {
            let word = self.next();
            depth = depth + usize::from(word == "(") - usize::from(word == ")");
            words.extend((depth > 0).then_some(word));
        }
        words
    }

    /// The words that are left, but for those in parentheses.
    pub fn outer_words(mut self) -> impl Iterator<Item = &'t str> {
        std::iter::from_fn(move || {
            Some((self.next(), self.parenthesised()).0).filter(|word| !word.is_empty())
        })
    }

    /// Fails unless all that is left of an instruction is its alignment, address space and metadata.
    pub fn finish(self) -> Result<()> {
        let words = self.outer_words().take_while(|word| !word.starts_with('!'));
        let mut words = words.filter(|word| !matches!(*word, "," | "addrspace"));
        while let Some(word) = words.next() {
            if word != "align" || words.next().is_none() {
                return unsupported(format!("`{word}` where the instruction should end"));
            }
        }
        Ok(())
    }

    pub fn mentions(self, word: &str) -> bool {
        self.0.contains(word) && self.rest().any(|own| own == word)
    }

    pub fn bytes_left(self) -> usize {
        self.0.len()
    }

    pub fn has_metadata(self) -> bool {
        self.0.contains('!')
    }

    pub fn rest(mut self) -> impl Iterator<Item = &'t str> {
        std::iter::from_fn(move || Some(self.next()).filter(|word| !word.is_empty()))
    }
}

/// A name without its sigil and its quotes.
pub fn bare(name: &str) -> &str {
    name.trim_start_matches(['%', '@']).trim_matches('"')
}
