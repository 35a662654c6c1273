//! Tells a real compiler's faults apart, and reduces them.
//!
//! A wrong result is named after the smallest slice of its program that is compiled wrongly too. The
//! slices of all of a batch's failures go to the compiler together, which spares most a reduction.

use super::examiner::Examiner;
use super::slices::Slices;
use crate::oracle::{Exhibit, Fault, Symptom};
use crate::reduce::Rounds;
use foldproof_interp::Interpreter;
use foldproof_ir::case::Case;
use foldproof_ir::{Base, Format};
use itertools::{Itertools, izip};
use std::iter;

/// A fault that takes more instructions is left to the reducer.
const MAX_SLICE: usize = 4;
const MAX_MESSAGE: usize = 100;

pub type Failing = (Case, Fault);

fn result(fault: &Fault) -> Option<usize> {
    match fault.symptom {
        Symptom::Differs(index) | Symptom::Undefined(index) => Some(index),
        _ => None,
    }
}

/// Equal for the same fault, once a case is as small as a slice.
pub fn identity(case: &Case, fault: &Fault) -> String {
    let (Exhibit::Runs(runs), kind) = (&fault.evidence, fault.symptom.kind()) else {
        let Symptom::Crashes(how) = &fault.symptom else { return fault.symptom.kind().into() };
        return format!("crash: {}", gist(how));
    };
    let [want, got] = runs
        .each_ref()
        .map(|run| run.outcome.as_ref().ok().zip(result(fault)).map(|(all, index)| all[index]));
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

fn is_like(a: &Fault, b: &Fault) -> bool {
    match (&a.symptom, &b.symptom) {
        (Symptom::Crashes(a), Symptom::Crashes(b)) => gist(a) == gist(b),
        (a, b) => a.is_like(b),
    }
}

impl Examiner<'_> {
    /// Replaces each failure with the first of its candidates that fails alike. All candidates
    /// go to the compiler together.
    fn improve(&mut self, failures: &mut [Failing], candidates: Vec<Vec<Case>>) {
        let owned = candidates.into_iter().enumerate();
        let (owners, cases): (Vec<_>, Vec<_>) =
            owned.flat_map(|(owner, cases)| iter::repeat(owner).zip(cases)).unzip();
        let checked = self.check(&cases);
        let mut improved = None;
        for (owner, case, checked) in izip!(owners, cases, checked) {
            if let Ok(Some(fault)) = checked
                && improved != Some(owner)
                && is_like(&fault, &failures[owner].1)
            {
                (failures[owner], improved) = ((case, fault), Some(owner));
            }
        }
    }

    /// Cuts each wrong result down to a slice or, failing that, reduces it.
    pub fn narrow(&mut self, failures: Vec<Failing>) -> Vec<Failing> {
        let with_input = |(case, fault): Failing| {
            // Any of them may be what makes a run crash.
            if !matches!(fault.evidence, Exhibit::Runs(_)) {
                return (case, fault);
            }
            let input =
                fault.proved_input.clone().or_else(|| case.inputs.get(fault.input).cloned());
            (
                Case {
                    needs_proof: fault.proved_input.is_some(),
                    inputs: input.into_iter().collect(),
                    ..case
                },
                fault,
            )
        };
        let (failures, mut interpreter) =
            (failures.into_iter().map(with_input).collect_vec(), Interpreter::default());
        let is_wrong = |fault: &Fault| matches!(fault.evidence, Exhibit::Runs(_));
        let wrong = failures.iter().enumerate().filter(|(_, (_, fault))| is_wrong(fault));
        let mut open = wrong
            .map(|(index, (case, fault))| {
                (index, Slices::new(case, result(fault), &mut interpreter))
            })
            .collect_vec();
        let mut found: Vec<Option<Failing>> = vec![None; failures.len()];
        for _ in 0..MAX_SLICE {
            let grown = open.iter_mut().flat_map(|(index, slices)| {
                let (index, needs_proof) = (*index, failures[*index].0.needs_proof);
                slices.grow().into_iter().map(move |slice| (index, Case { needs_proof, ..slice }))
            });
            let (owners, slices): (Vec<_>, Vec<_>) = grown.unzip();
            for ((owner, checked), slice) in owners.into_iter().zip(self.check(&slices)).zip(slices)
            {
                if let Some(fault) = checked.ok().flatten().filter(is_wrong) {
                    found[owner].get_or_insert((slice, fault));
                }
            }
            open.retain(|(index, _)| found[*index].is_none());
        }
        let (mut narrowed, mut unsliced) = (Vec::new(), Vec::new());
        for (failing, slice) in failures.into_iter().zip(found) {
            if slice.is_none() && is_wrong(&failing.1) {
                unsliced.push(narrowed.len());
            }
            narrowed.push(slice.map_or(failing, with_input));
        }
        let mut wholes = unsliced.iter().map(|&index| narrowed[index].clone()).collect_vec();
        self.reduce(&mut wholes, &|| false);
        unsliced.into_iter().zip(wholes).for_each(|(index, reduced)| narrowed[index] = reduced);
        narrowed
    }

    /// Reduces failures side by side, each in the plainest mode that shows its fault. A hang is left
    /// as it is.
    pub fn reduce(&mut self, failures: &mut [Failing], gives_up: &dyn Fn() -> bool) {
        let hangs = |fault: &Fault| matches!(fault.symptom, Symptom::Hangs);
        let dialect = &self.compiler.profile().dialect;
        let plainer = |(case, fault): &Failing| {
            let settings = dialect.iter().flat_map(|dialect| &dialect.settings);
            let on_chip = settings.filter(|setting| setting.chip == case.chip && !hangs(fault));
            let cases = on_chip.dedup().map(|setting| setting.applied_to(case));
            cases.take_while(|plainer| plainer.function != case.function).collect()
        };
        self.improve(failures, failures.iter().map(plainer).collect());

        let mut open =
            failures.iter().map(|(_, fault)| (!hangs(fault)).then(Rounds::default)).collect_vec();
        while open.iter().any(Option::is_some) && !gives_up() {
            let candidates = open.iter_mut().zip(&*failures).map(|(rounds, (best, _))| {
                let cases = rounds.as_mut().map_or_else(Vec::new, |it| it.candidates(best));
                rounds.take_if(|_| cases.is_empty());
                cases
            });
            let candidates = candidates.collect();
            self.improve(failures, candidates);
        }
    }
}
