//! Makes a real compiler's failing programs small.
//!
//! A wrong result is named after the smallest slice of its program that is compiled wrongly too. The
//! slices of all of a batch's failures go to the compiler together, which spares most a reduction.

use super::examiner::Examiner;
use super::identity::is_like;
use super::slices::Slices;
use crate::oracle::{Exhibit, Fault, Symptom};
use crate::reduce::Rounds;
use foldproof_interp::Interpreter;
use foldproof_ir::case::Case;
use itertools::{Itertools, izip};
use std::iter;

/// A fault that takes more instructions is left to the reducer.
const MAX_SLICE: usize = 4;

pub type Failing = (Case, Fault);

fn is_wrong_result(fault: &Fault) -> bool {
    matches!(fault.evidence, Exhibit::Runs(_))
}

/// Leaves a wrong result only the input that shows it. A crash may be due to any of them.
fn with_failing_input((case, fault): Failing) -> Failing {
    if !is_wrong_result(&fault) {
        return (case, fault);
    }
    let input = fault.proved_input.clone().or_else(|| case.inputs.get(fault.input).cloned());
    let (needs_proof, inputs) = (fault.proved_input.is_some(), input.into_iter().collect());
    (Case { needs_proof, inputs, ..case }, fault)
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
        let failures = failures.into_iter().map(with_failing_input).collect_vec();
        let mut interpreter = Interpreter::default();
        let wrong = failures.iter().enumerate().filter(|(_, (_, fault))| is_wrong_result(fault));
        let mut open = wrong
            .map(|(index, (case, fault))| {
                (index, Slices::new(case, fault.symptom.result(), &mut interpreter))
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
                if let Some(fault) = checked.ok().flatten().filter(is_wrong_result) {
                    found[owner].get_or_insert((slice, fault));
                }
            }
            open.retain(|(index, _)| found[*index].is_none());
        }
        let (mut narrowed, mut unsliced) = (Vec::new(), Vec::new());
        for (failing, slice) in failures.into_iter().zip(found) {
            if slice.is_none() && is_wrong_result(&failing.1) {
                unsliced.push(narrowed.len());
            }
            narrowed.push(slice.map_or(failing, with_failing_input));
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
