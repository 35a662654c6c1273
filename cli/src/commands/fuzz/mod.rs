//! `fuzz`.

mod report;
mod saver;

use crate::results::Run;
use crate::{Status, args, baseline, interrupt, rules};
use anyhow::{Result, anyhow};
use foldproof_fuzz::{Campaign, Limits, Subject, Summary};
use saver::Saver;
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
        validation: args.validate.then(|| args.limits.bounds()),
        jobs: args.jobs.count(),
        ..default
    };
    let known = args.baseline.as_deref().map(baseline::findings).transpose()?.unwrap_or_default();
    interrupt::catch()?;
    let results = Fuzzed::by(&campaign, &args.out)?.results(&campaign, &known);
    super::print(Run::Fuzz(results), &args.output, out)
}

pub struct Fuzzed {
    summary: Summary,
    /// Where each finding is saved.
    paths: Vec<PathBuf>,
    seconds: f64,
}

impl Fuzzed {
    pub fn by(campaign: &Campaign, directory: &Path) -> Result<Fuzzed> {
        let started = Instant::now();
        let mut saver = Saver::new(campaign, directory);
        let summary = campaign.run_with(&mut saver);
        let paths = saver.into_paths()?;
        Ok(Fuzzed { summary, paths, seconds: started.elapsed().as_secs_f64() })
    }
}
