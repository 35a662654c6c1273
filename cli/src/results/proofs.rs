//! A run of the prover over rules.

use super::{Counterexample, Job, Status, status_of, worst};
use foldproof_verify::{Diagnosis, Remedy, Verdict};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

#[derive(Serialize, Deserialize)]
pub struct Proofs {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub job: Option<Job>,
    /// `I/N`, if this is only a part of the job.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shard: Option<String>,
    #[serde(default, skip_serializing_if = "Filter::is_empty")]
    pub filter: Filter,
    pub seconds: f64,
    /// A count for each verdict.
    #[serde(default)]
    summary: Map<String, Value>,
    pub results: Vec<Proof>,
}

/// Which rules text and Markdown list.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Filter {
    /// Verdicts and causes.
    pub show: Vec<String>,
    pub every_driver: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Proof {
    pub name: String,
    /// In `.rules` syntax.
    pub rule: String,
    pub file: String,
    pub line: usize,
    /// The rule's position in the whole job, from 0.
    #[serde(default)]
    pub number: usize,
    #[serde(flatten)]
    pub mesa: Option<MesaOrigin>,
    pub seconds: f64,
    /// For a rule that does not hold, whether the baseline lacks it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub new: Option<bool>,
    #[serde(flatten)]
    pub judgement: Judgement,
    /// For a rule that does not hold, what proves it again.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub struct MesaOrigin {
    pub pass: String,
    pub index: usize,
    pub condition: Option<String>,
    pub test_status: Option<String>,
}

/// What the prover said of one rule. This is also what is cached.
#[derive(Serialize, Deserialize)]
pub struct Judgement {
    /// One of [`Verdict::NAMES`].
    pub verdict: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub counterexample: Option<Counterexample>,
    #[serde(flatten)]
    pub hints: Option<Hints>,
}

#[derive(Serialize, Deserialize)]
pub struct Hints {
    pub holds_if: Option<Vec<String>>,
    pub holds_if_complete: bool,
    pub cause: String,
}

impl Proofs {
    pub fn new(results: Vec<Proof>, seconds: f64) -> Proofs {
        let counts = results.iter().counts_by(|proof| proof.judgement.verdict.as_str());
        let count = |name: &str| (name.into(), counts.get(name).copied().unwrap_or(0).into());
        let summary = Verdict::NAMES.into_iter().map(count).collect();
        Proofs { job: None, shard: None, filter: Filter::default(), seconds, summary, results }
    }

    /// Takes in another shard of the same job.
    pub fn merge(self, other: Proofs) -> Proofs {
        let Proofs { job, shard, filter, seconds, results, .. } = self;
        let results = results.into_iter().merge_by(other.results, |a, b| a.number <= b.number);
        Proofs { job, shard, filter, ..Proofs::new(results.collect(), seconds.max(other.seconds)) }
    }

    pub fn status(&self) -> Status {
        let news = self.results.iter().filter(|proof| !proof.is_known());
        worst(news.map(|proof| proof.judgement.status()))
    }
}

impl Filter {
    pub fn is_empty(&self) -> bool {
        self.show.is_empty() && !self.every_driver
    }
}

impl Proof {
    /// The option condition, unless the rule is on for every driver.
    pub fn condition(&self) -> Option<&str> {
        self.mesa.as_ref()?.condition.as_deref()
    }

    pub fn test_status(&self) -> Option<&str> {
        self.mesa.as_ref()?.test_status.as_deref()
    }

    /// Whether it does not hold, and the baseline has it so too.
    pub fn is_known(&self) -> bool {
        self.new == Some(false)
    }
}

impl From<&Diagnosis> for Hints {
    fn from(Diagnosis { holds_if, is_complete, cause, .. }: &Diagnosis) -> Hints {
        let names = |remedies: &[Remedy]| remedies.iter().map(|one| one.name().into()).collect();
        Hints {
            holds_if: holds_if.as_deref().map(names),
            holds_if_complete: *is_complete,
            cause: cause.name().into(),
        }
    }
}

impl Judgement {
    pub fn new(verdict: &Verdict, diagnosis: Option<Diagnosis>) -> Judgement {
        let first = if let Verdict::Refuted(found) = verdict { Some(&**found) } else { None };
        let best =
            diagnosis.as_ref().and_then(|diagnosis| diagnosis.counterexample.as_deref()).or(first);
        let counterexample = best.map(Counterexample::of_rule);
        let hints = diagnosis.as_ref().map(Hints::from);
        Judgement {
            verdict: verdict.name().into(),
            reason: verdict.reason(),
            counterexample,
            hints,
        }
    }

    /// For what never reached the prover.
    pub fn unknown(reason: &str) -> Judgement {
        let (verdict, reason) = ("unknown".into(), Some(reason.into()));
        Judgement { verdict, reason, counterexample: None, hints: None }
    }

    pub fn status(&self) -> Status {
        status_of(&self.verdict)
    }

    pub fn holds(&self) -> bool {
        self.status() == Status::Holds
    }

    pub fn cause(&self) -> Option<&str> {
        self.hints.as_ref().map(|hints| hints.cause.as_str())
    }
}
