//! What would make a refuted rule hold, and so what kind of fault it has.

use super::{Options, Prover};
use crate::obligation::Standard;
use crate::search::Effort;
use crate::{Counterexample, Verdict};
use foldproof_ir::bits::Sizes;
use foldproof_ir::literal::Datum;
use foldproof_ir::rule::{Guard, OverReals, Reading};
use foldproof_ir::{Base, Control, Format, Licences, Rule};
use itertools::Itertools;
use std::collections::HashMap;

/// After this many candidates have run out of time, the rest are not tried.
const PATIENCE: usize = 2;

/// A condition that may make a refuted rule hold.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Remedy {
    /// The `nsz` licence, on every float instruction of the source.
    Nsz,
    /// The same with `nnan`.
    Nnan,
    /// The same with `ninf`.
    Ninf,
    /// The rule fires only where denormals are not flushed.
    KeepDenormals,
    /// The rule fires only where results round to nearest-even.
    Rtne,
    /// A `~`.
    Inexact,
}

/// From the most serious to the least.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Cause {
    /// Wrong on ordinary numbers in the default mode, and not just by rounding.
    Values,
    /// The prover could not tell.
    Unclear,
    /// Wrong only on NaNs, infinities, denormals or the sign of a zero.
    SpecialValues,
    /// Right over the reals, or on every input tried on which nothing rounds.
    Rounding,
    /// Wrong only where denormals are flushed.
    Flushing,
    /// Wrong only where results are rounded toward zero.
    TowardZero,
    /// Wrong only where a free integer size is 1 bit.
    OneBit,
}

/// Why a refuted rule fails, and what would mend it.
#[derive(Clone, Debug)]
pub struct Diagnosis {
    /// The shortest list of remedies under which the rule holds.
    pub holds_if: Option<Vec<Remedy>>,
    /// False if a candidate stayed open, so that a shorter list may exist.
    pub is_complete: bool,
    /// The kind of fault, which says how serious it is.
    pub cause: Cause,
    /// One that shows the cause, where the first that was found might not.
    pub counterexample: Option<Box<Counterexample>>,
}

type Explanation = (Cause, Option<Box<Counterexample>>);

impl Diagnosis {
    fn new(
        holds_if: Option<Vec<Remedy>>,
        open: &[Vec<Remedy>],
        explanation: Explanation,
    ) -> Diagnosis {
        let (cause, counterexample) = explanation;
        Diagnosis { holds_if, is_complete: open.is_empty(), cause, counterexample }
    }
}

impl Remedy {
    /// Ties go to the earlier.
    const LIMITS: [Remedy; 5] =
        [Remedy::Nsz, Remedy::Nnan, Remedy::Ninf, Remedy::KeepDenormals, Remedy::Rtne];

    /// As it stands in `holds_if`.
    pub fn name(self) -> &'static str {
        match self {
            Remedy::Nsz => "nsz",
            Remedy::Nnan => "nnan",
            Remedy::Ninf => "ninf",
            Remedy::KeepDenormals => "keep-denormals",
            Remedy::Rtne => "rtne",
            Remedy::Inexact => "inexact",
        }
    }

    fn licence(self) -> Licences {
        match self {
            Remedy::Nsz => Licences::NSZ,
            Remedy::Nnan => Licences::NNAN,
            Remedy::Ninf => Licences::NINF,
            _ => Licences::empty(),
        }
    }

    /// The control that the remedy switches off.
    fn control(self) -> Option<Control> {
        match self {
            Remedy::KeepDenormals => Some(Control::Flush),
            Remedy::Rtne => Some(Control::TowardZero),
            _ => None,
        }
    }

    /// False if the run or the rule demands the opposite.
    fn suits(self, rule: &Rule, options: &Options) -> bool {
        let Some(limited) = self.control() else { return true };
        let is_guarded = rule.guards.iter().any(|guard| match *guard {
            Guard::Mode { control, on, .. } => on && control == limited,
            Guard::Holds(_) => false,
        });
        !is_guarded && options.controls.fixed(limited) != Some(true)
    }
}

