//! The validator on generated programs, alone and within campaigns.

mod common;

use common::{case, with_rules};
use foldproof_fuzz::{Campaign, Limits, Scope, Subject, guess_narrowing};
use foldproof_interp::{Evaluator, Interpreter, Lanes, Mask, inputs};
use foldproof_ir::program::Operand;
use foldproof_ir::{Function, Licences};
use foldproof_opt::Ledger;
use foldproof_verify::{Bounds, Validator};
use std::time::Duration;

const PATIENT: Bounds = Bounds { timeout: Duration::from_secs(60), trips: 8 };

fn tv(source: &Function, target: &Function, bounds: Bounds) -> &'static str {
    Validator::new(bounds).validate(source, target, &guess_narrowing(source, target)).verdict.name()
}

fn optimized(subject: &Subject, function: &Function) -> Function {
    let mut function = function.clone();
    subject.passes()[0].run(&mut function, &mut Ledger::dropping(subject.dropped), &mut |_| true);
    function
}

#[test]
fn a_rule_that_is_wrong_at_one_input_takes_the_prover() {
    let subject = with_rules("(ieq (imul a:32 0x9e3779b1) 0x12345678) => false");
    let plain = Campaign { programs: 2000, states_rules: false, ..Campaign::new(subject) };
    let summary = plain.run(&|| {});
    assert!(summary.findings.is_empty() && summary.coverage.ledgers[0].fired(0) > 1000);

    let summary = Campaign { programs: 4, validation: Some(PATIENT), ..plain }.run(&|| {});
    let [finding] = &summary.findings[..] else { panic!("{} findings", summary.findings.len()) };
    assert!(summary.coverage.verdicts["refuted"] > 0 && finding.case.function.size() == 2);
    assert!(
        finding.case.inputs[0].iter().all(|&a| (a as u32).wrapping_mul(0x9e37_79b1) == 0x1234_5678)
    );
    let saved = case(&finding.case.to_string());
    assert!(!saved.needs_proof && Subject::of(&saved).unwrap().checker().check(&saved).is_some());
}

#[test]
fn a_fault_that_no_oracle_judges_replays_with_the_prover() {
    // An integer comes out of a float operation with other bits, if it looks like a NaN.
    let subject = with_rules("(ixor a:32 0x80000000) => (fneg a) if keep-denormals");
    let campaign = Campaign {
        programs: 40,
        validation: Some(PATIENT),
        states_rules: false,
        ..Campaign::new(subject)
    };
    let saved = case(&campaign.run(&|| {}).findings[0].case.to_string());
    let shows = |case| Subject::of(case).unwrap().checker().check(case).is_some();
    let without = foldproof_ir::case::Case { needs_proof: false, ..saved.clone() };
    assert!(shows(&saved) && !shows(&without), "{saved}");
}

#[test]
fn the_built_in_passes_are_proved_with_or_without_names() {
    for subject in Subject::built_in() {
        let mut generator = subject.generator(Scope::default(), Limits::default());
        for number in 0..12 {
            let source = generator.numbered(1, number).function;
            let target = optimized(&subject, &source);
            for target in [target.renumbered(), target] {
                let verdict = tv(&source, &target, PATIENT);
                assert!(
                    verdict.starts_with("proved"),
                    "{verdict} by {}:\n{source}\n{target}",
                    subject.name
                );
            }
        }
    }
}

#[test]
fn only_what_no_lowering_gives_is_refuted() {
    let sum = |precision: &str| {
        case(&format!(
            "function f({precision} %a:f32, mediump %b:f32) {{\n%s:f32 = fadd %a, %b\nreturn %s\n}}"
        ))
        .function
    };
    let lowered = |opcode| {
        let body = format!(
            "%x:16 = f2f16 %a\n%y:16 = f2f16 %b\n%h:16 = {opcode} %x, %y\n%s:32 = f2f32 %h\nreturn %s"
        );
        case(&format!("function f(%a:32, %b:32) {{\n{body}\n}}")).function
    };
    assert_eq!(tv(&sum("mediump"), &lowered("fadd"), PATIENT), "proved");
    assert_eq!(tv(&sum("mediump"), &lowered("fsub"), PATIENT), "refuted");
    assert_eq!(tv(&sum("highp"), &lowered("fadd"), PATIENT), "refuted");
}

/// The function with one thing changed in one instruction, if that leaves it well-formed.
fn mutant(function: &Function, number: usize) -> Option<Function> {
    let (mut mutant, count) = (function.clone(), function.instructions().count());
    let instruction = mutant.instructions_mut().nth(number * 7 % count.max(1))?;
    match (number % 3, instruction.operands.as_mut_slice()) {
        (0, [.., Operand::Constant { value, .. }]) => *value ^= 1,
        (1, [a, b, ..]) => std::mem::swap(a, b),
        _ => instruction.opcode = instruction.opcode.siblings().next()?,
    }
    mutant.problems().is_empty().then_some(mutant)
}

#[test]
fn no_verdict_on_a_mutant_contradicts_the_interpreter() {
    let (mut interpreter, mut evaluator) = (Interpreter::default(), Evaluator::default());
    let (hasty, mut seen) = (Bounds { timeout: Duration::from_secs(1), ..PATIENT }, Vec::new());
    for subject in Subject::built_in().filter(|subject| subject.name != "precision") {
        let mut generator = subject.generator(Scope::default(), Limits::default());
        for number in 0..60 {
            // Without choices, one run of each side decides an input.
            let mut source = generator.numbered(2, number).function;
            for body in 0..=source.callees.len() {
                let disclaimers = Licences::NNAN | Licences::NINF;
                source
                    .body_mut(body)
                    .instructions_mut()
                    .for_each(|step| step.licences &= disclaimers);
            }
            let Some(target) = mutant(&optimized(&subject, &source), number as usize) else {
                continue;
            };
            let differs = inputs::for_function(&source, 512, number).chunks(64).any(|block| {
                let [a, b] = [&source, &target]
                    .map(|f| interpreter.run(f, &Lanes::block(block), Mask::MAX, None));
                a.wrong_lanes(&b, &mut evaluator) != 0
            });
            let verdict =
                Validator::new(hasty).validate(&source, &target, &Default::default()).verdict;
            assert!(!(differs && verdict.holds()), "{source}\n{target}");
            seen.push(verdict.name());
        }
    }
    let count = |name| seen.iter().filter(|&&seen| seen == name).count();
    assert!(count("proved") > 20 && count("refuted") > 20, "{seen:?}");
}
