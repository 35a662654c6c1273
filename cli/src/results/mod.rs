//! What the judging commands find, as plain data. This is their JSON, and every other rendering is
//! made from it alone, so `report` shows a saved run just as its command did.

mod campaign;
mod compiler;
mod counterexample;
mod fault;
mod job;
pub mod labels;
mod merge;
mod proofs;
pub mod read;
mod replay;
mod runs;
mod validation;

pub use campaign::{Campaign, Finding, Guard, ModeShare, Rewrite, RuleForm, Share};
pub use compiler::{Agreements, Changes, CompilerRun, Reproducer};
pub use counterexample::{Counterexample, Listings, Step};
pub use fault::Fault;
pub use job::Job;
pub use merge::merge;
pub use proofs::{Filter, Hints, Judgement, MesaOrigin, Proof, Proofs};
pub use replay::{Replay, Replayed};
pub use validation::{Validated, Validation};

use serde::{Deserialize, Serialize};

/// The version of the JSON output.
pub const JSON_FORMAT: u32 = 1;

/// What a command concluded. A larger status is worse news.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    #[default]
    Holds,
    /// Nothing is refuted, but something is unknown, unsupported or vacuous.
    Undecided,
    Refuted,
}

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
    Fuzz(Campaign),
    Replay(Replay),
    Check {
        prove: Proofs,
        fuzz: Vec<Campaign>,
        replay: Replay,
    },
    /// Separate jobs that `report` was given together.
    Several {
        runs: Vec<Run>,
    },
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
            Run::Fuzz(campaign) => campaign.status(),
            Run::Replay(replay) => replay.status(),
            Run::Check { prove, fuzz, replay } => {
                worst(fuzz.iter().map(Campaign::status).chain([prove.status(), replay.status()]))
            }
            Run::Several { runs } => worst(runs.iter().map(Run::status)),
        }
    }

    pub fn set_filter(&mut self, filter: &Filter) {
        match self {
            Run::Prove(prove) | Run::Check { prove, .. } => prove.filter = filter.clone(),
            Run::Several { runs } => runs.iter_mut().for_each(|run| run.set_filter(filter)),
            Run::Tv(_) | Run::Fuzz(_) | Run::Replay(_) => {}
        }
    }

    fn job(&self) -> Option<&Job> {
        match self {
            Run::Prove(Proofs { job, .. }) | Run::Fuzz(Campaign { job, .. }) => job.as_ref(),
            _ => None,
        }
    }

    fn shard(&self) -> Option<&str> {
        match self {
            Run::Prove(Proofs { shard, .. }) | Run::Fuzz(Campaign { shard, .. }) => {
                shard.as_deref()
            }
            _ => None,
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
