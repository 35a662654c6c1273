//! The lines of a file of code, and what is refused on one.

use super::Unsupported;
use foldproof_ir::syntax::Error;

/// Reading stops after this many errors.
pub const MAX_ERRORS: usize = 1000;
const MAX_LINES: usize = 1 << 21;
const MAX_FUNCTIONS: usize = 1 << 17;

/// A piece of a file that starts on some line.
#[derive(Clone, Copy, Debug)]
pub struct Line<'t> {
    /// From 1.
    pub number: u32,
    pub text: &'t str,
}

/// A construct that foldproof does not read, and where it is.
#[derive(Clone, PartialEq, Debug, thiserror::Error)]
#[error("{file}:{line}: {what}")]
pub struct Located {
    /// The name that the reader was given.
    pub file: String,
    /// From 1.
    pub line: u32,
    /// It is the same wherever the construct stands, so that a campaign can count it.
    pub what: Unsupported,
}

impl From<Located> for Unsupported {
    fn from(located: Located) -> Unsupported {
        located.what
    }
}

/// The number of the line that a reader is at.
pub type At = std::cell::Cell<u32>;

/// Reads from a line on, and places a failure where the reader had got to.
pub fn locating<T>(
    file: &str,
    line: u32,
    read: impl FnOnce(&At) -> Result<T, Unsupported>,
) -> Result<T, Located> {
    let at = At::new(line);
    read(&at).map_err(|what| Located { file: file.into(), line: at.get(), what })
}

/// Joined files may have a byte-order mark on any line.
fn is_space(c: char) -> bool {
    c.is_whitespace() || c == '\u{feff}'
}

/// Those that are not blank, without the space around them.
pub fn lines(text: &str) -> impl Iterator<Item = Line<'_>> {
    let lines = (1..).zip(text.lines());
    let lines = lines.map(|(number, text)| Line { number, text: text.trim_matches(is_space) });
    lines.filter(|line| !line.text.is_empty())
}

/// Fails unless a file has few enough of them to keep.
pub fn check_length(text: &str) -> Result<(), Vec<Error>> {
    match lines(text).nth(MAX_LINES) {
        Some(line) => {
            Err(vec![line.error(text, format!("a file may have {MAX_LINES} lines; split it"))])
        }
        None => Ok(()),
    }
}

/// Fails if the function that starts on a line, after so many others, is one too many.
pub fn check_functions(earlier: usize, start: Line, text: &str) -> Result<(), Vec<Error>> {
    let message = || format!("a file may have {MAX_FUNCTIONS} functions; split it");
    if earlier < MAX_FUNCTIONS { Ok(()) } else { Err(vec![start.error(text, message())]) }
}

impl<'t> Line<'t> {
    /// Where it is in the text that it is a part of.
    fn span(self, whole: &str) -> std::ops::Range<usize> {
        let start = self.text.as_ptr().addr() - whole.as_ptr().addr();
        start..start + self.text.len()
    }

    /// From here to the end of a later line.
    pub fn through(self, last: Line, whole: &'t str) -> Line<'t> {
        Line { text: &whole[self.span(whole).start..last.span(whole).end], ..self }
    }

    pub fn error(self, whole: &str, message: impl Into<String>) -> Error {
        Error::new(&self.span(whole), message)
    }
}
