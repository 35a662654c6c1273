//! Readers for `.rules` and `.ssa` text. They report every error that they can, each with its span.

mod cases;
mod define;
mod modifiers;
mod programs;
mod rules;
mod shaders;
mod tokens;
mod types;

pub(crate) use cases::parse_library;
pub use cases::{parse_cases, parse_input};
pub(crate) use modifiers::{trailing_words, wrapped};
pub use rules::{Defines, parse_rules, parse_shapes};
pub(crate) use tokens::{quoted, quoted_unless_plain};

/// A range of byte offsets in the text.
pub type Span = std::ops::Range<usize>;

/// One complaint about a text, apart from how it is shown.
#[derive(Clone, Debug)]
pub struct Error {
    /// What to point at. It may be empty at the end of the text.
    pub span: Span,
    /// For the user, with no position and no full stop.
    pub message: String,
}

impl Error {
    /// A complaint about this part of the text.
    pub fn new(span: &Span, message: impl Into<String>) -> Error {
        Error { span: span.clone(), message: message.into() }
    }
}

/// The end of a message that names the candidate nearest to a misspelt word, if any is near.
pub fn suggest<'c>(word: &str, candidates: impl IntoIterator<Item = &'c str>) -> String {
    let limit = word.len() / 3;
    let similar_length =
        candidates.into_iter().filter(|name| name.len().abs_diff(word.len()) <= limit);
    let distances =
        similar_length.map(|name| (strsim::osa_distance(&word.to_lowercase(), name), name));
    match distances.min_by_key(|(distance, _)| *distance) {
        Some((distance, name)) if distance <= limit => format!("; did you mean `{name}`?"),
        _ => String::new(),
    }
}

/// The opcode of this name, or a message that says what the writer may have meant.
pub fn opcode_named(name: &str) -> Result<crate::Opcode, String> {
    crate::Opcode::named(name).ok_or_else(|| {
        let names = crate::Opcode::all().map(|opcode| opcode.definition().name.as_str());
        format!("unknown opcode `{name}`{}", suggest(name, names))
    })
}

/// A message, if an opcode is given the wrong number of operands.
pub fn wrong_arity(name: &str, expected: usize, found: usize) -> Option<String> {
    let plural = if expected == 1 { "" } else { "s" };
    (expected != found).then(|| format!("`{name}` takes {expected} operand{plural}, not {found}"))
}

const COMPONENT_LETTERS: &str = "xyzwefghijklmnop";

/// `xyzw`, then `e` to `p`; `?` past the sixteenth.
pub fn component_letter(index: u8) -> char {
    COMPONENT_LETTERS.chars().nth(index.into()).unwrap_or('?')
}

/// The components that a swizzle names, with `xyzw` or `a` to `p`.
fn parse_swizzle(letters: &str) -> Option<Vec<u8>> {
    let index = |letter| COMPONENT_LETTERS.find(letter).or("abcd".find(letter));
    let indices = letters.chars().map(|letter| index(letter).map(|index| index as u8));
    indices
        .collect::<Option<Vec<_>>>()
        .filter(|list| (1..=COMPONENT_LETTERS.len()).contains(&list.len()))
}
