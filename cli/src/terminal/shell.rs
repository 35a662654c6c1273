//! Command lines that can be pasted into a shell, whatever their words hold.

use super::escape::is_hidden;
use itertools::Itertools;

/// `foldproof` with these arguments.
pub fn command(arguments: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    format!("foldproof {}", words(arguments))
}

pub fn words(words: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    words.into_iter().map(|word| quoted(word.as_ref())).join(" ")
}

/// A path as an argument that cannot be taken for an option.
pub fn path(path: &str) -> String {
    if path.starts_with('-') && path != "-" { format!("./{path}") } else { path.into() }
}

/// A terminal acts on control characters even inside quotes, so those are written as `$'\033'`.
fn quoted(word: &str) -> String {
    let runs = word.chars().chunk_by(|&c| is_hidden(c));
    let pieces = runs.into_iter().map(|(is_hidden, run)| {
        let run: String = run.collect();
        match shlex::try_quote(&run) {
            Ok(quoted) if !is_hidden => quoted.into_owned(),
            _ => format!("$'{}'", run.bytes().map(|byte| format!("\\{byte:03o}")).format("")),
        }
    });
    if word.is_empty() { "''".into() } else { pieces.collect() }
}
