//! Puts the shards of each job together, and sets whole jobs side by side.

use super::{Job, Results, Run};
use anyhow::{Result, anyhow, bail, ensure};
use foldproof_fuzz::Shard;
use itertools::Itertools;
use std::collections::BTreeMap;

/// A longer list of missing shards is cut short.
const MOST_NAMED: usize = 20;

/// A run, and the file that it was read from.
struct Part {
    file: String,
    shard: Option<Shard>,
    run: Run,
}

/// Shards that are missing or doubled are among the result's problems. Shards that do not belong
/// together are an error, since no result would be right.
pub fn merge(files: Vec<(String, Results)>) -> Result<Results> {
    let (mut problems, mut groups) = (Vec::new(), Vec::<Vec<Part>>::new());
    let has_shards = files.iter().any(|(_, results)| results.run.shard().is_some());
    for (file, results) in files {
        // It no longer says which parts it has, and would pass for the whole job.
        ensure!(
            !has_shards || results.problems.is_empty(),
            "{file} is an incomplete merge, which takes no more shards; give its parts instead"
        );
        problems.extend(results.problems);
        let runs = match results.run {
            Run::Several { runs } => runs,
            run => vec![run],
        };
        for run in runs {
            let shard = run.shard().map(str::parse).transpose();
            let shard = shard.map_err(|message| anyhow!("{file} has a bad shard: {message}"))?;
            let part = Part { file: file.clone(), shard, run };
            match groups.iter_mut().find(|group| subject(&group[0].run) == subject(&part.run)) {
                Some(group) => group.push(part),
                None => groups.push(vec![part]),
            }
        }
    }
    let mut runs = Vec::new();
    for group in groups {
        match group.iter().any(|part| part.shard.is_some()) {
            true => runs.push(join(group, &mut problems)?),
            false => runs.extend(distinct(group, &mut problems)),
        }
    }
    let run = if runs.len() == 1 { runs.remove(0) } else { Run::Several { runs } };
    Ok(Results { problems, ..run.into() })
}

/// Shards with the same subject must be of one job.
fn subject(run: &Run) -> Option<String> {
    match run {
        Run::Prove(_) => Some("the proof run".into()),
        Run::Fuzz(campaign) => Some(format!("the campaign against {}", campaign.name())),
        _ => None,
    }
}

/// Whole runs, with only the first of each job.
fn distinct(parts: Vec<Part>, problems: &mut Vec<String>) -> impl Iterator<Item = Run> + use<> {
    let mut kept: Vec<Part> = Vec::new();
    for part in parts {
        let job = part.run.job();
        match kept.iter().find(|first| job.is_some() && first.run.job() == job) {
            Some(first) => problems
                .push(format!("one job is doubled: it is in {} and {}", first.file, part.file)),
            None => kept.push(part),
        }
    }
    kept.into_iter().map(|part| part.run)
}

fn join(parts: Vec<Part>, problems: &mut Vec<String>) -> Result<Run> {
    parts[1..].iter().try_for_each(|other| ensure_same_job(&parts[0], other))?;
    let count = parts[0].shard.map_or(1, Shard::count);
    let subject = subject(&parts[0].run).unwrap_or_default();
    let mut by_index: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for part in parts {
        by_index.entry(part.shard.map_or(1, Shard::index)).or_default().push(part);
    }

    let missing = (1..=count).filter(|index| !by_index.contains_key(index)).collect_vec();
    let named = missing.iter().take(MOST_NAMED).map(|index| format!("{index}/{count}")).join(", ");
    match missing.len() {
        0 => {}
        1 => problems.push(format!("shard {named} of {subject} is missing")),
        2..=MOST_NAMED => problems.push(format!("shards {named} of {subject} are missing")),
        all => problems.push(format!("{all} shards of {subject} are missing: {named}, ...")),
    }
    for (index, copies) in by_index.iter().filter(|(_, copies)| copies.len() > 1) {
        let files = copies.iter().map(|copy| &copy.file).join(" and ");
        problems.push(format!("shard {index}/{count} of {subject} is doubled: it is in {files}"));
    }

    let firsts = by_index.into_values().map(|mut copies| copies.swap_remove(0).run);
    let mut whole = firsts.reduce(|whole, part| match (whole, part) {
        (Run::Prove(whole), Run::Prove(part)) => Run::Prove(whole.merge(part)),
        (Run::Fuzz(whole), Run::Fuzz(part)) => Run::Fuzz(whole.merge(part)),
        _ => {
            unreachable!("only proof runs and campaigns have shards, and subjects keep them apart")
        }
    });
    match &mut whole {
        Some(Run::Prove(proofs)) => proofs.shard = None,
        Some(Run::Fuzz(campaign)) => campaign.shard = None,
        _ => {}
    }
    Ok(whole.expect("a group has a part"))
}

fn ensure_same_job(a: &Part, b: &Part) -> Result<()> {
    let files = format!("{} and {} are not parts of one job", a.file, b.file);
    let [Some(a_job), Some(b_job)] = [a, b].map(|part| part.run.job()) else {
        bail!("{files}: one of them does not say what its job is");
    };
    let mut differences = differences(a_job, b_job);
    if a.shard.map(Shard::count) != b.shard.map(Shard::count) {
        let [a, b] = [a, b].map(|part| {
            part.shard.map_or("the whole job".into(), |shard| format!("shard {shard}"))
        });
        differences.push(format!("one is {a} and the other {b}"));
    }
    ensure!(differences.is_empty(), "{files}: {}", differences.join("; "));
    Ok(())
}

fn differences(a: &Job, b: &Job) -> Vec<String> {
    let versions = (a.version != b.version)
        .then(|| format!("they are from foldproof {} and {}", a.version, b.version));
    let options = differing(&a.options, &b.options).map(|flag| {
        let [a, b] = [a, b].map(|job| match job.options.get(flag) {
            Some(value) => format!("{flag} {value}").trim_end().to_owned(),
            None => format!("no {flag}"),
        });
        format!("one has {a} and the other {b}")
    });
    let inputs =
        differing(&a.digests, &b.digests).map(|input| format!("they differ in their {input}"));
    versions.into_iter().chain(options).chain(inputs).collect()
}

type Settings = BTreeMap<String, String>;

fn differing<'s>(a: &'s Settings, b: &'s Settings) -> impl Iterator<Item = &'s String> {
    a.keys().merge(b.keys()).dedup().filter(|&key| a.get(key) != b.get(key))
}
