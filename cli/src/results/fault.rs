//! What a pass or a compiler did wrong to one case.

use super::{Counterexample, Listings};
use foldproof_fuzz::Exhibit;
use foldproof_ir::case::Case;
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub struct Fault {
    pub symptom: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub counterexample: Option<Counterexample>,
    /// The programs, where the fault shows without a run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub listings: Option<Listings>,
    /// What shows it again.
    #[serde(default)]
    pub command: String,
}

impl Fault {
    pub fn new(fault: &foldproof_fuzz::Fault, case: &Case, command: String) -> Fault {
        let (counterexample, listings) = match &fault.evidence {
            Exhibit::Runs(runs) if case.pass.is_some() && case.target.is_none() => {
                (Some(Counterexample::of_pass(runs)), None)
            }
            Exhibit::Runs(runs) => (Some(Counterexample::of_programs(runs)), None),
            Exhibit::Given(function) => {
                (None, Some(Listings { before: function.to_string(), after: None }))
            }
            Exhibit::Listings(functions) => (None, Some(Listings::of(functions.each_ref()))),
        };
        Fault { symptom: fault.symptom.to_string(), counterexample, listings, command }
    }
}