/// The options, narrowed to the modes that some remedies allow.
fn limited(mut options: Options, remedies: &[Remedy]) -> Options {
    for control in remedies.iter().filter_map(|remedy| remedy.control()) {
        match control {
            Control::Flush => options.controls.flush = Some(false),
            Control::TowardZero => options.controls.toward_zero = Some(false),
        }
    }
    options
}

impl Cause {
    /// From the most serious to the least.
    pub const ALL: [Cause; 7] = [
        Cause::Values,
        Cause::Unclear,
        Cause::SpecialValues,
        Cause::Rounding,
        Cause::Flushing,
        Cause::TowardZero,
        Cause::OneBit,
    ];

    /// As reports and the command line spell it.
    pub fn name(self) -> &'static str {
        match self {
            Cause::Values => "values",
            Cause::Unclear => "unclear",
            Cause::SpecialValues => "special-values",
            Cause::Rounding => "rounding",
            Cause::Flushing => "flushing",
            Cause::TowardZero => "toward-zero",
            Cause::OneBit => "one-bit",
        }
    }

    /// The first remedy names the cause, unless an `open` candidate may show that it is not needed.
    fn of_remedies(remedies: &[Remedy], open: &[Vec<Remedy>]) -> Cause {
        let cause = |remedies: &[Remedy]| match remedies[0] {
            Remedy::Nsz | Remedy::Nnan | Remedy::Ninf => Cause::SpecialValues,
            Remedy::KeepDenormals => Cause::Flushing,
            Remedy::Rtne => Cause::TowardZero,
            Remedy::Inexact => Cause::Rounding,
        };
        let mut parts = open.iter().filter(|few| few.iter().all(|one| remedies.contains(one)));
        if parts.all(|part| cause(part) == cause(remedies)) {
            cause(remedies)
        } else {
            Cause::Unclear
        }
    }

    /// A select or an integer operation has no licences, so a special value can get past them all.
    fn of_counterexample(found: &Counterexample) -> Cause {
        let float = |datum: &Datum| {
            Format::of(datum.bits).filter(|_| datum.base == Base::Float).zip(datum.value)
        };
        let magnitude = |datum: &Datum| float(datum).map(|(format, bits)| format.magnitude(bits));
        let is_special = |(format, bits): (Format, u64)| {
            bits > 0 && !(format.min_normal()..format.infinity()).contains(&format.magnitude(bits))
        };
        let has_special_input =
            found.inputs.iter().flat_map(|line| &line.components).filter_map(float).any(is_special);

        let [source, target] = found.results().map(|result| magnitude(&result[found.component]));
        let are_zeros = [source, target] == [Some(0); 2];
        if has_special_input || are_zeros || found.reads_nan_bits {
            Cause::SpecialValues
        } else {
            Cause::Values
        }
    }
}

impl Prover {
    fn under(&self, options: Options) -> Prover {
        Prover { options, proofs: self.proofs.clone(), is_hasty: true }
    }

    fn prove_with(&self, rule: &Rule, remedies: &[Remedy]) -> Verdict {
        let licences = remedies.iter().map(|remedy| remedy.licence()).collect();
        let licensed = rule.with_licences(licences);
        let mut verdict = self.under(limited(self.options.clone(), remedies)).prove(&licensed);
        // A counterexample should speak of the rule as it was written.
        if let Verdict::Refuted(found) = &mut verdict {
            let parts = licensed.source.walk().zip(rule.source.walk());
            let written: HashMap<_, _> = parts.map(|(new, old)| (new.to_string(), old)).collect();
            found.source.iter_mut().for_each(|line| line.label = written[&line.label].to_string());
        }
        verdict
    }

