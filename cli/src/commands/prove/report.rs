//! The results of a proof run, the most serious first.

use super::judgement::Judgement;
use crate::commands::Report;
use crate::render::{self, counted, styled};
use crate::rules::Entry;
use crate::{Status, args, baseline};
use foldproof_verify::{Cause, Verdict};
use itertools::Itertools;
use serde_json::{Map, Value, json};
use std::hash::Hash;

/// In a larger run, the rules that hold are only counted.
const MOST_HOLDING_LISTED: usize = 40;

pub struct Proofs {
    pub(super) results: Vec<Proof>,
    pub(super) seconds: f64,
    pub(super) filter: args::Filter,
}

pub(super) struct Proof {
    pub entry: Entry,
    pub judgement: Judgement,
    pub seconds: f64,
    /// For a rule that does not hold, whether a baseline has it so too.
    pub is_known: Option<bool>,
}

impl Proof {
    /// The less, the more serious.
    fn rank(&self) -> impl Ord + use<> {
        let verdict = Verdict::NAMES.iter().rev().position(|&name| name == self.judgement.verdict);
        let cause =
            Cause::ALL.iter().position(|cause| Some(cause.name()) == self.judgement.cause());
        (verdict, cause, self.entry.condition().is_some())
    }

    /// What the rules that one line of Python makes have in common, if they fail alike.
    fn group(&self) -> impl Clone + Eq + Hash {
        let Proof { entry, judgement, .. } = self;
        let is_alone = entry.mesa.is_none() || entry.file == "-e";
        let (remedies, status) = (
            judgement.hints.as_ref().map(|hints| &hints.holds_if),
            entry.mesa.as_ref().map(|mesa| &mesa.test_status),
        );
        let failure = (&judgement.verdict, judgement.cause(), remedies, entry.condition(), status);
        let lacking = judgement.reason.as_ref().filter(|_| judgement.verdict == "unsupported");
        (&entry.file, entry.line, is_alone.then_some(&entry.text), failure, lacking)
    }

    fn json(&self) -> Value {
        let Entry { name, text, file, line, mesa, .. } = &self.entry;
        let mut result = json!({
            "name": name,
            "verdict": self.judgement.verdict,
            "seconds": self.seconds,
            "rule": text,
            "file": file,
            "line": line,
        });
        if let Some(mesa) = mesa {
            result["pass"] = json!(mesa.pass);
            result["index"] = json!(mesa.index);
            result["condition"] = json!(mesa.condition);
            result["test_status"] = json!(mesa.test_status);
        }
        if let Some(is_known) = self.is_known {
            result["new"] = json!(!is_known);
        }
        if let Value::Object(fields) = json!(self.judgement) {
            fields.into_iter().for_each(|(name, value)| result[name] = value);
        }
        result
    }
}

impl Proofs {
    pub(super) fn compare_with(&mut self, mut baseline: baseline::Rules) {
        for Proof { entry, judgement, is_known, .. } in
            self.results.iter_mut().filter(|proof| !proof.judgement.holds())
        {
            *is_known =
                Some(baseline.excuses(&entry.text, entry.condition(), judgement.is_refuted()));
        }
    }

    fn counts(&self) -> impl Iterator<Item = (&'static str, usize)> {
        let counts = self.results.iter().counts_by(|proof| proof.judgement.verdict.as_str());
        Verdict::NAMES.into_iter().map(move |name| (name, counts.get(name).copied().unwrap_or(0)))
    }

    fn is_listed(&self, Proof { entry, judgement, is_known, .. }: &Proof) -> bool {
        let args::Filter { show, every_driver } = &self.filter;
        let is_asked = show.iter().any(|kind| {
            *kind == judgement.verdict || Some(kind.as_str()) == judgement.cause() || kind == "all"
        });
        let is_notable = !judgement.holds()
            || self.results.len() <= MOST_HOLDING_LISTED
            || entry.is_expected_to_fail();
        (if show.is_empty() { is_notable } else { is_asked })
            && *is_known != Some(true)
            && !(*every_driver && entry.condition().is_some())
    }

    /// Rules from one line that fail in the same way share a paragraph.
    fn listing(&self) -> String {
        let listed = self
            .results
            .iter()
            .filter(|proof| self.is_listed(proof))
            .sorted_by_key(|proof| proof.rank());
        let (holding, failing): (Vec<_>, Vec<_>) =
            listed.partition(|proof| proof.judgement.holds());
        let groups = failing.iter().copied().into_group_map_by(|proof| proof.group());
        let paragraphs = failing.iter().unique_by(|proof| proof.group()).map(|first| {
            let others = groups[&first.group()][1..].iter().map(|other| &other.entry).collect_vec();
            render::proofs::judgement(&first.entry, &first.judgement)
                + &render::proofs::others(&others)
                + "\n"
        });
        let lines = holding
            .iter()
            .map(|proof| render::proofs::judgement(&proof.entry, &proof.judgement))
            .join("");
        paragraphs.chain([lines.clone(), if lines.is_empty() { "" } else { "\n" }.into()]).collect()
    }

    fn summary(&self) -> String {
        let counts = self.counts().filter(|&(_, count)| count > 0);
        let counts = counts
            .map(|(name, count)| format!("{count} {}", styled(render::proofs::style(name), name)));
        let mut text = String::new();
        let causes = self.results.iter().filter_map(|proof| proof.judgement.cause()).counts();
        if causes.values().sum::<usize>() > 1 {
            let present = Cause::ALL.iter().filter_map(|cause| {
                Some(format!("{} {}", causes.get(cause.name())?, cause.name()))
            });
            text += &format!("refuted, by cause: {}\n", present.format(", "));
        }
        let [new, known] = [false, true]
            .map(|known| self.results.iter().filter(|proof| proof.is_known == Some(known)).count());
        if new + known > 0 {
            text +=
                &format!("of those that do not hold, {known} are in the baseline and {new} new\n");
        }
        format!(
            "{text}{} in {:.2} s: {}\n",
            counted(self.results.len(), "rule"),
            self.seconds,
            counts.format(", ")
        )
    }
}

impl Report for Proofs {
    fn status(&self) -> Status {
        let news = self
            .results
            .iter()
            .filter(|proof| !proof.judgement.holds() && proof.is_known != Some(true));
        let status = |proof: &Proof| {
            if proof.judgement.is_refuted() { Status::Refuted } else { Status::Undecided }
        };
        news.map(status).max().unwrap_or(Status::Holds)
    }

    fn text(&self) -> String {
        self.listing() + &self.summary()
    }

    fn json(&self) -> Value {
        let summary: Map<_, _> =
            self.counts().map(|(name, count)| (name.into(), count.into())).collect();
        json!({
            "seconds": self.seconds,
            "summary": summary,
            "results": self.results.iter().map(Proof::json).collect_vec(),
        })
    }
}
