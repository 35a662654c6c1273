//! The tokens that both syntaxes share, and a cursor over them.

use super::{Error, Span, suggest};
use crate::bits::Sizes;
use crate::spelling::{is_space, is_word_character};

/// Some 150,000 rules, or twice as many instructions.
const MAX_TOKENS: usize = 1 << 21;
const MAX_TOKEN_BYTES: usize = 1 << 16;
/// Reading stops after this many errors, since each may cost a pass over the rest.
pub const MAX_ERRORS: usize = 1000;

#[derive(Clone, Debug)]
pub(super) struct Token<'t> {
    /// As written, quotes included. Empty at the end of the text.
    pub text: &'t str,
    pub span: Span,
    /// From 1.
    pub line: usize,
    /// In bytes, from 0.
    pub column: usize,
    pub starts_line: bool,
    /// The position after the bracket that closes this one, if one does.
    group_end: Option<u32>,
}

impl Token<'_> {
    pub fn is_word(&self) -> bool {
        self.text.starts_with(is_word_character) && self.text != "=>" && self.text != "="
    }

    pub fn is_string(&self) -> bool {
        self.text.starts_with('"')
    }

    pub fn error(&self, message: impl Into<String>) -> Error {
        Error::new(&self.span, message)
    }
}

fn token_length(rest: &str, first: char) -> usize {
    if rest.starts_with("=>") {
        return 2;
    }
    if first == '"' {
        let mut escaped = true;
        let end = rest.find(|c| {
            let closes = c == '\n' || (c == '"' && !escaped);
            escaped = c == '\\' && !escaped;
            closes
        });
        return end.map_or(rest.len(), |end| end + usize::from(rest[end..].starts_with('"')));
    }
    let start = first.len_utf8();
    let continues = |c| match first {
        // `=` only joins a number, as in `=0.0`.
        '=' => {
            is_word_character(c) && rest[1..].starts_with(|c: char| c.is_ascii_digit() || c == '-')
        }
        _ => is_word_character(first) && is_word_character(c) && c != '=',
    };
    rest[start..].find(|c| !continues(c)).map_or(rest.len(), |end| start + end)
}

pub(super) struct Cursor<'t> {
    tokens: Vec<Token<'t>>,
    pub position: usize,
    errors: usize,
}

impl<'t> Cursor<'t> {
    pub fn new(text: &'t str) -> Result<Self, Error> {
        let mut tokens: Vec<Token> = Vec::new();
        let (mut offset, mut line, mut line_start, mut open) = (0, 1, 0, Vec::new());
        while let Some(first) = text[offset..].chars().next() {
            let rest = &text[offset..];
            if first == ';' {
                offset += rest.find(['\n', '\r']).unwrap_or(rest.len());
            } else if is_space(first) {
                line += usize::from(first == '\n' || (first == '\r' && !rest.starts_with("\r\n")));
                offset += first.len_utf8();
                if matches!(first, '\n' | '\r' | '\u{feff}') {
                    line_start = offset;
                }
            } else {
                let span = offset..offset + token_length(rest, first);
                let starts_line = tokens.last().is_none_or(|last| last.line != line);
                let column = offset - line_start;
                if span.len() > MAX_TOKEN_BYTES {
                    return Err(Error::new(
                        &span,
                        format!("a word may have {MAX_TOKEN_BYTES} bytes"),
                    ));
                }
                offset = span.end;
                let (text, group_end) = (&text[span.clone()], None);
                tokens.push(Token { text, span, line, column, starts_line, group_end });
                if "({".contains(first) {
                    open.push(tokens.len() - 1);
                } else if ")}".contains(first)
                    && let Some(opener) = open.pop()
                {
                    tokens[opener].group_end = Some(tokens.len() as u32);
                }
                if tokens.len() == MAX_TOKENS {
                    let message =
                        format!("a file must have under {MAX_TOKENS} words and signs; split it");
                    return Err(tokens[MAX_TOKENS - 1].error(message));
                }
            }
        }
        let end = tokens.last().map_or(0, |last| last.span.end);
        tokens.push(Token {
            text: "",
            span: end..end,
            line,
            column: 0,
            starts_line: true,
            group_end: None,
        });
        Ok(Cursor { tokens, position: 0, errors: 0 })
    }

