//! The precision pass against its oracle, and the oracle against itself.

mod common;

use common::{case, with_rules};
use foldproof_fuzz::{Campaign, Checker, Limits, Permit, Scope, Subject, Symptom, target};
use foldproof_interp::{Evaluator, Interpreter, Lanes, Mask};
use foldproof_ir::Function;
use foldproof_ir::case::Case;
use foldproof_ir::program::{Definitions, Operand};
use foldproof_ir::shader::Witness;
use foldproof_opt::{Ledger, Pass, PrecisionLowering};
use itertools::Itertools;
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

fn lowered(source: &Function) -> (Function, Witness) {
    let (mut pass, mut function) = (PrecisionLowering::default(), source.clone());
    pass.run(&mut function, &mut Ledger::default(), &mut |_| true);
    (function, pass.witness().unwrap().clone())
}

fn shaders(instructions: usize, count: u64) -> impl Iterator<Item = Case> {
    let limits = Limits { instructions, ..Limits::default() };
    let mut generator = Subject::named("precision").unwrap().generator(Scope::default(), limits);
    (0..count).map(move |number| generator.numbered(1, number))
}

#[test]
fn the_permit_agrees_with_what_the_generator_meant() {
    let mut random = SmallRng::seed_from_u64(0);
    for _ in 0..3000 {
        target::run("precision", &(0..1500).map(|_| random.random()).collect_vec());
    }
}

#[test]
fn an_all_highp_program_comes_out_unchanged() {
    let narrow_anyway = ["imageLoad", "image_load", "bitCount", "SB(", "unpackHalf", "norm4x8"];
    let texts = shaders(30, 1000)
        .map(|shader| shader.to_string().replace("mediump ", "").replace("lowp ", ""));
    let texts =
        texts.filter(|text| !narrow_anyway.iter().any(|name| text.contains(name))).collect_vec();
    assert!(texts.len() > 500);
    for source in texts.iter().map(|text| case(text).function) {
        let (target, witness) = lowered(&source);
        assert!(target == source && witness.is_empty(), "{source}\n{target}");
    }
}

#[test]
fn all_mediump_arithmetic_has_conversions_only_at_its_edges() {
    let mut random = SmallRng::seed_from_u64(0);
    for (ty, opcodes, built_in) in
        [("f32", ["fadd", "fmul", "fdiv"], "min"), ("i32", ["iadd", "imul", "idiv"], "max.i32")]
            .repeat(100)
    {
        let steps = (2..12).map(|n| {
            let (a, b, opcode) =
                (n - 1, random.random_range(0..n), opcodes.choose(&mut random).unwrap());
            match random.random_range(0..3) {
                0 => format!(
                    "%t{n}:{ty} = {opcode} %{a}, %{b}\nstore $v, %t{n}\n%{n}:{ty} = load $v"
                ),
                1 => format!("call $t{n} = {built_in}(%{a}, %{b})\n%{n}:{ty} = load $t{n}"),
                _ => format!("%{n}:{ty} = {opcode} %{a}, %{b}"),
            }
        });
        let temporaries = (2..12).map(|n| format!("temporary $t{n}:{ty}")).join("\n");
        let header = format!(
            "function f(mediump %0:{ty}, mediump %1:{ty}) {{\nlocal mediump $v:{ty}\n{temporaries}"
        );
        let (target, _) =
            lowered(&case(&format!("{header}\n{}\nreturn %11 }}", { steps }.join("\n"))).function);
        let result =
            Definitions::of(&target).producer(target.blocks[0].exit.operands()[0]).unwrap().result;
        for instruction in target.instructions().filter(|instruction| !instruction.writes()) {
            let is_input = |operand: &Operand| {
                operand.value().is_some_and(|value| target.parameters.contains(&value))
            };
            let is_edge = instruction.result == result || instruction.operands.iter().any(is_input);
            assert_eq!(instruction.opcode.is_conversion, is_edge, "{target}");
            assert_eq!(
                target.ty(instruction.result).bits == 32,
                instruction.result == result,
                "{target}"
            );
        }
    }
}

