//! A run of translation validation.

use super::{Counterexample, Status, status_of, worst};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub struct Validation {
    /// The two files.
    pub before: String,
    pub after: String,
    pub seconds: f64,
    pub results: Vec<Validated>,
}

/// One pair of functions.
#[derive(Serialize, Deserialize)]
pub struct Validated {
    pub name: String,
    /// One of [`foldproof_verify::Verdict::NAMES`].
    pub verdict: String,
    pub seconds: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub counterexample: Option<Counterexample>,
    /// What reproduces the verdict, as a shell command.
    pub command: String,
}

impl Validation {
    pub fn status(&self) -> Status {
        worst(self.results.iter().map(|result| status_of(&result.verdict)))
    }
}