    pub fn ahead(&self, count: usize) -> &Token<'t> {
        &self.tokens[(self.position + count).min(self.tokens.len() - 1)]
    }

    pub fn peek(&self) -> &Token<'t> {
        self.ahead(0)
    }

    /// Those read since a position.
    pub fn since(&self, start: usize) -> &[Token<'t>] {
        &self.tokens[start..self.position]
    }

    pub fn is_done(&self) -> bool {
        self.peek().text.is_empty()
    }

    pub fn advance(&mut self) -> Token<'t> {
        let token = self.peek().clone();
        self.position += usize::from(!self.is_done());
        token
    }

    /// From the start of `first` to the end of the last token read.
    pub fn span_since(&self, first: &Token) -> Span {
        first.span.start
            ..self.tokens[self.position.saturating_sub(1)].span.end.max(first.span.start)
    }

    /// The token after the bracketed group that starts here.
    pub fn after_group(&self) -> &Token<'t> {
        &self.tokens[self.peek().group_end.map_or(self.tokens.len() - 1, |end| end as usize)]
    }

    pub fn eat(&mut self, text: &str) -> bool {
        let found = self.peek().text == text;
        self.position += usize::from(found);
        found
    }

    pub fn expected(&self, what: &str) -> Error {
        let token = self.peek();
        match token.text {
            "" => token.error(format!("expected {what}, but the text ends here")),
            found if found == "#" || found.starts_with("//") => {
                token.error(format!("expected {what}, found `{found}`; a comment starts with `;`"))
            }
            found => token.error(format!("expected {what}, found `{found}`")),
        }
    }

    /// Also names the keyword that may have been meant.
    pub fn expected_among<'k>(
        &self,
        what: &str,
        keywords: impl IntoIterator<Item = &'k str>,
    ) -> Error {
        let mut error = self.expected(what);
        let found = self.peek().text;
        error.message += &suggest(found, keywords.into_iter().filter(|&keyword| keyword != found));
        error
    }

    pub fn expect(&mut self, text: &str) -> Result<(), Error> {
        if self.eat(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    pub fn word(&mut self, what: &str) -> Result<Token<'t>, Error> {
        if self.peek().is_word() { Ok(self.advance()) } else { Err(self.expected(what)) }
    }

    /// A word, or any text in quotes.
    pub fn name(&mut self, what: &str) -> Result<String, Error> {
        if !self.peek().is_string() {
            return Ok(self.word(what)?.text.into());
        }
        let token = self.advance();
        let mut characters = token.text[1..].chars();
        let mut name = String::new();
        while let Some(c) = characters.next() {
            match c {
                '"' => return Ok(name),
                '\\' => name.extend(characters.next().map(|c| if c == 'n' { '\n' } else { c })),
                c => name.push(c),
            }
        }
        Err(token.error("this text has no closing quote"))
    }

    /// A `:32`, if one is next.
    pub fn size(&mut self) -> Result<Option<u8>, Error> {
        if !self.eat(":") {
            return Ok(None);
        }
        match self.peek().text.parse().ok().filter(|&bits| Sizes::ALL.contains(bits)) {
            Some(bits) => {
                self.advance();
                Ok(Some(bits))
            }
            None => Err(self.expected(&format!("a size of {}", Sizes::ALL))),
        }
    }

    /// The words of a `{a, b}`, if one is next.
    pub fn braced_words(&mut self) -> Result<Option<Vec<Token<'t>>>, Error> {
        if !self.eat("{") {
            return Ok(None);
        }
        let mut words = Vec::new();
        while !self.eat("}") {
            words.push(self.word("a name or `}`")?);
            self.eat(",");
        }
        Ok(Some(words))
    }

    /// After an error in what began at `start`, moves on to the next line that `resumes` accepts.
    pub fn recover(&mut self, start: usize, resumes: impl Fn(&Self) -> bool) {
        self.errors += 1;
        let next = if self.errors < MAX_ERRORS { start + 1 } else { usize::MAX };
        self.position = next.min(self.tokens.len() - 1);
        while !(self.is_done() || self.peek().starts_line && resumes(self)) {
            self.advance();
        }
    }
}
