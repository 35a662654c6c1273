//! How many generated pairs `tv` decides, whether it refutes each dropped guard, and how its time
//! grows with the program.
//!
//! `cargo bench --profile dev --bench validation [-- PART...]`, where a part is a pass's name,
//! `guards` or `growth`. With `renumbered` too, the targets lose their names. It fails
//! on a verdict that the interpreter contradicts.

#[path = "../tests/unguarded/mod.rs"]
mod unguarded;

use foldproof_fuzz::{Exhibit, Limits, Scope, Subject, guess_narrowing};
use foldproof_ir::{Function, Licences, syntax};
use foldproof_opt::{Ledger, Pass, Trail};
use foldproof_verify::{Validator, Verdict};
use itertools::Itertools;
use rayon::prelude::*;
use std::process::ExitCode;
use std::time::Instant;

const SEED: u64 = 5;
const PAIRS: u64 = 1000;
/// How many failing programs of each dropped guard are tried.
const FAILURES: usize = 10;
const MAX_PROGRAMS: u64 = 200_000;
/// For each size, since a few hard rewrites take most of the time.
const GROWTH_REWRITES: usize = 400;

fn sized(instructions: usize) -> Limits {
    Limits { instructions, ..Limits::default() }
}

fn optimized(subject: &Subject, function: &Function, rewrites: usize) -> Function {
    let (mut function, mut ledger) = (function.clone(), Ledger::dropping(subject.dropped));
    ledger.trail = Some(Trail::up_to(rewrites));
    subject.passes()[0].run(&mut function, &mut ledger, &mut |swept| swept.problems().is_empty());
    function
}

/// As from a file, where everything has a name.
fn reread(function: &Function) -> Option<Function> {
    Some(syntax::parse_cases(&function.to_string()).ok()?.remove(0).function)
}

fn anonymous(function: &Function) -> Function {
    let mut function = function.renumbered();
    function.values.iter_mut().for_each(|value| value.name = None);
    function
}

/// The verdict and the seconds that `tv` takes on two files; `None` if the second is malformed.
fn tv(pair: [&Function; 2]) -> Option<(&'static str, f64)> {
    let (source, target, started) = (reread(pair[0])?, reread(pair[1])?, Instant::now());

    let validation =
        Validator::default().validate(&source, &target, &guess_narrowing(&source, &target));
    Some((validation.verdict.name(), started.elapsed().as_secs_f64()))
}

fn tally(verdicts: &[&str]) -> String {
    let counts = verdicts.iter().counts();
    Verdict::NAMES
        .iter()
        .filter_map(|name| Some(format!("{} {name}", counts.get(name)?)))
        .join(", ")
}

/// Says whether there was no false alarm.
fn correct_pass(subject: &Subject, keeps_names: bool) -> bool {
    let judge = |number: u64| {
        let limits = sized(30 + number as usize % 71);
        let function =
            reread(&subject.generator(Scope::default(), limits).numbered(SEED, number).function)?;
        let target = optimized(subject, &function, usize::MAX);
        let (verdict, seconds) =
            tv([&function, &if keeps_names { target } else { anonymous(&target) }])?;
        if !verdict.starts_with("proved") {
            eprintln!("{} {number}: {verdict}", subject.name);
        }
        Some((verdict, seconds))
    };
    let (verdicts, mut seconds): (Vec<_>, Vec<_>) =
        (0..PAIRS).into_par_iter().filter_map(judge).unzip();
    seconds.sort_by(f64::total_cmp);
    let (median, mean) = (seconds[seconds.len() / 2], seconds.iter().sum::<f64>() / PAIRS as f64);
    println!(
        "| {} | {} | {:.0} ms | {:.0} ms |",
        subject.name,
        tally(&verdicts),
        median * 1e3,
        mean * 1e3
    );
    verdicts.len() == PAIRS as usize && !verdicts.contains(&"refuted")
}

/// The oracle holds a pass that says that it never fuses to the strict result, and `tv` does not.
fn as_judged(pass: &dyn Pass, function: &Function) -> Function {
    let mut function = function.clone();
    for instruction in function.instructions_mut().filter(|_| !pass.liberties().fuses) {
        if instruction.licences != Licences::all() {
            instruction.licences -= Licences::CONTRACT;
        }
    }
    function
}

