//! What would make a refuted rule hold, and so what kind of fault it has.

use super::{Options, Prover};
use crate::{Counterexample, Verdict};
use foldproof_ir::bits::Sizes;
use foldproof_ir::literal::Datum;
use foldproof_ir::{Base, Format, Licences, Rule};
use itertools::Itertools;

/// After this many candidates have run out of time, the rest are not tried.
const PATIENCE: usize = 2;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Remedy {
    /// Like the next two, on every float instruction of the source.
    Nsz,
    Nnan,
    Ninf,
    KeepDenormals,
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

#[derive(Clone, Debug)]
pub struct Diagnosis {
    /// The shortest list of remedies under which the rule holds.
    pub holds_if: Option<Vec<Remedy>>,
    /// False if a candidate stayed open, so that a shorter list may exist.
    pub is_complete: bool,
    pub cause: Cause,
    /// One that no remedy removes, if there is one.
    pub counterexample: Option<Box<Counterexample>>,
}

impl Remedy {
    /// Ties go to the earlier.
    const LIMITS: [Remedy; 5] =
        [Remedy::Nsz, Remedy::Nnan, Remedy::Ninf, Remedy::KeepDenormals, Remedy::Rtne];

    pub fn name(self) -> &'static str {
        ["nsz", "nnan", "ninf", "keep-denormals", "rtne", "inexact"][self as usize]
    }

    /// The options under which the remedy is in force; `None` if no mode in scope has it.
    fn applied(mut options: Options, &remedy: &Remedy) -> Option<Options> {
        let is_excluded = match remedy {
            Remedy::KeepDenormals => options.controls.flush.replace(false) == Some(true),
            Remedy::Rtne => options.controls.toward_zero.replace(false) == Some(true),
            licence => {
                options.unpreserved |=
                    [Licences::NSZ, Licences::NNAN, Licences::NINF][licence as usize];
                false
            }
        };
        (!is_excluded).then_some(options)
    }
}

impl Cause {
    pub const ALL: [Cause; 7] = [
        Cause::Values,
        Cause::Unclear,
        Cause::SpecialValues,
        Cause::Rounding,
        Cause::Flushing,
        Cause::TowardZero,
        Cause::OneBit,
    ];

    pub fn name(self) -> &'static str {
        ["values", "unclear", "special-values", "rounding", "flushing", "toward-zero", "one-bit"]
            [self as usize]
    }

    fn of_remedies(remedies: &[Remedy]) -> Cause {
        match remedies[0] {
            Remedy::Nsz | Remedy::Nnan | Remedy::Ninf => Cause::SpecialValues,
            Remedy::KeepDenormals => Cause::Flushing,
            Remedy::Rtne => Cause::TowardZero,
            Remedy::Inexact => Cause::Rounding,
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

    /// For a rule that [`Prover::prove`] refutes.
    pub fn diagnose(&self, rule: &Rule) -> Diagnosis {
        let options = &self.options;
        let with = |remedies: &[Remedy]| remedies.iter().try_fold(options.clone(), Remedy::applied);
        let limits =
            Remedy::LIMITS.into_iter().filter(|&remedy| with(&[remedy]).is_some()).collect_vec();
        let mildest = with(&limits).expect("each of these is in scope");
        let found = |holds_if: Vec<Remedy>, is_complete| Diagnosis {
            cause: Cause::of_remedies(&holds_if),
            holds_if: Some(holds_if),
            is_complete,
            counterexample: None,
        };

        // Each remedy only takes cases away, so what survives them all survives any few.
        let (mut stubborn, mut open) = (None, 0);
        match self.under(mildest.clone()).prove(rule) {
            Verdict::Refuted(counterexample) => stubborn = Some(counterexample),
            mildest => {
                // The other candidates ask for more, so they are no easier.
                let patience =
                    if matches!(mildest, Verdict::Unknown { .. }) { 1 } else { PATIENCE };
                for remedies in limits.into_iter().powerset().skip(1) {
                    match with(&remedies).map(|options| self.under(options).prove(rule)) {
                        Some(verdict) if verdict.holds() => return found(remedies, open == 0),
                        Some(Verdict::Unknown { .. } | Verdict::Unsupported(_)) => open += 1,
                        _ => {}
                    }
                    if open == patience {
                        break;
                    }
                }
            }
        }
        match self.attempt().holds_over_reals(rule) {
            Some(true) => return found(vec![Remedy::Inexact], open == 0),
            Some(false) => {}
            None => open += 1,
        }

        let wider: Sizes =
            Sizes::ALL.iter().filter(|&bits| bits > 1 && options.sizes.contains(bits)).collect();
        let has_free_bit =
            rule.sizes.iter().any(|legal| legal.narrowed(wider) != legal.narrowed(options.sizes));
        let mut cause = stubborn.as_deref().map_or(Cause::Unclear, Cause::of_counterexample);
        let widest =
            Options { sizes: if wider.is_empty() { options.sizes } else { wider }, ..mildest };
        if stubborn.is_some() && has_free_bit && !wider.is_empty() {
            match self.under(widest.clone()).prove(rule) {
                Verdict::Refuted(wide) => {
                    (cause, stubborn) = (Cause::of_counterexample(&wide), Some(wide))
                }
                verdict => cause = if verdict.holds() { Cause::OneBit } else { Cause::Unclear },
            }
        }
        if cause == Cause::Values && stubborn.as_ref().is_some_and(|found| found.rounds) {
            match self.under(widest).attempt().exact_counterexample(rule) {
                Some(exact) => (cause, stubborn) = (Cause::of_counterexample(&exact), Some(exact)),
                None => cause = Cause::Rounding,
            }
        }

        Diagnosis { holds_if: None, is_complete: open == 0, cause, counterexample: stubborn }
    }
}
