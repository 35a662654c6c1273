//! Miscompiles that real compilers shipped, each named by its fix, put back in and found again.

mod common;

use common::{case, with_rules};
use foldproof_fuzz::{Checker, Limits, Scope, Subject, Symptom};
use foldproof_ir::program::{Definitions, Instruction, Source};
use foldproof_ir::{Function, Licences};
use foldproof_opt::{Ledger, Liberties, Pass};

fn assert_found(fix: &str, subject: &Subject, mut checker: Checker) {
    let mut generator = subject.generator(Scope::default(), Limits::default());
    let mut faults = (0..20_000).filter_map(|number| checker.check(&generator.numbered(2, number)));
    assert!(faults.any(|fault| !matches!(fault.symptom, Symptom::NoFixpoint)), "{fix}");
}

/// Each comes with its smallest shape, which must show the fault too.
#[test]
fn faults_that_are_a_missing_guard() {
    for text in include_str!("history.ssa").split("\n\n").skip(1) {
        let (shape, fix) = (case(text), text.lines().next().unwrap());
        let subject = Subject::of(&shape).unwrap();
        assert!(subject.checker().check(&shape).is_some(), "{fix}");
        assert!(Subject::named(subject.name).unwrap().checker().check(&shape).is_none(), "{fix}");
        assert_found(fix, &subject, subject.checker());
    }
}

#[test]
fn faults_that_are_a_wrong_rule() {
    for rule in [
        "mesa-3f782cdd2591-M3: (fmin a (fabs a)) => a",
        "mesa-3f782cdd2591-M4: (fmax a (fneg (fabs a))) => a",
        "mesa-3f782cdd2591-self: (fmin a a) => a",
        "mesa-f4b858e746d0: (fmax (fneg (fmin b a)) b) => (fmax b (fneg a))",
        "mesa-7e127c1fca6b: (fmax (fneg (b2f p:1)) (fneg (b2f q:1))) => (fneg (b2f (ior p q)))",
        "mesa-380136e998f8: (bcsel (flt b a) b a) => (fmin a b)",
        "mesa-f4a7dbc58f88: (fabs{nsz} (fmax a{is_not_negative} b)) => (fmax a b)",
        "mesa-ecd6ae12fbd4: (iabs (ishr (iabs a) b)) => (ishr (iabs a) b)",
        "mesa-bff4cbdafaca: (fmin (fmax a 1.0) 0.0) => (fsat a)",
        "mesa-4b458b3e8f5f: (fmin (fneg (fmin a b)) c) => (fmin (fmin (fneg a) (fneg b)) c)",
        "mesa-d14f4faa1378: (fneg a:16) => (ixor a 0x8000)",
        "llvm-214544: (f2f16 (fmul a:32 b)) => (f2f16 (ffma a b 0.0))",
    ] {
        let subject = with_rules(rule);
        assert_found(rule, &subject, subject.checker());
    }
}

/// Spoils an instruction that a pass has rewritten, given what it was before.
type Spoil = fn(&mut Instruction, &Instruction, &Definitions);

struct Spoiled(Box<dyn Pass>, Spoil);

impl Pass for Spoiled {
    fn liberties(&self) -> Liberties {
        self.0.liberties()
    }

    fn sweep(&mut self, function: &mut Function, ledger: &mut Ledger) -> bool {
        let (before, changed) = (function.clone(), self.0.sweep(function, ledger));
        let definitions = Definitions::of(&before);
        for new in function.instructions_mut() {
            if let Some((_, old)) =
                definitions.get(new.result).filter(|(_, old)| old.opcode != new.opcode)
            {
                self.1(new, old, &definitions);
            }
        }
        changed
    }
}

#[test]
fn faults_that_are_a_broken_pass() {
    let faults: [(&str, &str, Spoil); 3] = [
        ("mesa-452975f257f1", "modifiers", |new, old, definitions| {
            let product = definitions.producer(old.operands[0]);
            if old.opcode == "fabs" && product.is_some_and(|product| product.modifiers.is_empty()) {
                new.modifiers.sources.iter_mut().for_each(|source| *source -= Source::ABS);
            }
        }),
        ("llvm-146592", "contraction", |new, _, _| new.licences |= Licences::NNAN | Licences::NINF),
        ("llvm-180168", "contraction", |new, old, _| {
            let is_inline = !new.operands.iter().any(|operand| operand.is_literal());
            if old.opcode == "fsub" && new.operands.len() == 3 && is_inline {
                [0, 2].into_iter().for_each(|index| new.modifiers.sources[index] ^= Source::NEG);
            }
        }),
    ];
    for (fix, pass, spoil) in faults {
        let subject = Subject::named(pass).unwrap();
        let spoiled = Spoiled(subject.passes().remove(0), spoil);
        assert_found(fix, &subject, Checker::new(vec![Box::new(spoiled)], None));
    }
}
