//! What went wrong on one program, and the evidence for it.

use super::Symptom;
use crate::watchdog::Sweep;
use foldproof_interp::Evidence;
use foldproof_ir::Function;

/// How a pass or a compiler went wrong on one case.
#[derive(Clone, Debug)]
pub struct Fault {
    /// What was seen to be wrong.
    pub symptom: Symptom,
    /// The position of the first pass that goes wrong.
    pub pass: usize,
    /// What that pass was given.
    pub(crate) given: Function,
    /// Which of the case's inputs shows it.
    pub input: usize,
    /// The input that shows it in their place, if it took the prover to find one.
    pub proved_input: Option<Vec<u64>>,
    /// The function before the sweep that goes wrong, and after it.
    pub evidence: Exhibit,
}

/// What a report can show of a fault.
#[derive(Clone, Debug)]
pub enum Exhibit {
    /// The source's run and the target's, on the failing input.
    Runs(Box<[Evidence; 2]>),
    /// Where the fault shows without a run.
    Listings(Box<[Function; 2]>),
    /// Where the sweep gave nothing back.
    Given(Box<Function>),
}

impl Fault {
    pub(crate) fn stuck_in(Sweep { pass, given, .. }: Sweep) -> Fault {
        Fault::without_output(Symptom::Hangs, pass, given)
    }

    /// For a pass or a compiler that gave nothing back.
    pub(crate) fn without_output(symptom: Symptom, pass: usize, given: Function) -> Fault {
        let evidence = Exhibit::Given(Box::new(given.clone()));
        Fault { symptom, pass, given, input: 0, proved_input: None, evidence }
    }
}
