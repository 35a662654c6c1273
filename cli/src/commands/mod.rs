//! One module for each command, or group of small ones.

pub mod cases;
pub mod check;
pub mod eval;
pub mod fuzz;
pub mod passes;
pub mod programs;
pub mod prove;
pub mod reduce;

use crate::Status;
use crate::args::{Format, Output};
use anyhow::Result;
use serde_json::{Value, json};
use std::io::Write;

/// The version of the JSON output.
pub const JSON_FORMAT: u32 = 1;

/// What a judging command found.
trait Report {
    fn status(&self) -> Status;
    fn text(&self) -> String;
    /// An object.
    fn json(&self) -> Value;

    fn print(&self, output: &Output, out: &mut dyn Write) -> Result<Status> {
        let text = match (output.format, json!({ "format": JSON_FORMAT })) {
            (Format::Json, Value::Object(mut object)) => {
                object.extend(self.json().as_object().cloned().unwrap_or_default());
                format!("{:#}\n", Value::Object(object))
            }
            _ => self.text(),
        };
        match out.write_all(text.as_bytes()) {
            // A reader that has seen enough does not change the verdict.
            Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => Err(error.into()),
            _ => Ok(self.status()),
        }
    }
}
