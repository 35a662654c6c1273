//! Translation validation: whether one program refines another.
//!
//! Both are [unrolled](unroll) into one [graph](dataflow). Going from the inputs to the results, each
//! node of the source's is [paired](pairing) with a node of the target's that refines it. Equal
//! operations on paired operands need no proof. Any other pair is proved on a small
//! [region](region), by the prover that rules go through. So the cost follows the size of the change.
//!
//! Which pairs are tried rests on guesses, and a wrong guess costs only time. A
//! [refutation](refutation) owes nothing to the pairs.

mod constants;
mod dataflow;
mod lemmas;
mod loose;
mod pairing;
mod precisions;
mod proofs;
mod refutation;
mod region;
mod replay;
mod samples;
mod session;
mod twins;
mod unroll;
mod wishes;
mod zeros;

pub use replay::Mismatch;

use crate::verdict::{Doubt, Verdict};
use foldproof_interp::{Interpreter, LANES, Lanes, Mask, inputs, lanes_of};
use foldproof_ir::shader::Witness;
use foldproof_ir::{Features, Function, Licences};
use lemmas::Lemmas;
use session::{Method, Task};
use std::time::Duration;
use unroll::Spelled;

/// How many inputs that take a loop past its bound are judged.
const MAX_LONG_RUNS: usize = 4;

/// What the source's precision qualifiers leave open.
#[derive(Clone, Default)]
pub struct Narrowing {
    /// What the target is thought to run at 16 bits. The language must allow it.
    pub chosen: Witness,
    /// What else it might. A counterexample must fail however these are chosen.
    pub allowed: Witness,
}

/// What was concluded about one pair of programs.
pub struct Validation {
    /// Whether the target refines the source.
    pub verdict: Verdict<Mismatch>,
    /// Whether a proof has taken the bits of a NaN that the source computes to be the target's, where
    /// an integer operation may read them.
    pub shares_nan_bits: bool,
}

/// Why a program cannot be unrolled.
enum Stop {
    Unsupported(String),
    Unknown(Doubt),
}

/// How far the validator goes before it settles for less than a proof.
#[derive(Clone, Copy, PartialEq, Debug)]
pub struct Bounds {
    /// For one pair of programs.
    pub timeout: Duration,
    /// How many times a loop may go round, unless constants decide that.
    pub trips: u32,
}

impl Default for Bounds {
    fn default() -> Bounds {
        Bounds { timeout: crate::Options::default().timeout, trips: 8 }
    }
}

/// Proves translations. Keep one for many programs, since it remembers what it has proved.
#[derive(Default)]
pub struct Validator {
    bounds: Bounds,
    interpreter: Interpreter,
    lemmas: Lemmas,
}

impl Validator {
    /// Starts with no proofs remembered.
    pub fn new(bounds: Bounds) -> Validator {
        Validator { bounds, ..Validator::default() }
    }

    /// Whether the target refines the source. Both must be well-formed.
    pub fn validate(
        &mut self,
        source: &Function,
        target: &Function,
        narrowing: &Narrowing,
    ) -> Validation {
        self.lemmas.start(self.bounds.timeout);
        if let Some(difference) = source.interface_difference(target) {
            return Verdict::Unsupported(difference).into();
        }

        let spelled = &Spelled::strict(target);
        let task = Task {
            programs: [source, target],
            spelled,
            narrowing,
            input: None,
            method: Method::Lookalikes,
        };
        let (mut validation, mut may_gain_licences) = self.session(task);
        for method in [Method::Wishes, Method::Whole] {
            if let Verdict::Unknown { doubt: Doubt::Unconfirmed, .. } = validation.verdict
                && let other = self.session(Task { method, ..task })
                && !matches!(other.0.verdict, Verdict::Unknown { .. })
            {
                (validation, may_gain_licences) = other;
            }
        }
        // A licence that the target keeps from the source is for a later pass to use. One that it
        // gains must do no harm if it is used.
        if may_gain_licences && validation.verdict.holds() {
            let spelled = &Spelled::with_fusions(target);
            if !spelled.sums.is_empty() {
                validation = self.session(Task { spelled, ..task }).0;
            }
        }
        // No run shows what `reassoc` may do where it allows any algebra.
        let regroups = target.features.contains(Features::REGROUPS)
            && target.instructions().any(|step| step.licences.contains(Licences::REASSOC));
        if may_gain_licences
            && regroups
            && let Verdict::Proved = validation.verdict
        {
            validation.verdict = Verdict::ProvedReal;
        }
        if let Verdict::Bounded(_) = validation.verdict {
            validation = self.test_past_bound(task).unwrap_or(validation);
        }
        match precisions::reduced_only_in_target(source, target) {
            Some(what) if validation.verdict.holds() => {
                Verdict::Unsupported(format!("{what} is mediump only in the target")).into()
            }
            _ => validation,
        }
    }

    /// Whether the target refines the source on one input, where their strict runs differ.
    pub fn judge_input(
        &mut self,
        programs @ [_, target]: [&Function; 2],
        input: &[u64],
    ) -> Verdict<Mismatch> {
        self.lemmas.start(self.bounds.timeout);
        let (spelled, narrowing) = (&Spelled::strict(target), &Narrowing::default());
        self.session(Task {
            programs,
            spelled,
            narrowing,
            input: Some(input),
            method: Method::Wishes,
        })
        .0
        .verdict
    }

    /// Runs some inputs to their end. One on which the strict results differ is then judged alone,
    /// which makes its loops' tests constants.
    fn test_past_bound(&mut self, task: Task) -> Option<Validation> {
        let ([source, target], witness) = (task.programs, &task.narrowing.chosen);
        let inputs = inputs::for_function(source, LANES, 0);
        let (block, interpreter) = (Lanes::block(&inputs), &mut self.interpreter);
        let expected = interpreter.replay(source, witness, &block, Mask::MAX, None);
        let found = interpreter.run(target, &block, Mask::MAX, None);
        let suspects =
            lanes_of(expected.wrong_lanes(&found, &mut interpreter.evaluator)).take(MAX_LONG_RUNS);
        let mut judged =
            suspects.map(|lane| self.session(Task { input: Some(&inputs[lane]), ..task }).0);
        judged.find(|validation| matches!(validation.verdict, Verdict::Refuted(_))).or_else(|| {
            let (doubt, places, inputs_tried) = (Doubt::MayNotReturn, Vec::new(), LANES as u64);
            let may_hang = expected.returned & found.exhausted != 0;
            may_hang.then(|| Verdict::Unknown { doubt, places, inputs_tried }.into())
        })
    }
}

impl Validation {
    /// For two steps in a row: the worse of their verdicts.
    pub fn then(self, next: Validation) -> Validation {
        let rank = |name| Verdict::NAMES.iter().position(|&other| other == name);
        let is_worse = rank(next.verdict.name()) > rank(self.verdict.name());
        let verdict = if is_worse { next.verdict } else { self.verdict };
        let shares_nan_bits = verdict.holds() && (self.shares_nan_bits || next.shares_nan_bits);
        Validation { verdict, shares_nan_bits }
    }
}

impl From<Verdict<Mismatch>> for Validation {
    fn from(verdict: Verdict<Mismatch>) -> Validation {
        Validation { verdict, shares_nan_bits: false }
    }
}
