//! A fuzzing campaign.

use super::{CompilerRun, Fault, Job, Reproducer, Status, status_of, worst};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

#[derive(Serialize, Deserialize)]
pub struct Campaign {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub job: Option<Job>,
    /// `I/N`, if this is only a part of the job.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shard: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pass: Option<String>,
    #[serde(flatten)]
    pub compiler: Option<Box<CompilerRun>>,
    pub seed: u64,
    pub programs: u64,
    pub seconds: f64,
    pub failing_programs: u64,
    /// Whether it was asked to stop before it was done.
    #[serde(default)]
    pub interrupted: bool,
    /// Whether it could not go on.
    #[serde(default)]
    pub stopped: bool,
    /// With `--validate`, how many programs had each verdict.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub validated: Option<BTreeMap<String, u64>>,
    #[serde(flatten)]
    pub coverage: Coverage,
    pub findings: Vec<Finding>,
    pub rewrites: Vec<Rewrite>,
    pub guards: Vec<Guard>,
}

#[derive(Serialize, Deserialize)]
pub struct Finding {
    /// Equal for the same fault.
    #[serde(default)]
    pub identity: String,
    /// Where the reduced case was saved.
    pub case: String,
    /// What was saved there, for a reader on another machine.
    #[serde(default)]
    pub case_text: String,
    pub pass: Option<String>,
    pub instructions: usize,
    pub found_after: u64,
    /// Whether the baseline, if there is one, lacks it.
    pub new: bool,
    pub rewrites: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reproducer: Option<Reproducer>,
    #[serde(flatten)]
    pub rule_form: Option<RuleForm>,
    #[serde(flatten)]
    pub fault: Fault,
}

/// A straight-line finding as a rule.
#[derive(Serialize, Deserialize)]
pub struct RuleForm {
    pub rule: String,
    pub general_rule: Option<String>,
    /// Of the more general of the two.
    #[serde(flatten)]
    pub hints: super::Hints,
}

#[derive(Serialize, Deserialize)]
pub struct Rewrite {
    pub name: String,
    pub fired: u64,
}

#[derive(Serialize, Deserialize)]
pub struct Guard {
    pub name: String,
    pub refused: u64,
}

/// How many outputs were defined and known, and so compared.
#[derive(Serialize, Deserialize)]
pub struct Coverage {
    #[serde(flatten)]
    pub overall: Share,
    pub least_compared: Option<ModeShare>,
    #[serde(default)]
    modes: Vec<ModeShare>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct ModeShare {
    pub mode: String,
    #[serde(flatten)]
    pub share: Share,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Share {
    pub outputs: u64,
    pub outputs_compared: u64,
}

impl Share {
    pub fn percent(self) -> f64 {
        100.0 * self.outputs_compared as f64 / self.outputs.max(1) as f64
    }

    fn plus(self, other: Share) -> Share {
        let outputs_compared = self.outputs_compared + other.outputs_compared;
        Share { outputs: self.outputs + other.outputs, outputs_compared }
    }
}

impl FromIterator<ModeShare> for Coverage {
    /// Adds up the shares of each mode.
    fn from_iter<I: IntoIterator<Item = ModeShare>>(shares: I) -> Coverage {
        let shares = shares.into_iter().map(|ModeShare { mode, share }| (mode, share));
        let sums = shares.into_grouping_map().reduce(|sum, _, share| sum.plus(share));
        let modes = sums.into_iter().filter(|(_, share)| share.outputs > 0);
        let modes = modes.map(|(mode, share)| ModeShare { mode, share });
        let modes = modes.sorted_by(|a, b| a.mode.cmp(&b.mode)).collect_vec();
        let least = modes.iter().min_by(|a, b| a.share.percent().total_cmp(&b.share.percent()));
        let overall = modes.iter().fold(Share::default(), |sum, mode| sum.plus(mode.share));
        Coverage { overall, least_compared: least.cloned(), modes }
    }
}

impl Campaign {
    /// Of the pass or the target.
    pub fn name(&self) -> &str {
        self.pass
            .as_ref()
            .or(self.compiler.as_ref().map(|compiler| &compiler.target))
            .map_or("", String::as_str)
    }

    pub fn status(&self) -> Status {
        // What the validator refutes is among the findings, where a baseline may excuse it.
        let verdicts = self.validated.iter().flatten().filter(|&(_, &count)| count > 0);
        let is_open = { verdicts }.any(|(verdict, _)| status_of(verdict) == Status::Undecided);
        let has_unread = self.compiler.as_ref().is_some_and(|compiler| {
            !compiler.unread.is_empty()
                || (self.programs > 0 && self.coverage.overall.outputs_compared == 0)
        });
        // One part of a job may have had no turn.
        let is_empty = self.programs == 0 && self.shard.is_none();
        let doubt =
            (is_open || has_unread || is_empty || self.is_cut_short()).then_some(Status::Undecided);
        let news = self.findings.iter().filter(|finding| finding.new);
        worst(news.map(|_| Status::Refuted).chain(doubt))
    }

    pub fn is_cut_short(&self) -> bool {
        self.interrupted || self.stopped
    }

    /// Takes in another shard of the same job.
    pub fn merge(mut self, other: Campaign) -> Campaign {
        self.programs += other.programs;
        self.failing_programs += other.failing_programs;
        self.seconds = self.seconds.max(other.seconds);
        self.interrupted |= other.interrupted;
        self.stopped |= other.stopped;
        for (verdict, count) in other.validated.into_iter().flatten() {
            *self.validated.get_or_insert_default().entry(verdict).or_default() += count;
        }
        self.compiler.iter_mut().zip(other.compiler).for_each(|(own, other)| own.merge(*other));
        self.coverage = self.coverage.modes.into_iter().chain(other.coverage.modes).collect();
        self.rewrites.iter_mut().zip(other.rewrites).for_each(|(a, b)| a.fired += b.fired);
        self.guards.iter_mut().zip(other.guards).for_each(|(a, b)| a.refused += b.refused);

        let findings = self.findings.into_iter().chain(other.findings);
        let earliest_first = findings.sorted_by_key(|finding| finding.found_after);
        self.findings = earliest_first.unique_by(|finding| finding.identity.clone()).collect();
        self
    }
}
