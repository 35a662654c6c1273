//! `fuzz`.

mod report;
mod saver;

use super::Report;
use crate::{Status, args, baseline, interrupt, rules};
use anyhow::{Result, anyhow};
use foldproof_fuzz::{Campaign, Count, Finding, Limits, Subject, Summary};
use saver::Saver;
use std::collections::HashSet;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Instant;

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
        limits: Limits { instructions: args.instructions as usize, ..Limits::default() },
        seed: args.seed,
        programs: args.programs.map_or(unlimited, u64::from),
        shard: args.shard,
        time: args.time,
        jobs: args.jobs.count(),
        ..default
    };
    let known = args.baseline.as_deref().map(baseline::findings).transpose()?.unwrap_or_default();
    interrupt::catch()?;
    let fuzzed = Fuzzed { known, ..Fuzzed::by(&campaign, &args.out)? };
    let is_complete = !fuzzed.summary.was_interrupted && !fuzzed.summary.was_stopped;
    let at_best = if is_complete { Status::Holds } else { Status::Undecided };
    Ok(fuzzed.print(&args.output, out)?.max(at_best))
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
        let mut saver = Saver::new(campaign, directory);
        let summary = campaign.run_with(&mut saver);
        let paths = saver.into_paths()?;
        let [rewrites, guards] = campaign.subject.activity(&summary.coverage);
        Ok(Fuzzed {
            pass,
            seed,
            known: HashSet::new(),
            was_stopped: summary.was_stopped,
            summary,
            paths,
            rewrites,
            guards,
            seconds: started.elapsed().as_secs_f64(),
        })
    }
}
