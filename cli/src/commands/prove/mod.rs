//! `prove`.

mod cache;
mod job;
mod judge;

pub use judge::Judge;

use crate::results::{Run, Status};
use crate::terminal::warn;
use crate::{args, baseline, rules};
use anyhow::{Result, bail};
use cache::Cache;
use foldproof_fuzz::Shard;
use foldproof_verify::{Cause, Engine, Options};
use itertools::Itertools;
use std::io::Write;

pub fn run(args: &args::Prove, out: &mut dyn Write) -> Result<Status> {
    let options = Options {
        sizes: args.scope.sizes(),
        controls: args.scope.controls(),
        unpreserved: args.scope.unpreserved().unwrap_or_default(),
        timeout: args.timeout,
        engine: match args.engine {
            args::Engine::Staged => Engine::Staged,
            args::Engine::Z3 => Engine::Z3,
        },
    };
    let is_cause = |kind: &&String| Cause::ALL.iter().any(|cause| cause.name() == *kind);
    if let Some(cause) = args.filter.show.iter().find(is_cause).filter(|_| args.no_hints) {
        bail!("--show {cause} needs the causes that --no-hints leaves out");
    }
    let mut baseline = args.baseline.as_deref().map(baseline::Rules::read).transpose()?;
    let defines = args.defines.as_deref().map(rules::defines).transpose()?;
    let entries = match args.paths.is_empty() && args.rules.is_empty() {
        true => rules::builtin()?,
        false => rules::load(&args.paths, &args.rules, defines.as_deref().unwrap_or_default())?,
    };
    let job = job::describe(args, &entries, baseline.as_ref());
    let entries = job::share(entries, args.shard);
    let commands = entries.iter().map(|(_, entry)| job::command(args, &job, entry)).collect_vec();

    let mut judge = Judge::new(options.clone());
    judge.gives_hints = !args.no_hints;
    judge.cache = open_cache(args, &options);
    judge.smt_directory = args.emit_smt.as_deref();
    let mut proofs = judge.all(entries, args.jobs.count())?;
    let results = proofs.results.iter_mut().zip(commands);
    for (proof, command) in results.filter(|(proof, _)| !proof.judgement.holds()) {
        let is_refuted = proof.judgement.status() == Status::Refuted;
        let (rule, condition) = (&proof.rule, proof.condition());
        proof.new = baseline.as_mut().map(|known| !known.excuses(rule, condition, is_refuted));
        proof.command = Some(command);
    }
    proofs.job = Some(job);
    proofs.shard = (args.shard != Shard::WHOLE).then(|| args.shard.to_string());
    proofs.filter = (&args.filter).into();
    super::print(Run::Prove(proofs), &args.output, out)
}

/// A run goes on without a cache that cannot be opened.
fn open_cache(args: &args::Prove, options: &Options) -> Option<Cache> {
    if args.no_cache || args.emit_smt.is_some() {
        return None;
    }
    let root = args.cache_dir.clone().or_else(|| Some(dirs::cache_dir()?.join("foldproof")))?;
    let settings = format!("{options:?} {} {}", args.no_hints, args.solver_memory);
    Cache::open(&root, &settings)
        .inspect_err(|error| warn(&format!("cannot keep a cache in {}: {error}", root.display())))
        .ok()
}
