//! `fuzz`.

use super::Report;
use crate::render::{self, BAD, GOOD, Progress, counted, styled};
use crate::{Status, args, baseline, files, rules};
use anyhow::{Result, anyhow};
use foldproof_fuzz::{Campaign, Count, Finding, Subject, Summary};
use itertools::Itertools;
use serde_json::{Value, json};
use std::collections::HashSet;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Instant;

/// A longer list of rewrites or guards is cut short in text.
const MOST_NAMED: usize = 16;

pub fn subject(args: &args::Subject) -> Result<Subject> {
    let rules = rules::for_pass(args.rules.as_deref())?;
    Subject::named(&args.pass)
        .and_then(|subject| subject.with_rules(rules))
        .and_then(|subject| subject.without_guard(args.drop_guard.as_deref()))
        .map_err(|message| anyhow!(message))
}

pub fn run(args: &args::Fuzz, out: &mut dyn Write) -> Result<Status> {
    let default = Campaign::new(subject(&args.subject)?);
    let unlimited = if args.time.is_some() { u64::MAX } else { default.programs };
    let campaign = Campaign {
        scope: args.scope.for_programs(),
        seed: args.seed,
        programs: args.programs.map_or(unlimited, u64::from),
        time: args.time,
        jobs: args.jobs.count(),
        ..default
    };
    let known = args.baseline.as_deref().map(baseline::findings).transpose()?.unwrap_or_default();
    Fuzzed { known, ..Fuzzed::by(&campaign, &args.out)? }.print(&args.output, out)
}

pub struct Fuzzed {
    pass: &'static str,
    seed: u64,
    summary: Summary,
    /// Where each finding is saved.
    paths: Vec<PathBuf>,
    /// How often each rewrite fired.
    rewrites: Vec<Count>,
    /// How often each guard refused.
    guards: Vec<Count>,
    /// The findings of a baseline.
    known: HashSet<baseline::Finding>,
    /// Whether too many programs failed to go on.
    was_stopped: bool,
    seconds: f64,
}

impl Fuzzed {
    fn is_new(&self, Finding { case, rewrites, .. }: &Finding) -> bool {
        !self
            .known
            .contains(&baseline::Finding { pass: case.pass.clone(), rewrites: rewrites.clone() })
    }

    pub fn by(campaign: &Campaign, directory: &Path) -> Result<Fuzzed> {
        let (started, pass, seed) = (Instant::now(), campaign.subject.name, campaign.seed);
        let progress =
            Progress::new("programs", Some(campaign.programs).filter(|&total| total < u64::MAX));
        let summary = campaign.run(&|| progress.advance());
        let paths = summary.findings.iter().map(|finding| {
            files::save_new(
                directory,
                &format!("{pass}-{seed}-{}", finding.found_after),
                &finding.case.to_string(),
            )
        });
        let paths = paths.collect::<Result<_>>()?;
        let [rewrites, guards] = campaign.subject.activity(&summary.coverage);
        Ok(Fuzzed {
            pass,
            seed,
            known: HashSet::new(),
            was_stopped: summary.failures == campaign.max_failures,
            summary,
            paths,
            rewrites,
            guards,
            seconds: started.elapsed().as_secs_f64(),
        })
    }
}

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
        let Summary { programs, failures, findings, coverage } = &self.summary;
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
        let Summary { programs, failures, findings, coverage } = &self.summary;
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
