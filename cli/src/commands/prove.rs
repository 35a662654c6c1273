//! `prove`.

use super::Report;
use crate::render::{self, Progress, counted, styled};
use crate::rules::{self, Entry};
use crate::{Status, args};
use anyhow::{Context, Result};
use foldproof_ir::Mode;
use foldproof_ir::literal::Datum;
use foldproof_verify::{Counterexample, Engine, Options, Prover, Verdict};
use itertools::Itertools;
use rayon::prelude::*;
use serde_json::{Map, Value, json};
use std::io::Write;
use std::path::Path;
use std::time::Instant;

/// z3 recurses on the depth of a formula.
const STACK_BYTES: usize = 256 << 20;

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
    let defines = args.defines.as_deref().map(rules::defines).transpose()?;
    let entries = match args.paths.is_empty() && args.rules.is_empty() {
        true => rules::builtin()?,
        false => rules::load(&args.paths, &args.rules, &defines.unwrap_or_default())?,
    };
    Proofs::of(entries, options, args.jobs.count(), args.emit_smt.as_deref())?
        .print(&args.output, out)
}

pub struct Proofs {
    results: Vec<Proof>,
    seconds: f64,
}

struct Proof {
    entry: Entry,
    verdict: Verdict,
    seconds: f64,
}

impl Proofs {
    pub fn of(
        entries: Vec<Entry>,
        options: Options,
        jobs: usize,
        smt_directory: Option<&Path>,
    ) -> Result<Proofs> {
        let (started, prover) = (Instant::now(), Prover::new(options));
        let progress = Progress::new("rules", Some(entries.len() as u64));
        let prove = |(number, entry): (usize, Entry)| {
            let started = Instant::now();
            let verdict = match (&entry.rule, smt_directory) {
                (Err(lacking), _) => Verdict::Unsupported(lacking.clone()),
                (Ok(rule), None) => prover.prove(rule),
                (Ok(rule), Some(directory)) => {
                    let (verdict, queries) = prover.prove_with_queries(rule);
                    let header = format!("{}:{} {}", entry.file, entry.line, entry.text)
                        .replace(['\n', '\r'], " ");
                    let written = std::fs::create_dir_all(directory).and_then(|()| {
                        queries.iter().try_for_each(|query| {
                            let path = directory.join(format!("{number:05}-{}.smt2", query.name));
                            std::fs::write(
                                path,
                                format!("; {header}\n(set-logic ALL)\n{}", query.smt),
                            )
                        })
                    });
                    written
                        .with_context(|| format!("cannot write into {}", directory.display()))?;
                    verdict
                }
            };
            progress.advance();
            Ok((number, Proof { entry, verdict, seconds: started.elapsed().as_secs_f64() }))
        };
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(jobs.min(entries.len()))
            .stack_size(STACK_BYTES)
            .build()?;
        let results: Vec<_> = pool.install(|| {
            entries.into_iter().enumerate().par_bridge().map(prove).collect::<Result<_>>()
        })?;
        let results = results
            .into_iter()
            .sorted_by_key(|(number, _)| *number)
            .map(|(_, proof)| proof)
            .collect();
        Ok(Proofs { results, seconds: started.elapsed().as_secs_f64() })
    }

    fn counts(&self) -> impl Iterator<Item = (&'static str, usize)> {
        let counts = self.results.iter().counts_by(|proof| proof.verdict.name());
        Verdict::NAMES.into_iter().map(move |name| (name, counts.get(name).copied().unwrap_or(0)))
    }

    /// The rules that do not hold, the refuted ones last, and a summary.
    pub fn problems(&self) -> String {
        let problems = self.results.iter().filter(|proof| !proof.verdict.holds());
        let problems = problems.sorted_by_key(|proof| {
            Verdict::NAMES.iter().position(|&name| name == proof.verdict.name())
        });
        let problems = problems
            .map(|proof| render::proofs::verdict(&proof.entry, &proof.verdict) + "\n")
            .join("");
        let mut counts = self
            .counts()
            .filter(|&(_, count)| count > 0)
            .map(|(name, count)| format!("{count} {}", styled(render::proofs::style(name), name)));
        format!(
            "{problems}{} in {:.2} s: {}\n",
            counted(self.results.len(), "rule"),
            self.seconds,
            counts.join(", ")
        )
    }
}

impl Report for Proofs {
    fn status(&self) -> Status {
        let status = |proof: &Proof| match proof.verdict {
            Verdict::Proved | Verdict::ProvedReal => Status::Holds,
            Verdict::Refuted(_) => Status::Refuted,
            _ => Status::Undecided,
        };
        self.results.iter().map(status).max().unwrap_or(Status::Holds)
    }

    fn text(&self) -> String {
        let holding = self.results.iter().filter(|proof| proof.verdict.holds());
        let holding =
            holding.map(|proof| render::proofs::verdict(&proof.entry, &proof.verdict)).join("");
        format!("{holding}{}{}", if holding.is_empty() { "" } else { "\n" }, self.problems())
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

impl Proof {
    fn json(&self) -> Value {
        let Entry { name, text, file, line, mesa, .. } = &self.entry;
        let verdict = self.verdict.name();
        let mut result = json!({
            "name": name,
            "verdict": verdict,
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
        if let Some(reason) = self.verdict.reason() {
            result["reason"] = json!(reason);
        }
        if let Verdict::Refuted(found) = &self.verdict {
            result["counterexample"] = counterexample(found);
        }
        result
    }
}

fn counterexample(found: &Counterexample) -> Value {
    let hex = |components: &[Datum]| components.iter().map(|datum| datum.hex()).join(",");
    let inputs: Map<_, _> = found
        .inputs
        .iter()
        .map(|line| (line.label.clone(), hex(&line.components).into()))
        .collect();
    let [source, target] = found.results().map(hex);
    json!({
        "inputs": inputs,
        "mode": Mode::from(found.controls).to_string(),
        "source": source,
        "target": target,
    })
}
