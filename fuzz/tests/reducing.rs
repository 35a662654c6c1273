//! The reducer, on predicates of every kind and on the findings of dropped guards.

mod common;
mod measure;
mod unguarded;

use common::{case, with_rules};
use foldproof_fuzz::{Limits, Scope, Subject, reduce, reduce_until};
use foldproof_ir::case::Case;
use itertools::Itertools;
use measure::{Reduction, is_defined};
use std::collections::HashSet;

fn has(case: &Case, opcode: &str) -> bool {
    case.function.instructions().any(|instruction| instruction.opcode.name == opcode)
}

fn programs_with_products(instructions: usize, count: usize) -> Vec<Case> {
    let limits = Limits { instructions, inputs: 1, ..Limits::default() };
    let mut generator = Subject::pipeline().generator(Scope::default(), limits);
    let programs = (0..).map(|number| generator.numbered(0, number));
    programs.filter(|case| has(case, "fmul") && is_defined(case)).take(count).collect()
}

#[test]
fn candidates_are_well_formed_defined_and_never_refused_twice() {
    for case in programs_with_products(100, 15) {
        let mut refused = HashSet::new();
        let reduced = reduce(&case, &mut |candidate| {
            assert!(candidate.function.problems().is_empty(), "{candidate}");
            assert!(is_defined(candidate), "{candidate}");
            assert!(has(candidate, "fmul") || refused.insert(candidate.to_string()), "{candidate}");
            has(candidate, "fmul")
        });
        assert_eq!((reduced.function.size(), reduced.function.blocks.len()), (1, 1), "{reduced}");
    }
}

#[test]
fn a_large_program_takes_few_calls() {
    let mut generator = with_rules("")
        .generator(Scope::default(), Limits { instructions: 2000, ..Limits::default() });
    let case = generator.numbered(0, 0);
    let needle = case.function.instructions().nth(1000).unwrap().result;
    let mut calls = 0;
    let reduced = reduce(&case, &mut |candidate| {
        calls += 1;
        candidate.function.instructions().any(|instruction| instruction.result == needle)
    });
    assert!(reduced.function.size() == 1 && calls < 150, "{calls} calls\n{reduced}");
}

#[test]
fn widths_constants_inputs_licences_and_the_mode_shrink() {
    let busy = case(
        "function f(%a:32x4) flush rtz nsz {
           %b:32x4 = fmul{nnan,ninf} neg(%a), 123.456 clamp
           return %b
         }
         input 1.5, 2.5, 3.5, 4.5
         input 1.5, 2.5, 0x00345678, 4.5",
    );
    let reduced = reduce(&busy, &mut |case| {
        let has_denormal = case.inputs.concat().iter().any(|bits| (1..1 << 23).contains(bits));
        has(case, "fmul") && has_denormal && case.function.flushes(32)
    });
    let plain = "function f(%a:32) flush32 { %b:32 = fmul %a, 0.0  return %b } input 0x00000001";
    assert_eq!(reduced.to_string(), case(plain).to_string());
}

#[test]
fn the_structure_shrinks_again_once_the_mode_has() {
    let both = case(
        "function f(%a:32) flush32 { %b:32 = fabs %a  %c:32 = fmul %b, %b  return %c } input 0",
    );
    let reduced = reduce(&both, &mut |case| {
        has(case, "fmul") && (has(case, "fabs") || !case.function.flushes(32))
    });
    assert_eq!(reduced.function.size(), 1, "{reduced}");
}

#[test]
fn a_predicate_that_gives_up_is_not_asked_again() {
    let case = programs_with_products(100, 1).remove(0);
    let (mut last, mut has_given_up) = (None, false);
    let reduced = reduce_until(&case, &mut |candidate| {
        assert!(!has_given_up);
        has_given_up = last.is_some();
        last = last.take().or(has(candidate, "fmul").then(|| candidate.to_string()));
        (!has_given_up).then(|| has(candidate, "fmul"))
    });
    assert!(has_given_up && last == Some(reduced.to_string()));
}

#[test]
fn reduction_does_not_slip_to_another_fault() {
    let subject = with_rules("big: (ineg (inot a)) => a\nsmall: (imul a 2) => a");
    let two = case(
        "function f(%a:32) {
           %early:32 = imul %a, 2
           %b:32 = inot %early
           %c:32 = ineg %b
           return %c
         }
         input 0",
    );
    let reduced = subject.minimize(&two, &subject.checker().check(&two).unwrap());
    assert_eq!(reduced.rules.iter().map(|rule| rule.label()).collect_vec(), ["big"], "{reduced}");
}

/// The `reduction` benchmark takes every guard.
#[test]
fn the_findings_of_dropped_guards_are_few_and_minimal() {
    let guards = ["clone-body", "copy-out", "no-flush", "chain-narrows", "no-clamp", "toggle-neg"];
    let mut subjects = unguarded::subjects();
    subjects.retain(|subject| guards.contains(&subject.dropped.unwrap()));
    assert!(subjects.len() >= guards.len());

    let mut sizes = Vec::new();
    for subject in subjects {
        let (reductions, failures) = measure::reductions(&subject, 1, 4);
        assert!(failures == 4 && (1..=3).contains(&reductions.len()), "{:?}", subject.dropped);
        for Reduction { finding, before, time, calls, smaller } in reductions {
            let saved = case(&finding.case.to_string());
            assert!(Subject::of(&saved).unwrap().checker().check(&saved).is_some(), "{saved}");
            assert!(before >= 200 && calls < 400, "{calls} calls in {time:?}\n{saved}");
            assert!(smaller.is_none(), "{saved}\n{}", smaller.unwrap());
            sizes.push(saved.function.total_size());
        }
    }
    sizes.sort();
    assert!(sizes[sizes.len() / 2] <= 3 && sizes[sizes.len() - 1] <= 8, "{sizes:?}");
}
