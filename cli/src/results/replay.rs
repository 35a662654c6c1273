//! A run of saved cases.

use super::{Fault, Status};
use serde::{Deserialize, Serialize, Serializer};

#[derive(Serialize, Deserialize)]
pub struct Replay {
    #[serde(default)]
    pub seconds: f64,
    /// How many of the cases have one.
    faults: usize,
    pub cases: Vec<Replayed>,
}

#[derive(Serialize, Deserialize)]
pub struct Replayed {
    /// The file.
    pub case: String,
    /// The function.
    pub name: String,
    #[serde(flatten, serialize_with = "fault_or_no_symptom")]
    pub fault: Option<Fault>,
}

fn fault_or_no_symptom<S: Serializer>(fault: &Option<Fault>, to: S) -> Result<S::Ok, S::Error> {
    match fault {
        Some(fault) => fault.serialize(to),
        None => to.collect_map([("symptom", ())]),
    }
}

impl Replay {
    pub fn new(cases: Vec<Replayed>, seconds: f64) -> Replay {
        Replay { seconds, faults: cases.iter().filter(|case| case.fault.is_some()).count(), cases }
    }

    pub fn faults(&self) -> usize {
        self.faults
    }

    pub fn status(&self) -> Status {
        if self.faults == 0 { Status::Holds } else { Status::Refuted }
    }
}
