//! Proves many rules at once, by way of the cache.

use super::cache::Cache;
use crate::results::{Judgement, Proof, Proofs};
use crate::rules::{Entry, Unread};
use crate::terminal::{Progress, warn};
use anyhow::{Context, Result};
use foldproof_ir::Rule;
use foldproof_verify::{Doubt, Options, Prover, Query, Verdict, lost_answers};
use rayon::prelude::*;
use std::path::Path;
use std::sync::Once;
use std::time::Instant;

pub struct Judge<'j> {
    prover: Prover,
    pub gives_hints: bool,
    pub cache: Option<Cache>,
    pub smt_directory: Option<&'j Path>,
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
        let lost_before = lost_answers();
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
        let is_lasting = lost_answers() == lost_before
            && !matches!(verdict, Verdict::Unknown { doubt: Doubt::Solver(_), .. });
        if let Some(Err(error)) =
            slot.filter(|_| is_lasting).map(|(cache, key)| cache.put(key, &judgement))
        {
            self.cache_warning.call_once(|| warn(&format!("cannot write to the cache: {error}")));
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
