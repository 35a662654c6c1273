//! How names and components are written, for the readers and the printers alike.

const PUNCTUATION: &str = "(){},:";

pub(crate) fn is_space(c: char) -> bool {
    c.is_whitespace() || c == '\u{feff}'
}

pub(crate) fn is_word_character(c: char) -> bool {
    !is_space(c) && !PUNCTUATION.contains(c) && c != ';' && c != '"'
}

pub(crate) fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"))
}

pub(crate) fn quoted_unless_plain(name: &str) -> String {
    let is_plain = !name.is_empty() && name.chars().all(|c| is_word_character(c) && c != '=');
    if is_plain { name.into() } else { quoted(name) }
}

const COMPONENT_LETTERS: &str = "xyzwefghijklmnop";

/// `xyzw`, then `e` to `p`; `?` past the sixteenth.
pub fn component_letter(index: u8) -> char {
    COMPONENT_LETTERS.chars().nth(index.into()).unwrap_or('?')
}

/// The components that a swizzle names, with `xyzw` or `a` to `p`.
pub(crate) fn parse_swizzle(letters: &str) -> Option<Vec<u8>> {
    let index = |letter| COMPONENT_LETTERS.find(letter).or("abcd".find(letter));
    let indices = letters.chars().map(|letter| index(letter).map(|index| index as u8));
    indices
        .collect::<Option<Vec<_>>>()
        .filter(|list| (1..=COMPONENT_LETTERS.len()).contains(&list.len()))
}
