//! Has cases compiled, and judges what comes back.

use super::judge::{Agreement, Judge, Wrong};
use crate::oracle::{Coverage, Exhibit, Fault, Symptom};
use foldproof_bridge::compilers::{self, Compiler, Failure, Product, Translation};
use foldproof_bridge::{Unsupported, process};
use foldproof_ir::Function;
use foldproof_ir::case::Case;
use foldproof_ir::program::Operand;
use foldproof_verify::{Bounds, Mismatch, Narrowing, Validator, Verdict};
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

fn fault_of(case: &Case, Wrong { input, proved_input, symptom, runs }: Wrong) -> Fault {
    let (given, evidence) = (case.function.clone(), Exhibit::Runs(runs.into()));
    Fault { symptom, pass: 0, given, input, proved_input, evidence }
}

impl<'c> Examiner<'c> {
    pub fn new(compiler: &'c dyn Compiler, patience: Duration, validation: Option<Bounds>) -> Self {
        let mut judge = Judge::default();
        judge.validator = Validator::new(validation.unwrap_or_default());
        Examiner { compiler, patience, judge, validates: validation.is_some() }
    }

    /// Like [`Examiner::examine`], but counts nothing.
    pub fn check(&mut self, cases: &[Case]) -> Vec<Checked> {
        self.examine(cases, &mut Coverage::default())
    }

    pub fn examine(&mut self, cases: &[Case], coverage: &mut Coverage) -> Vec<Checked> {
        let before = process::time_waited();
        let compiled =
            compilers::compile(self.compiler, &cases.iter().collect_vec(), self.patience);
        coverage.compiler_time += process::time_waited() - before;
        let check = |(case, compiled): (&Case, _)| {
            let given =
                |symptom| Ok(Some(Fault::without_output(symptom, 0, case.function.clone())));
            let checked = match compiled {
                Ok(Ok(translation)) => {
                    let wrong = self.translated(case, &translation, coverage).err();
                    Ok(wrong.map(|wrong| fault_of(case, *wrong)))
                }
                Ok(Err(Unsupported(why))) | Err(Failure::NotRun(why)) => Err(why),
                Err(Failure::Crashed(how)) => given(Symptom::Crashes(how)),
                Err(Failure::TimedOut) => given(Symptom::Hangs),
            };
            checked.inspect_err(|why| *coverage.unread.entry(why.clone()).or_default() += 1)
        };
        cases.iter().zip(compiled).map(check).collect()
    }

    fn translated(
        &mut self,
        case: &Case,
        translation: &Translation,
        coverage: &mut Coverage,
    ) -> Result<(), Box<Wrong>> {
        let source = &translation.source;
        let share = coverage.modes.entry(case.function.mode).or_default();
        let agreement = self.judge.judge(translation, &case.inputs, share);
        if let Product::Program(target) = &translation.product {
            let [changed, total] = coverage.changes.entry(super::setting_name(case)).or_default();
            *changed += u64::from(operations(source) != operations(target));
            *total += 1;
            if agreement.is_ok() && (self.validates || case.needs_proof) {
                let verdict =
                    self.judge.validator.validate(source, target, &Narrowing::default()).verdict;
                *coverage.verdicts.entry(verdict.name()).or_default() += 1;
                if let Verdict::Refuted(mismatch) = verdict {
                    let Mismatch { input, result, runs } = *mismatch;
                    let scalars = case.function.input_layout().count();
                    let proved_input = Some(translation.original(&input, scalars));
                    let symptom = Symptom::of_mismatch(result, &runs[1]);
                    return Err(Box::new(Wrong { input: 0, proved_input, symptom, runs }));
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
