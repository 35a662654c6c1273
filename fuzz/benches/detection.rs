//! How many programs it takes to catch each dropped guard, and each rule of some files of wrong
//! ones, beside a uniform generator.
//!
//! `cargo bench --profile dev --bench detection [-- FILE...]`. It fails if a dropped guard escapes.

#[path = "../tests/unguarded/mod.rs"]
mod unguarded;

use foldproof_fuzz::{Fault, Generator, Limits, Scope, Subject, Symptom};
use foldproof_ir::syntax;
use itertools::Itertools;
use rayon::prelude::*;
use std::process::ExitCode;

const SEEDS: u64 = 5;
const PROGRAMS: u64 = 200_000;
const UNIFORM_PROGRAMS: u64 = 20_000;

/// How many programs it took; `None` if more than were tried.
type Effort = Option<u64>;

fn effort(subject: &Subject, generator: &mut Generator, seed: u64, limit: u64) -> Effort {
    let mut checker = subject.checker();
    // A wrong rule that also fires on its own result is not caught by that alone.
    let is_caught = |fault: Fault| !matches!(fault.symptom, Symptom::NoFixpoint);
    (1..=limit)
        .find(|count| checker.check(&generator.numbered(seed, count - 1)).is_some_and(is_caught))
}

fn shown(effort: Effort) -> String {
    effort.map_or("missed".into(), |programs| programs.to_string())
}

fn median(efforts: impl Iterator<Item = Effort>) -> Effort {
    let sorted = efforts.sorted_by_key(|effort| effort.unwrap_or(u64::MAX)).collect_vec();
    sorted[sorted.len() / 2]
}

/// Prints a table, and says whether every fault was caught with every seed.
fn table(title: &str, faults: &[(String, Subject)]) -> bool {
    let row = |(_, subject): &(_, Subject)| {
        let mut planting = subject.generator(Scope::default(), Limits::default());
        let mut uniform = Generator::uniform(Scope::default(), Limits::default());
        let seeded = (1..=SEEDS).map(|seed| effort(subject, &mut planting, seed, PROGRAMS));
        (seeded.collect_vec(), effort(subject, &mut uniform, 1, UNIFORM_PROGRAMS))
    };
    let rows: Vec<_> = faults.par_iter().with_max_len(1).map(row).collect();
    println!("| {title} | Seeds 1 to {SEEDS} | Median | Uniform |\n|---|---|---|---|");
    let medians = rows.iter().map(|(seeded, _)| median(seeded.iter().copied())).collect_vec();
    for (((name, _), (seeded, uniform)), &median) in faults.iter().zip(&rows).zip(&medians) {
        let seeded = seeded.iter().copied().map(shown).join(", ");
        println!("| {name} | {seeded} | {} | {} |", shown(median), shown(*uniform));
    }
    let caught = rows.iter().filter(|(seeded, _)| seeded.iter().all(Option::is_some)).count();
    let slowest = rows.iter().flat_map(|(seeded, _)| seeded).flatten().max().copied();
    let by_uniform = rows.iter().filter(|(_, uniform)| uniform.is_some()).count();
    println!(
        "\n{caught} of {} caught with every seed: median {}, slowest {}. Uniform: {by_uniform} caught.\n",
        rows.len(),
        shown(median(medians.into_iter())),
        shown(slowest),
    );
    caught == rows.len()
}

fn dropped_guards() -> Vec<(String, Subject)> {
    let label = |it: &Subject| format!("{}/{}", it.name, it.dropped.unwrap_or_default());
    unguarded::subjects().into_iter().map(|subject| (label(&subject), subject)).collect()
}

/// Each rule is the only one that its pass has.
fn wrong_rules(path: &str) -> Result<Vec<(String, Subject)>, String> {
    let text = std::fs::read_to_string(path).map_err(|error| format!("{path}: {error}"))?;
    let rules =
        syntax::parse_rules(&text).map_err(|errors| format!("{path}: {}", errors[0].message))?;
    let usable = rules.into_iter().filter(|rule| {
        let obstacle = foldproof_opt::algebraic::obstacle(rule);
        obstacle.inspect(|why| println!("{} is left out: {why}", rule.label())).is_none()
    });
    let subjects = usable.map(|rule| {
        Ok((rule.label(), Subject::named("algebraic")?.with_rules(Some([rule].into()))?))
    });
    subjects.collect()
}

fn main() -> Result<ExitCode, String> {
    let all_caught = table("Dropped guard", &dropped_guards());
    for path in std::env::args().skip(1).filter(|argument| argument != "--bench") {
        table("Wrong rule", &wrong_rules(&path)?);
    }
    Ok(if all_caught { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
