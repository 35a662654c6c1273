//! How far and how fast the findings of each dropped guard reduce, from 200-instruction programs.
//!
//! `cargo bench --profile dev --bench reduction [-- GUARD...]`; the findings of guards that are
//! named are printed. It fails if the median is above 5 instructions, if a guard has no finding or
//! more than three, or if one more deletion keeps a fault.

#[path = "../tests/measure/mod.rs"]
mod measure;
#[path = "../tests/unguarded/mod.rs"]
mod unguarded;

use itertools::Itertools;
use measure::Reduction;
use std::process::ExitCode;

const SEED: u64 = 1;
/// A guard's campaign goes on until this many programs have failed.
const FAILURES: usize = 10;

/// Prints a measure's spread, and returns its median.
fn spread(title: &str, all: &[Reduction], measure: fn(&Reduction) -> usize) -> usize {
    let sorted = all.iter().map(measure).sorted().collect_vec();
    let at = |percent: usize| sorted[(sorted.len() - 1) * percent / 100];
    println!("{title}: median {}, 90th percentile {}, most {}", at(50), at(90), at(100));
    at(50)
}

fn main() -> ExitCode {
    let named = std::env::args().skip(1).filter(|argument| argument != "--bench").collect_vec();
    let (mut all, mut counts) = (Vec::new(), Vec::new());
    println!(
        "| Dropped guard | Failing programs | Findings (instructions, ms, calls) |\n|---|---|---|"
    );
    for subject in unguarded::subjects() {
        let guard = subject.dropped.unwrap_or_default();
        let is_named = named.iter().any(|name| name == guard);
        if !named.is_empty() && !is_named {
            continue;
        }
        let (reductions, failures) = measure::reductions(&subject, SEED, FAILURES);
        let cells = reductions.iter().map(|Reduction { finding, before, time, calls, .. }| {
            let after = finding.case.function.total_size();
            format!("{before} to {after}, {}, {calls}", time.as_millis())
        });
        println!("| {}/{guard} | {failures} | {} |", subject.name, cells.format("; "));
        for Reduction { finding, smaller, .. } in &reductions {
            if is_named || smaller.is_some() {
                println!("{}", finding.case);
            }
            smaller.iter().for_each(|case| println!("; one deletion smaller:\n{case}"));
        }
        counts.push(reductions.len());
        all.extend(reductions);
    }
    if all.is_empty() {
        eprintln!("no findings");
        return ExitCode::FAILURE;
    }

    println!("\n{} guards, {} findings", counts.len(), all.len());
    for (findings, guards) in counts.iter().counts().into_iter().sorted() {
        println!("guards with {findings}: {guards}");
    }
    spread("instructions before", &all, |it| it.before);
    let median = spread("instructions after", &all, |it| it.finding.case.function.total_size());
    spread("milliseconds", &all, |it| it.time.as_millis() as usize);
    spread("predicate calls", &all, |it| it.calls);
    let reducible = all.iter().filter(|it| it.smaller.is_some()).count();
    println!("one more deletion keeps the fault: {reducible}");
    let holds = median <= 5 && reducible == 0 && counts.iter().all(|count| (1..=3).contains(count));
    if holds { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