/// The verdicts on some failing sweeps, and how many of them the interpreter contradicts.
fn dropped_guard(subject: Subject) -> (Vec<&'static str>, usize) {
    let (mut generator, mut checker) =
        (subject.generator(Scope::default(), sized(30)), subject.checker());
    let (pass, mut verdicts, mut contradictions) = (subject.passes().remove(0), Vec::new(), 0);
    for number in 0..MAX_PROGRAMS {
        let verdict =
            match checker.check(&generator.numbered(SEED, number)).map(|fault| fault.evidence) {
                Some(Exhibit::Runs(runs)) => {
                    let verdict =
                        tv(runs.each_ref().map(|run| as_judged(&*pass, &run.function)).each_ref());
                    // What differs from a pass's own account of itself may still be a legal lowering.
                    let is_wrong = |(name, _): (&str, _)| {
                        pass.witness().is_none() && !matches!(name, "refuted" | "unknown")
                    };
                    contradictions += usize::from(verdict.is_some_and(is_wrong));
                    verdict
                }
                Some(Exhibit::Listings(functions)) if verdicts.len() < 50 * FAILURES => {
                    tv(functions.each_ref())
                }
                _ => None,
            };
        verdicts.extend(verdict.map(|(name, _)| name));
        if verdicts.len() >= FAILURES && verdicts.contains(&"refuted") {
            break;
        }
    }
    if contradictions > 0 || !verdicts.contains(&"refuted") {
        eprintln!(
            "{} without {:?}: {}; {contradictions} wrong",
            subject.name,
            subject.dropped,
            tally(&verdicts)
        );
    }
    (verdicts, contradictions)
}

/// Says whether nothing was proved that the interpreter shows to be wrong.
fn dropped_guards() -> bool {
    let rows: Vec<_> =
        unguarded::subjects().into_par_iter().with_max_len(1).map(dropped_guard).collect();
    let refuted = rows.iter().filter(|(verdicts, _)| verdicts.contains(&"refuted")).count();
    let contradictions: usize = rows.iter().map(|(_, count)| count).sum();
    let pairs: usize = rows.iter().map(|(verdicts, _)| verdicts.len()).sum();
    println!("\n{refuted} of {} dropped guards have a refuted pair.", rows.len());
    println!("The interpreter contradicts {contradictions} of {pairs} verdicts.\n");
    contradictions == 0
}

fn growth() {
    println!(
        "| Pass | 200 instructions, 1 rewrite | 2,000 and 10 | Ratio | Verdicts |\n|---|---|---|---|---|"
    );
    for subject in Subject::built_in().filter(|subject| subject.passes()[0].witness().is_none()) {
        let mut verdicts = Vec::new();
        let [small, large] = [(200, 1), (2000, 10)].map(|(instructions, rewrites)| {
            let mut generator = subject.generator(Scope::default(), sized(instructions));
            let programs = GROWTH_REWRITES / rewrites;
            let runs = (0..programs as u64).filter_map(|number| {
                let function = generator.numbered(SEED, number).function;
                tv([&function, &optimized(&subject, &function, rewrites)])
            });
            let seconds = runs.inspect(|run| verdicts.push(run.0)).map(|run| run.1);
            1e3 * seconds.sum::<f64>() / programs as f64
        });
        println!(
            "| {} | {small:.0} ms | {large:.0} ms | {:.1} | {} |",
            subject.name,
            large / small,
            tally(&verdicts)
        );
    }
}

fn main() -> ExitCode {
    let parts = std::env::args().skip(1).filter(|argument| argument != "--bench").collect_vec();
    let is_asked = |part: &str| parts.is_empty() || parts.iter().any(|asked| asked == part);
    let pool = rayon::ThreadPoolBuilder::new().stack_size(foldproof_verify::stack_bytes());
    pool.build_global().expect("nothing has used the pool yet");

    println!("| Pass | Verdicts | Median | Mean |\n|---|---|---|---|");
    let passes = Subject::built_in().filter(|subject| is_asked(subject.name));
    let mut is_right = passes
        .filter(|subject| !correct_pass(subject, !parts.iter().any(|part| part == "renumbered")))
        .count()
        == 0;
    is_right &= !is_asked("guards") || dropped_guards();
    if is_asked("growth") {
        growth();
    }
    if is_right { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
