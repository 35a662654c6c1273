//! `fuzz`.

mod kinds;
mod report;
mod saver;

use crate::results::{Run, Status};
use crate::{args, baseline, compilers, files, interrupt, rules};
use anyhow::{Result, anyhow, ensure};
use foldproof_fuzz::{Campaign, Subject, Summary};
use kinds::Reported;
use saver::{Saved, Saver};
use std::io::Write;
use std::path::Path;
use std::time::Instant;

pub fn subject(args: &args::Subject) -> Result<Subject> {
    let rules = rules::for_pass(args.rules.as_deref())?;
    Subject::named(&args.pass)
        .and_then(|subject| subject.with_rules(rules))
        .and_then(|subject| subject.without_guard(args.drop_guard.as_deref()))
        .map_err(|message| anyhow!(message))
}

pub fn run(args: &args::Fuzz, out: &mut dyn Write) -> Result<Status> {
    if let Some(pass) = &args.subject {
        return run_on(subject(pass)?, args, out);
    }
    let target = args.compiler.target.as_deref().unwrap_or_default();
    let compiler = compilers::named(target, &args.compiler, args.limits.bounds().timeout)?;
    let (profile, scope) = (compiler.compiler.profile(), args.scope.for_programs());
    ensure!(
        profile.translates || !args.validate,
        "{target} gives results and no program, so there is nothing to validate"
    );
    let has_mode = profile
        .dialect
        .as_ref()
        .is_none_or(|dialect| dialect.settings.iter().any(|setting| scope.admits(setting)));
    ensure!(has_mode, "{target} offers no mode with these --denormals and --rounding");
    run_on(compiler, args, out)
}

fn run_on(tested: impl Reported, args: &args::Fuzz, out: &mut dyn Write) -> Result<Status> {
    let default = Campaign::new(tested);
    let unlimited = if args.time.is_some() { u64::MAX } else { default.programs };
    let campaign = Campaign {
        scope: args.scope.for_programs(),
        limits: args.size.limits(),
        seed: args.seed,
        programs: args.programs.unwrap_or(unlimited),
        shard: args.shard,
        time: args.time,
        validation: args.validate.then(|| args.limits.bounds()),
        jobs: args.jobs.count(),
        ..default
    };
    let known = args.baseline.as_deref().map(baseline::findings).transpose()?.unwrap_or_default();
    args.out.as_deref().map(files::ensure_writable).transpose()?;
    interrupt::catch()?;
    let results = Fuzzed::by(&campaign, args.out.as_deref())?.results(&campaign, &known);
    super::print(Run::Fuzz(results), &args.output, out)
}

pub struct Fuzzed {
    summary: Summary,
    /// One for each finding.
    saved: Vec<Saved>,
    seconds: f64,
}

impl Fuzzed {
    pub fn by(campaign: &Campaign<impl Reported>, directory: Option<&Path>) -> Result<Fuzzed> {
        let started = Instant::now();
        let mut saver = Saver::new(campaign, directory.unwrap_or("findings".as_ref()));
        let summary = campaign.run_with(&mut saver);
        let saved = saver.finish()?;
        Ok(Fuzzed { summary, saved, seconds: started.elapsed().as_secs_f64() })
    }
}
