//! A proof run as a job: what identifies it, how it is split, and how to repeat one rule of it.

use crate::results::Job;
use crate::rules::{Entry, Unread};
use crate::terminal::shell;
use crate::{args, baseline};
use foldproof_fuzz::Shard;
use foldproof_ir::syntax;
use foldproof_verify::Options;
use itertools::Itertools;
use std::collections::HashMap;

pub fn describe(args: &args::Prove, entries: &[Entry], baseline: Option<&baseline::Rules>) -> Job {
    let args::Prove { scope, timeout, .. } = args;
    let rules = entries.iter().map(|entry| (&entry.name, &entry.text, entry.line, &entry.mesa));
    let timeout = (*timeout != Options::default().timeout).then_some(timeout.as_secs_f64());
    let unpreserved = scope.unpreserved().filter(|licences| !licences.is_empty());
    Job::new(scope.sizes(), scope.controls(), unpreserved)
        .option("--timeout", timeout)
        .option("--engine", (args.engine == args::Engine::Z3).then_some("z3"))
        .option("--no-hints", args.no_hints.then_some(""))
        .digest("rules", Some(rules.collect_vec()))
        .digest("baseline", baseline.map(baseline::Rules::sorted))
        .digest("Z3 version", Some(foldproof_verify::solver_version()))
}

/// A shard's rules, each with its position in the whole job. The copies of a rule stay together,
/// since which of them a baseline excuses depends on the others.
pub fn share(entries: Vec<Entry>, shard: Shard) -> Vec<(usize, Entry)> {
    let mut turns = HashMap::new();
    let is_ours = |(_, entry): &(usize, Entry)| {
        let next = turns.len() as u64;
        shard.has(*turns.entry(baseline::content(&entry.text, entry.condition())).or_insert(next))
    };
    entries.into_iter().enumerate().filter(is_ours).collect()
}

/// What proves one rule again: by its text if that says it all, so that no file is needed.
pub fn command(args: &args::Prove, job: &Job, entry: &Entry) -> String {
    let is_read = entry.rule.as_ref().is_ok_and(|rule| rule.unread_conditions.is_empty());
    let mut words = vec!["prove".to_owned()];
    if is_read && syntax::parse_rules(&entry.text).is_ok() {
        words.extend(["-e".into(), entry.text.clone()]);
    } else {
        match entry.file.as_str() {
            "-e" => words.extend(args.rules.iter().map(|rule| format!("--rule={rule}"))),
            file if matches!(entry.rule, Err(Unread::FailedFile(_))) => {
                words.push(shell::path(file))
            }
            file => words.push(format!("{}:{}", shell::path(file), entry.line)),
        }
        words.extend(args.defines.iter().map(|path| format!("--defines={}", path.display())));
    }
    shell::command(words.iter().map(String::as_str).chain(job.arguments()))
}
