//! Measures how the findings of dropped guards reduce, for a test and for a benchmark.

use foldproof_fuzz::{Campaign, Finding, Limits, Scope, Subject, reduce};
use foldproof_interp::Interpreter;
use foldproof_ir::case::Case;
use foldproof_ir::program::{Operand, Value};
use std::time::{Duration, Instant};

const INSTRUCTIONS: usize = 200;

pub struct Reduction {
    pub finding: Finding,
    /// The size of the failing program.
    pub before: usize,
    pub time: Duration,
    /// How often a reduction asks the predicate.
    pub calls: usize,
    /// A case that is one deletion smaller and has the same fault.
    pub smaller: Option<Case>,
}

/// The findings among the first programs that fail, and how many those are.
pub fn reductions(subject: &Subject, seed: u64, max_failures: usize) -> (Vec<Reduction>, usize) {
    let limits = Limits { instructions: INSTRUCTIONS, ..Limits::default() };
    let mut generator = subject.generator(Scope::default(), limits.clone());
    let usual = Campaign::new(subject.clone());
    let campaign = Campaign { seed, limits, max_failures, states_rules: false, jobs: 1, ..usual };
    let summary = campaign.run(&|| {});

    let mut checker = subject.checker();
    let mut guarded = Subject::named(subject.name).unwrap().checker();
    let reductions = summary.findings.into_iter().map(|finding| {
        let program = generator.numbered(seed, finding.found_after - 1);
        let fault = checker.check(&program).unwrap();
        let started = Instant::now();
        let reduced = subject.minimize(&program, &fault);
        let time = started.elapsed();
        assert_eq!(reduced.function, finding.case.function, "reduction is not deterministic");

        let mut fails = |case: &Case| {
            checker.check(case).is_some_and(|found| found.symptom.is_like(&fault.symptom))
                && guarded.check(case).is_none()
        };
        assert!(fails(&reduced), "{reduced}");
        let mut calls = 0;
        reduce(&program, &mut |case| {
            calls += 1;
            fails(case)
        });
        let smaller = deletions(&reduced).into_iter().find(|case| fails(case));
        Reduction { finding, before: program.function.total_size(), time, calls, smaller }
    });
    (reductions.collect(), summary.failures)
}

pub fn is_defined(case: &Case) -> bool {
    case.inputs.iter().all(|input| {
        let outcome = Interpreter::default().trace(&case.function, input).1.outcome(0);
        outcome.is_ok_and(|results| results.iter().all(|result| result.value.is_some()))
    })
}

/// The case less each instruction or phi, whose users then read one of its operands or zero. This
/// shares no code with the reducer.
fn deletions(case: &Case) -> Vec<Case> {
    let mut smaller = Vec::new();
    for body in case.function.bodies() {
        for block in &body.function.blocks {
            let phis = block.phis.iter().map(|phi| {
                (phi.result, phi.incoming.iter().map(|(_, operand)| *operand).collect::<Vec<_>>())
            });
            let instructions =
                block.instructions.iter().map(|it| (it.result, it.reads().collect()));
            for (value, mut substitutes) in phis.chain(instructions) {
                let bits = body.function.ty(value).bits;
                substitutes.retain(|&operand| body.function.operand_type(operand).bits == bits);
                substitutes.push(Operand::Constant { value: 0, bits });
                smaller.extend(
                    substitutes.into_iter().map(|new| without(case, body.index, value, new)),
                );
            }
        }
    }
    let must_be_defined = is_defined(case);
    smaller.retain(|case| {
        case.function.problems().is_empty() && (!must_be_defined || is_defined(case))
    });
    smaller
}

fn without(case: &Case, body: usize, value: Value, substitute: Operand) -> Case {
    let mut smaller = case.clone();
    let function = smaller.function.body_mut(body);
    for block in &mut function.blocks {
        block.phis.retain(|phi| phi.result != value);
        block.instructions.retain(|instruction| instruction.result != value);
    }
    for operand in function.operands_mut().filter(|operand| operand.value() == Some(value)) {
        *operand = match *operand {
            Operand::Component(_, index) => {
                case.function.body(body).function.component(substitute, index.into())
            }
            _ => substitute,
        };
    }
    smaller
}