/// This needs no witness: whatever the target gives, some set of permitted choices must give too.
#[test]
fn trying_every_choice_confirms_each_accepted_run() {
    let (mut interpreter, mut evaluator, mut confirmed) =
        (Interpreter::default(), Evaluator::default(), 0);
    for Case { function: source, inputs, .. } in shaders(6, 400) {
        let (sites, (target, witness)) = (Permit::of(&source).allowed, lowered(&source));
        if sites.len() > 12 || witness.is_empty() {
            continue;
        }
        let inputs = Lanes::block(&inputs);
        let found = interpreter.run(&target, &inputs, Mask::MAX, None);
        let explains = |choices: Vec<_>| {
            let run = interpreter.replay(
                &source,
                &choices.into_iter().collect(),
                &inputs,
                Mask::MAX,
                None,
            );
            run.returned == found.returned
                && run.outputs.iter().zip(&found.outputs).all(|((a, bits), (b, _))| {
                    let judged = run.returned & !(a.undefined | a.opaque | b.opaque);
                    judged & (b.undefined | !evaluator.matching(a, b, *bits)) == 0
                })
        };
        assert!(sites.into_iter().powerset().any(explains), "{source}");
        confirmed += 1;
    }
    assert!(confirmed > 100, "{confirmed}");
}

/// The precision pass, but it keeps quiet about what it lowers.
#[derive(Default)]
struct Secretive(PrecisionLowering, Witness);

impl Pass for Secretive {
    fn witness(&self) -> Option<&Witness> {
        Some(&self.1)
    }

    fn sweep(&mut self, function: &mut Function, ledger: &mut Ledger) -> bool {
        self.0.sweep(function, ledger)
    }
}

#[test]
fn lowering_that_is_not_reported_shows_as_a_difference() {
    let square = case("function f(mediump %m:f32) { %r:f32 = fmul %m, %m  return %r } input 300.0");
    let fault = Checker::new(vec![Box::<Secretive>::default()], None).check(&square);
    assert!(matches!(fault.unwrap().symptom, Symptom::Differs(0)));
}

#[test]
fn the_other_passes_leave_loads_stores_and_calls_alone() {
    let others =
        ["conversions", "contraction", "modifiers"].map(|name| Subject::named(name).unwrap());
    for mut checker in others.into_iter().chain([with_rules("")]).map(|subject| subject.checker()) {
        for shader in shaders(30, 300) {
            let shader = Case { function: lowered(&shader.function).0, ..shader };
            assert!(checker.check(&shader).is_none(), "{shader}");
        }
    }
}

#[test]
fn findings_reduce_through_calls_arrays_and_variables() {
    for guard in [
        "no-highp-operand",
        "copy-out",
        "split-arrays",
        "extend-by-type",
        "temp-highest",
        "keep-params",
    ] {
        let subject = Subject::named("precision").unwrap().without_guard(Some(guard)).unwrap();
        let summary = Campaign { max_failures: 5, ..Campaign::new(subject) }.run(&|| {});
        assert!(!summary.findings.is_empty(), "{guard}");
        for function in summary.findings.iter().map(|finding| &finding.case.function) {
            let size = function.total_size();
            assert!(
                size <= 8 && function.variables.len() + function.globals.len() <= 3,
                "{guard}\n{function}"
            );
        }
    }
}

#[test]
fn what_a_shader_leaves_in_its_interface_is_a_result() {
    let shader = case(
        "function f(mediump %x:f32) {
           output $colour:f32  local mediump $m:f32
           store $m, %x  call set($m)  store $colour, $m  return }
         subroutine set(inout $v:f32) { store $v, 5.0  return }
         input 1.0",
    );
    let forgetful = Subject::named("precision").unwrap().without_guard(Some("copy-out")).unwrap();
    assert!(forgetful.checker().check(&shader).is_some());
    let mut function = shader.function.clone();
    for mut pass in Subject::pipeline().passes() {
        pass.run(&mut function, &mut Ledger::default(), &mut |_| true);
    }
    assert!(
        function.to_string().ends_with("output $colour:f32\n  store $colour, 5.0\n  return\n}\n"),
        "{function}"
    );
}
