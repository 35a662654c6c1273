//! Text for people. Colour is added here, and `anstream` strips it where it is not wanted.

mod errors;
pub mod escape;
mod progress;
pub mod shell;

pub use errors::{Diagnostics, error};
pub use progress::Progress;

use anstyle::{AnsiColor, Style};
use escape::visible;
use std::fmt::Display;
use std::io::Write;

pub const BOLD: Style = Style::new().bold();
pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const DOUBTFUL: Style = AnsiColor::Yellow.on_default().bold();

pub fn styled(style: Style, text: impl Display) -> String {
    format!("{style}{}{style:#}", visible(&text.to_string()))
}

/// `1 rule` or `2 rules`.
pub fn counted(count: impl Display, noun: &str) -> String {
    let count = count.to_string();
    format!("{count} {noun}{}", if count == "1" { "" } else { "s" })
}

pub fn warn(message: &str) {
    // A warning that cannot be written is no reason to stop.
    let _ = writeln!(anstream::stderr(), "{}: {}", styled(DOUBTFUL, "warning"), visible(message));
}
