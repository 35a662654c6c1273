//! The results of a campaign.

use super::Fuzzed;
use crate::Status;
use crate::commands::Report;
use crate::render::{self, BAD, GOOD, counted, styled};
use foldproof_fuzz::{Count, Summary};
use itertools::Itertools;
use serde_json::{Value, json};

/// A longer list of rewrites or guards is cut short in text.
const MOST_NAMED: usize = 16;

/// How many of some rewrites or guards acted, how often, and which never did.
fn activity(counts: &[Count], things: &str, acted: &str) -> String {
    let (idle, active): (Vec<_>, Vec<_>) = counts.iter().partition(|(_, count)| *count == 0);
    let listed = |items: Vec<String>| {
        let more = if items.len() > MOST_NAMED { ", ..." } else { "" };
        format!("{}{more}\n", items.iter().take(MOST_NAMED).join(", "))
    };
    let mut text = format!("  {} of {} {things} {acted}\n", active.len(), counts.len());
    if !active.is_empty() {
        let rarest_first = active.into_iter().sorted_by_key(|(_, count)| count);
        text += &format!(
            "    rarest first: {}",
            listed(rarest_first.map(|(name, count)| format!("{name} ({count})")).collect())
        );
    }
    if !idle.is_empty() {
        text += &format!(
            "    never: {}",
            listed(idle.into_iter().map(|(name, _)| name.clone()).collect())
        );
    }
    text
}

impl Report for Fuzzed {
    fn status(&self) -> Status {
        if self.summary.findings.iter().any(|finding| self.is_new(finding)) {
            Status::Refuted
        } else {
            Status::Holds
        }
    }

    fn text(&self) -> String {
        let Summary { programs, failures, findings, coverage, .. } = &self.summary;
        let mut text = String::new();
        for (finding, path) in findings.iter().zip(&self.paths) {
            text += &format!(
                "{}  {}: {}\n",
                styled(BAD, if self.is_new(finding) { "fault" } else { "known fault" }),
                path.display(),
                finding.fault.symptom
            );
            text += &format!(
                "  by {}: {}, found after {}\n",
                finding.case.pass.as_deref().unwrap_or(self.pass),
                finding.rewrites.join(" and "),
                counted(finding.found_after, "program")
            );
            text += &(render::faults::fault(&finding.fault) + "\n");
        }
        let verdict = match failures {
            0 => styled(GOOD, "no faults"),
            _ => format!(
                "{} in {}",
                styled(BAD, counted(findings.len(), "finding")),
                counted(failures, "failing program")
            ),
        };
        let stopped = if self.was_stopped { ", at which a campaign stops" } else { "" };
        text += &format!(
            "{}: {} in {:.2} s: {verdict}{stopped}\n",
            self.pass,
            counted(programs, "program"),
            self.seconds
        );

        text += &format!("  {:.0}% of outputs were compared", coverage.overall().percent());
        text += &coverage.weakest_mode().map_or("\n".into(), |(mode, share)| {
            format!(
                ", and at least {:.0}% in each mode (the least in {mode})\n",
                share.percent().floor()
            )
        });
        text + &activity(&self.rewrites, "rewrites", "fired")
            + &activity(&self.guards, "guards", "refused")
    }

    fn json(&self) -> Value {
        let Summary { programs, failures, findings, coverage, .. } = &self.summary;
        let findings = findings.iter().zip(&self.paths).map(|(finding, path)| {
            let sizes = finding.case.function.bodies().map(|body| body.function.size());
            json!({
                "case": path.display().to_string(),
                "pass": finding.case.pass,
                "instructions": sizes.sum::<usize>(),
                "found_after": finding.found_after,
                "new": self.is_new(finding),
                "symptom": finding.fault.symptom.to_string(),
                "rewrites": finding.rewrites,
            })
        });
        json!({
            "pass": self.pass,
            "seed": self.seed,
            "programs": programs,
            "seconds": self.seconds,
            "failing_programs": failures,
            "outputs": coverage.overall().outputs,
            "outputs_compared": coverage.overall().compared,
            "least_compared": coverage.weakest_mode().map(|(mode, share)| json!({
                "mode": mode.to_string(),
                "outputs": share.outputs,
                "outputs_compared": share.compared,
            })),
            "findings": findings.collect_vec(),
            "rewrites": self.rewrites.iter().map(|(name, fired)| json!({
                "name": name,
                "fired": fired,
            })).collect_vec(),
            "guards": self.guards.iter().map(|(name, refused)| json!({
                "name": name,
                "refused": refused,
            })).collect_vec(),
        })
    }
}
