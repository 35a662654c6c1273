//! One module for each command, or group of small ones.

pub mod check;
pub mod completions;
pub mod eval;
pub mod fuzz;
pub mod opt;
pub mod passes;
pub mod programs;
pub mod prove;
pub mod reduce;
pub mod replay;
pub mod report;
pub mod tv;

use crate::args::{Output, PlainFormat, PlainOutput};
use crate::render;
use crate::results::{JSON_FORMAT, Results, Status};
use crate::terminal::escape;
use anyhow::Result;
use serde_json::{Value, json};
use std::io::Write;

/// Prints what a judging command found, and returns its status.
fn print(results: impl Into<Results>, output: &Output, out: &mut dyn Write) -> Result<Status> {
    let results = results.into();
    write(&render::results(&results, output.format), out)?;
    Ok(results.run.status())
}

fn write(text: &str, out: &mut dyn Write) -> std::io::Result<()> {
    match out.write_all(text.as_bytes()) {
        // A reader that has seen enough does not change the verdict.
        Err(error) if error.kind() == std::io::ErrorKind::BrokenPipe => Ok(()),
        written => written,
    }
}

/// What a command found, where only text and JSON make sense.
trait Report {
    fn status(&self) -> Status;
    fn text(&self) -> String;
    /// An object.
    fn json(&self) -> Value;

    fn print(&self, output: &PlainOutput, out: &mut dyn Write) -> Result<Status> {
        let text = match (output.format, json!({ "format": JSON_FORMAT })) {
            (PlainFormat::Json, Value::Object(mut object)) => {
                object.extend(self.json().as_object().cloned().unwrap_or_default());
                escape::json(&object)
            }
            _ => self.text(),
        };
        write(&text, out)?;
        Ok(self.status())
    }
}
