//! Compiles many programs in few runs, and finds those that make a run fail.

use super::{Compiler, Failure, Outcome};
use crate::lift::unsupported;
use foldproof_ir::case::Case;
use itertools::Itertools;
use std::time::Duration;

/// A run gets the patience once more for each time that it has this many instructions.
const INSTRUCTIONS_PER_PATIENCE: usize = 4000;
/// A run that fails is split into this many.
const PARTS: usize = 4;
/// Each costs the patience several times over, so the programs after these are given up.
const MAX_HANGS: usize = 3;

/// What came of each case. A failure is that of a run with the case alone.
pub fn compile(
    compiler: &dyn Compiler,
    cases: &[&Case],
    patience: Duration,
) -> Vec<Result<Outcome, Failure>> {
    let settings = compiler.profile().dialect.as_ref().map(|dialect| &dialect.settings);
    let is_offered = |case: &Case| {
        settings.is_none_or(|all| all.iter().any(|setting| setting.is_mode_of(&case.function)))
    };
    let offered = (0..cases.len()).filter(|&index| is_offered(cases[index]));
    let groups = offered.into_group_map_by(|&index| compiler.group(cases[index]));
    let mut pending = groups.into_values().sorted().rev().collect_vec();

    let mut results = cases
        .iter()
        .map(|_| Ok(unsupported("a mode that the target does not offer")))
        .collect_vec();
    let mut hangs = 0;
    while let Some(part) = pending.pop() {
        if hangs == MAX_HANGS {
            part.iter().for_each(|&index| {
                results[index] = Ok(unsupported("a program of a batch that kept hanging"))
            });
            continue;
        }
        let batch = part.iter().map(|&index| cases[index]).collect_vec();
        let size: usize = batch.iter().map(|case| case.function.total_size()).sum();
        match compiler
            .run(&batch, patience.mul_f64(1.0 + size as f64 / INSTRUCTIONS_PER_PATIENCE as f64))
        {
            Ok(outcomes) => part
                .into_iter()
                .zip(outcomes)
                .for_each(|(index, outcome)| results[index] = Ok(outcome)),
            Err(failure) if part.len() == 1 || matches!(failure, Failure::NotRun(_)) => {
                hangs += usize::from(matches!(failure, Failure::TimedOut));
                part.into_iter().for_each(|index| results[index] = Err(failure.clone()));
            }
            Err(_) => pending.extend(part.chunks(part.len().div_ceil(PARTS)).rev().map(Vec::from)),
        }
    }
    results
}
