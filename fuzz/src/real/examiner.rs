//! Has cases compiled, and judges what comes back.

use super::judge::{Agreement, Judge, Wrong};
use crate::oracle::{Coverage, Exhibit, Fault, Share, Symptom};
use foldproof_bridge::compilers::{self, Compiler, Failure, Product, Translation};
use foldproof_bridge::{Unsupported, process};
use foldproof_ir::Function;
use foldproof_ir::case::Case;
use foldproof_ir::program::Operand;
use foldproof_verify::{Bounds, Narrowing, Validator, Verdict};
use itertools::Itertools;
use std::time::Duration;

/// A fault, or nothing; or else why the case could not be judged.
pub type Checked = Result<Option<Fault>, String>;

pub struct Examiner<'c> {
    pub compiler: &'c dyn Compiler,
    patience: Duration,
    judge: Judge,
    /// Whether to use the prover on a case that does not ask for it.
    validates: bool,
}

/// What is computed, in any order.
fn operations(function: &Function) -> Vec<impl Ord + use<>> {
    let operations =
        function.instructions().filter(|step| step.effect.is_none() && step.opcode != "mov");
    operations
        .map(|step| (step.opcode, step.operands.iter().copied().map(Operand::constant).max()))
        .sorted()
        .collect()
}

impl<'c> Examiner<'c> {
    pub fn new(compiler: &'c dyn Compiler, patience: Duration, validation: Option<Bounds>) -> Self {
        let mut judge = Judge::default();
        judge.validator = Validator::new(validation.unwrap_or_default());
        Examiner { compiler, patience, judge, validates: validation.is_some() }
    }

    /// One that counts nothing.
    pub fn check(&mut self, cases: &[Case]) -> Vec<Checked> {
        self.examine(cases, &mut Coverage::default())
    }

    pub fn examine(&mut self, cases: &[Case], coverage: &mut Coverage) -> Vec<Checked> {
        let before = process::time_waited();
        let compiled =
            compilers::compile(self.compiler, &cases.iter().collect_vec(), self.patience);
        coverage.compiler_time += process::time_waited() - before;
        let check = |(case, compiled): (&Case, _)| {
            let fault = |symptom, input, evidence| Fault {
                symptom,
                pass: 0,
                given: case.function.clone(),
                input,
                proved_input: None,
                evidence,
            };
            let given =
                |symptom| Ok(Some(fault(symptom, 0, Exhibit::Given(case.function.clone().into()))));
            let checked = match compiled {
                Ok(Ok(translation)) => {
                    Ok(self.translated(case, &translation, coverage).err().map(|wrong| {
                        let Wrong { input, symptom, runs } = *wrong.0;
                        Fault {
                            proved_input: wrong.1,
                            ..fault(symptom, input, Exhibit::Runs(runs.into()))
                        }
                    }))
                }
                Ok(Err(Unsupported(why))) | Err(Failure::NotRun(why)) => Err(why),
                Err(Failure::Crashed(how)) => given(Symptom::Crashes(how)),
                Err(Failure::TimedOut) => given(Symptom::Hangs),
            };
            checked.inspect_err(|why| *coverage.unread.entry(why.clone()).or_default() += 1)
        };
        cases.iter().zip(compiled).map(check).collect()
    }

    /// Fails with an input of the case's too, if it took the prover to find one.
    fn translated(
        &mut self,
        case: &Case,
        translation: &Translation,
        coverage: &mut Coverage,
    ) -> Result<(), (Box<Wrong>, Option<Vec<u64>>)> {
        let (source, share): (_, &mut Share) =
            (&translation.source, coverage.modes.entry(case.function.mode).or_default());
        let agreement =
            self.judge.judge(translation, &case.inputs, share).map_err(|wrong| (wrong, None));
        if let Product::Program(target) = &translation.product {
            let changes = coverage.changes.entry(super::setting_name(case)).or_default();
            *changes =
                [changes[0] + u64::from(operations(source) != operations(target)), changes[1] + 1];
            if agreement.is_ok() && (self.validates || case.needs_proof) {
                let verdict =
                    self.judge.validator.validate(source, target, &Narrowing::default()).verdict;
                *coverage.verdicts.entry(verdict.name()).or_default() += 1;
                if let Verdict::Refuted(mismatch) = verdict {
                    let input =
                        translation.original(&mismatch.input, case.function.input_layout().count());
                    return Err((Box::new((*mismatch).into()), Some(input)));
                }
            }
        }
        let name = match agreement? {
            Agreement::Agreed => "agreed",
            Agreement::Permitted => "permitted",
            Agreement::Unspecified => "unspecified",
        };
        *coverage.agreements.entry(name).or_default() += 1;
        Ok(())
    }
}
