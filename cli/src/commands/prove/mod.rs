//! `prove`.

mod cache;
mod job;

use crate::render::{self, Progress};
use crate::results::{Judgement, Proof, Proofs, Run};
use crate::rules::{self, Entry, Unread};
use crate::{Status, args, baseline};
use anyhow::{Context, Result, bail};
use cache::Cache;
use foldproof_fuzz::Shard;
use foldproof_ir::Rule;
use foldproof_verify::{Cause, Doubt, Engine, Options, Prover, Query, Verdict};
use itertools::Itertools;
use rayon::prelude::*;
use std::io::Write;
use std::path::Path;
use std::sync::Once;
use std::time::Instant;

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

    let (gives_hints, smt_directory) = (!args.no_hints, args.emit_smt.as_deref());
    let root = args.cache_dir.clone().or_else(|| Some(dirs::cache_dir()?.join("foldproof")));
    let cache = root.filter(|_| !args.no_cache && smt_directory.is_none()).and_then(|root| {
        let complain = |error: &_| {
            render::warn(&format!("cannot keep a cache in {}: {error}", root.display()))
        };
        Cache::open(&root, &format!("{options:?} {gives_hints} {}", args.solver_memory))
            .inspect_err(complain)
            .ok()
    });
    let judge = Judge { gives_hints, cache, smt_directory, ..Judge::new(options) };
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

pub struct Judge<'j> {
    prover: Prover,
    gives_hints: bool,
    cache: Option<Cache>,
    smt_directory: Option<&'j Path>,
    cache_warning: Once,
}

impl Judge<'_> {
    pub fn new(options: Options) -> Self {
        Judge {
            prover: Prover::new(options),
            gives_hints: true,
            cache: None,
            smt_directory: None,
            cache_warning: Once::new(),
        }
    }

    /// Each rule comes with its position in the whole job.
    pub fn all(&self, entries: Vec<(usize, Entry)>, jobs: usize) -> Result<Proofs> {
        let (started, progress) =
            (Instant::now(), Progress::new("rules", Some(entries.len() as u64)));
        let prove = |(number, entry): (usize, Entry)| {
            let started = Instant::now();
            let judgement = match &entry.rule {
                Ok(rule) => self.recall_or_prove(number, &entry, rule)?,
                Err(Unread::Unsupported(what)) => {
                    Judgement::new(&Verdict::Unsupported(what.clone()), None)
                }
                Err(Unread::FailedFile(why)) => Judgement::unknown(why),
            };
            progress.advance();
            let Entry { name, text: rule, file, line, mesa, .. } = entry;
            let (seconds, new, command) = (started.elapsed().as_secs_f64(), None, None);
            Ok(Proof { name, rule, file, line, number, mesa, seconds, new, judgement, command })
        };
        let pool = crate::threads::pool(jobs.min(entries.len()))?;
        let mut results: Vec<_> =
            pool.install(|| entries.into_iter().par_bridge().map(prove).collect::<Result<_>>())?;
        results.sort_by_key(|proof| proof.number);
        Ok(Proofs::new(results, started.elapsed().as_secs_f64()))
    }

    fn recall_or_prove(&self, number: usize, entry: &Entry, rule: &Rule) -> Result<Judgement> {
        let slot = self.cache.as_ref().map(|cache| (cache, cache.key(&entry.text, rule)));
        if let Some(judgement) = slot.and_then(|(cache, key)| cache.get(key)) {
            return Ok(judgement);
        }
        let verdict = match self.smt_directory {
            None => self.prover.prove(rule),
            Some(directory) => {
                let (verdict, queries) = self.prover.prove_with_queries(rule);
                write_queries(directory, number, entry, &queries)
                    .with_context(|| format!("cannot write into {}", directory.display()))?;
                verdict
            }
        };
        let is_diagnosed = self.gives_hints && matches!(verdict, Verdict::Refuted(_));
        let judgement = Judgement::new(&verdict, is_diagnosed.then(|| self.prover.diagnose(rule)));
        // A solver that has failed may do better next time.
        let is_lasting = !matches!(verdict, Verdict::Unknown { doubt: Doubt::Solver(_), .. });
        if let Some(Err(error)) =
            slot.filter(|_| is_lasting).map(|(cache, key)| cache.put(key, &judgement))
        {
            self.cache_warning
                .call_once(|| render::warn(&format!("cannot write to the cache: {error}")));
        }
        Ok(judgement)
    }
}

fn write_queries(
    directory: &Path,
    number: usize,
    entry: &Entry,
    queries: &[Query],
) -> std::io::Result<()> {
    let header = format!("{}:{} {}", entry.file, entry.line, entry.text).replace(['\n', '\r'], " ");
    std::fs::create_dir_all(directory)?;
    queries.iter().enumerate().try_for_each(|(index, query)| {
        let path = directory.join(format!("{number:05}-{index:03}-{}.smt2", query.name));
        std::fs::write(path, format!("; {header}\n(set-logic ALL)\n{}", query.smt))
    })
}