    /// For a rule that [`Prover::prove`] refutes.
    pub fn diagnose(&self, rule: &Rule) -> Diagnosis {
        let limits = Remedy::LIMITS.into_iter().filter(|remedy| remedy.suits(rule, &self.options));
        let limits = limits.collect_vec();
        let mildest = self.under(limited(self.options.clone(), &limits));

        // Each remedy only takes cases away, so what survives them all survives any few.
        let (mut stubborn, mut open) = (None, Vec::new());
        match self.prove_with(rule, &limits) {
            Verdict::Refuted(counterexample) => stubborn = Some(counterexample),
            verdict => {
                // The other candidates ask for more, so they are no easier.
                let patience =
                    if matches!(verdict, Verdict::Unknown { .. }) { 1 } else { PATIENCE };
                let is_vacuous = matches!(verdict, Verdict::Vacuous);
                for remedies in limits.into_iter().powerset().skip(1) {
                    match self.prove_with(rule, &remedies) {
                        verdict if verdict.holds() => {
                            let cause = Cause::of_remedies(&remedies, &open);
                            return Diagnosis::new(Some(remedies), &open, (cause, None));
                        }
                        Verdict::Unknown { .. } | Verdict::Unsupported(_) => open.push(remedies),
                        // With every remedy the rule says nothing, so the most that it can take count.
                        Verdict::Refuted(found) if is_vacuous => stubborn = Some(found),
                        _ => {}
                    }
                    if open.len() == patience {
                        break;
                    }
                }
            }
        }
        match self.attempt().holds_over_reals(rule) {
            Some(true) => {
                let special = mildest.tested(rule, Standard::Unrounded);
                let cause = match special {
                    Some(_) => Cause::SpecialValues,
                    None if open.is_empty() => Cause::Rounding,
                    None => Cause::Unclear,
                };
                return Diagnosis::new(Some(vec![Remedy::Inexact]), &open, (cause, special));
            }
            Some(false) => {}
            None => open.push(vec![Remedy::Inexact]),
        }
        let explanation = match (stubborn, self.without_one_bit(rule)) {
            (None, _) => (Cause::Unclear, None),
            (Some(stubborn), None) => mildest.explain(rule, stubborn),
            (stubborn, Some(wider)) => match wider.prove(rule) {
                Verdict::Refuted(first) => {
                    let Diagnosis { cause, counterexample, .. } = wider.diagnose(rule);
                    (cause, counterexample.or(Some(first)))
                }
                verdict if verdict.holds() => (Cause::OneBit, stubborn),
                _ => (Cause::Unclear, stubborn),
            },
        };
        Diagnosis::new(None, &open, explanation)
    }

    /// The prover for the wider sizes in scope, if the rule also has a free size of 1 bit.
    fn without_one_bit(&self, rule: &Rule) -> Option<Prover> {
        let scope = self.options.sizes;
        let sizes: Sizes = scope.iter().filter(|&bits| bits > 1).collect();
        let matters = rule.sizes.iter().any(|legal| legal.narrowed(sizes) != legal.narrowed(scope));
        (matters && !sizes.is_empty())
            .then(|| self.under(Options { sizes, ..self.options.clone() }))
    }

    /// For a rule that no remedy mends. A counterexample has been moved toward zeros, so the one at
    /// hand may be milder than the fault.
    fn explain(&self, rule: &Rule, stubborn: Box<Counterexample>) -> Explanation {
        let cause = Cause::of_counterexample(&stubborn);
        if cause == Cause::Values && !stubborn.rounds {
            return (cause, Some(stubborn));
        }
        let ordinary = self.tested(rule, Standard::OrdinaryArithmetic);
        if let Some(found) = ordinary.filter(|found| !found.reads_nan_bits) {
            return (Cause::Values, Some(found));
        }
        // A transcendental counts as rounding, whatever it gives.
        if rule.operations().any(|operation| operation.opcode.is_transcendental()) {
            return (Cause::Unclear, Some(stubborn));
        }
        if cause == Cause::SpecialValues {
            return (cause, Some(stubborn));
        }
        match self.tested(rule, Standard::Unrounded) {
            Some(found) => (Cause::of_counterexample(&found), Some(found)),
            None => (Cause::Rounding, Some(stubborn)),
        }
    }

    /// A counterexample of some kind, if testing finds any.
    fn tested(&self, rule: &Rule, standard: Standard) -> Option<Box<Counterexample>> {
        let is_ordinary = standard == Standard::OrdinaryArithmetic;
        let reading = Reading {
            granted: self.options.unpreserved,
            over_reals: if is_ordinary { OverReals::Source } else { OverReals::Neither },
            ..Reading::default()
        };
        let mut attempt = self.attempt();
        match attempt.check(&attempt.tasks(rule), reading, standard, Effort::Tests) {
            Verdict::Refuted(found) => Some(found),
            _ => None,
        }
    }
}
