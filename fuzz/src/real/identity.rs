//! Tells a real compiler's faults apart: a wrong result by its opcodes, a crash by its message.

use crate::oracle::{Exhibit, Fault, Symptom};
use foldproof_ir::case::Case;
use foldproof_ir::{Base, Format};
use itertools::Itertools;

/// How many characters of a crash's message count.
const MAX_MESSAGE: usize = 100;

/// Equal for the same fault, once a case is as small as a slice.
pub fn identity(case: &Case, fault: &Fault) -> String {
    let (Exhibit::Runs(runs), kind) = (&fault.evidence, fault.symptom.kind()) else {
        let Symptom::Crashes(how) = &fault.symptom else { return fault.symptom.kind().into() };
        return format!("crash: {}", gist(how));
    };
    let [want, got] = runs.each_ref().map(|run| {
        run.outcome.as_ref().ok().zip(fault.symptom.result()).map(|(all, index)| all[index])
    });
    let format =
        want.filter(|want| want.base == Base::Float).and_then(|want| Format::of(want.bits));
    let numbers = format
        .and_then(|format| Some([want?.value?, got?.value?].map(|value| format.decode(value))));
    let what = match (numbers, &fault.symptom) {
        (Some([0.0, 0.0]), _) => "zero's sign",
        (Some(numbers), _) if numbers.iter().any(|number| !number.is_finite()) => "NaN or infinity",
        (_, Symptom::Undefined(_)) => "undefined",
        _ => "value",
    };
    let opcodes = case
        .function
        .instructions()
        .map(|step| step.opcode.family.unwrap_or(step.opcode).to_string());
    // These come along with many a fault, and are seldom its cause.
    let (incidental, telling): (Vec<_>, _) =
        opcodes.sorted().dedup().partition(|name| ["mov", "fneg", "fabs"].contains(&name.as_str()));
    format!(
        "{kind} ({what}) of {}",
        if telling.is_empty() { incidental } else { telling }.join(", ")
    )
}

/// How it ended and the first thing that it said, without the numbers that differ from run to run.
fn gist(how: &str) -> String {
    let (ending, said) = how.split_once('\n').unwrap_or((how, ""));
    let is_routine = |line: &&str| {
        ["PLEASE submit", "Stack dump", "Program arguments", "WARNING"]
            .iter()
            .any(|start| line.contains(start))
    };
    let first =
        said.lines().find(|line| !line.trim().is_empty() && !is_routine(line)).unwrap_or_default();
    let words = first
        .split_whitespace()
        .filter(|word| !word.contains(|c: char| c.is_ascii_digit() || c == '/'));
    [ending].into_iter().chain(words).join(" ").chars().take(MAX_MESSAGE).collect()
}

pub fn is_like(a: &Fault, b: &Fault) -> bool {
    match (&a.symptom, &b.symptom) {
        (Symptom::Crashes(a), Symptom::Crashes(b)) => gist(a) == gist(b),
        (a, b) => a.is_like(b),
    }
}
