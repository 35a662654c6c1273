//! What the judging commands find, as plain data. This is their JSON, and every other rendering is
//! made from it alone, so `report` shows a saved run just as its command did.

mod counterexample;
mod job;
mod proofs;
mod runs;
mod validation;

pub use counterexample::{Counterexample, Listings, Step};
pub use job::Job;
pub use proofs::{Filter, Hints, Judgement, MesaOrigin, Proof, Proofs};
pub use validation::{Validated, Validation};

use crate::Status;
use serde::{Deserialize, Serialize};

/// The version of the JSON output.
pub const JSON_FORMAT: u32 = 1;

/// One JSON file.
#[derive(Serialize, Deserialize)]
pub struct Results {
    pub format: u32,
    /// The shards that a merge lacked, or was given twice.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub problems: Vec<String>,
    #[serde(flatten)]
    pub run: Run,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Run {
    Prove(Proofs),
    Tv(Validation),
}

impl From<Run> for Results {
    fn from(run: Run) -> Results {
        Results { format: JSON_FORMAT, problems: Vec::new(), run }
    }
}

impl Run {
    pub fn status(&self) -> Status {
        match self {
            Run::Prove(proofs) => proofs.status(),
            Run::Tv(validation) => validation.status(),
        }
    }
}

/// What a verdict of this name means for a run.
pub fn status_of(verdict: &str) -> Status {
    match verdict {
        "proved" | "proved-real" | "bounded" => Status::Holds,
        "refuted" => Status::Refuted,
        _ => Status::Undecided,
    }
}

fn worst(statuses: impl IntoIterator<Item = Status>) -> Status {
    statuses.into_iter().max().unwrap_or(Status::Holds)
}
