//! What is wrong with a user's text, and what they may have meant.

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
    // A distance takes quadratic time.
    const LONGEST: usize = 64;
    if word.len() > LONGEST {
        return String::new();
    }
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

/// A message for a name that is not among a few known ones.
pub fn unknown(kind: &str, name: &str, known: &[&str]) -> String {
    let hint = suggest(name, known.iter().copied());
    format!("unknown {kind} `{name}`{hint} (known: {})", known.join(", "))
}

/// A message, if an opcode is given the wrong number of operands.
pub fn wrong_arity(name: &str, expected: usize, found: usize) -> Option<String> {
    let plural = if expected == 1 { "" } else { "s" };
    (expected != found).then(|| format!("`{name}` takes {expected} operand{plural}, not {found}"))
}
