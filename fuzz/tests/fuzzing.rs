//! The oracles, on wrong rules and broken passes.

mod common;

use common::{case, with_rules};
use foldproof_fuzz::{Campaign, Checker, Subject, Summary, Symptom};
use foldproof_ir::Function;
use foldproof_ir::program::{Exit, Operand};
use foldproof_opt::{Ledger, Pass};

fn campaign(rules: &str, programs: u64, jobs: usize) -> Summary {
    Campaign { seed: 1, programs, jobs, ..Campaign::new(with_rules(rules)) }.run(&|| {})
}

#[test]
fn a_wrong_rule_is_found_reduced_and_replayable() {
    for rule in [
        "(fmin a (fabs a)) => a",
        "(fadd a 0.0) => a if keep-denormals",
        "(f2f16 a:32) => (f2f16_rtne a)",
        "(fneg (fadd a b)) => (fadd (fneg a) (fneg b))",
        "(idiv (ineg a:64) (ineg b)) => (idiv a b)",
        "(idiv a #b{is_pos_power_of_two}) => (ishr a (find_lsb b))",
        "(fsat (fadd 1.0 a{is_not_negative})) => 1.0",
        "(ishl (ishl a:32 #b) #c) => (ishl a (iadd b c)) if (ult b 32) (ult c 32)",
        "(fmul a b) => (fmul{nsz} b a)",
        "(fsub a b) => (fadd{ninf} a (fneg b))",
        "(fdot3 a b) => (fdot3 a.zyx b.zyx)",
        "(fadd{nsz} (fmul{nsz} a b) c) => (ffma a b c)",
        "(fadd a b) => (fadd{contract} b a)",
        "(~fadd (fmul a b) (fmul a c)) => (fmul b (fadd a c))",
        "(~fsub a (fadd a b)) => b",
        "(~bcsel (flt a b) a b) => (fmax a b)",
        "(~ffloor (fadd a 0.5)) => (fround_even a)",
    ] {
        let subject = with_rules(&format!("(iadd a 0) => a\n{rule}"));
        let campaign = Campaign {
            programs: 2000,
            max_failures: 50,
            states_rules: false,
            ..Campaign::new(subject)
        };
        // Some of these rules also fire on their own results, which is another fault.
        let mut findings = campaign.run(&|| {}).findings.into_iter();
        let finding =
            findings.find(|finding| !matches!(finding.fault.symptom, Symptom::NoFixpoint));
        let saved = case(&finding.unwrap_or_else(|| panic!("{rule}")).case.to_string());
        assert!(
            saved.function.size() <= 4 && saved.inputs.len() == 1 && saved.rules.len() == 1,
            "{saved}"
        );
        assert!(Subject::of(&saved).unwrap().checker().check(&saved).is_some(), "{saved}");
    }
}

#[test]
fn right_rules_that_rest_on_licences_or_nan_raise_no_alarm() {
    let rules = "
        (fneg (fadd{nsz} a b)) => (fadd (fneg a) (fneg b))
        (frcp{nsz} (fabs a{is_not_negative})) => (frcp a)
        (fsub{nsz} a b) => (fneg{nsz} (fadd b (fneg a)))
        (ixor a:32 0x80000000) => (fneg a) if keep-denormals
        (fabs a:16) => (iand a 0x7fff) if keep-denormals
        (fneg{nsz} (fsub a b)) => (fsub{nsz} b a)
        (~fmul a (frcp a)) => 1.0
        (~bcsel c (fadd a b) a) => (ffma b (b2f c) a)
        (bcsel c a 0) => (imul a (b2i c))";
    let summary = campaign(rules, 5000, 2);
    assert!(summary.findings.is_empty(), "{}", summary.findings[0].case);
    assert!(summary.coverage.ledgers[0].fired(0) > 1000);
}

#[test]
fn a_nan_whose_bits_are_lost_and_later_fixed_raises_no_alarm() {
    let chain = case(
        "function f(%a:32) { %b:32 = ixor %a, 0x80000000  return %b }
         input 0x7fc12345
         pass algebraic
         rule (ixor a:32 0x80000000) => (fneg a) if keep-denormals
         rule (fneg a:32) => (bcsel (fneu a a) nan (fmul a -1.0))",
    );
    assert!(Subject::of(&chain).unwrap().checker().check(&chain).is_none());
}

#[test]
fn a_pipeline_blames_the_first_pass_that_goes_wrong() {
    for (guard, pass) in
        [("no-flush", "algebraic"), ("chain-narrows", "conversions"), ("no-clamp", "modifiers")]
    {
        let subject = Subject::pipeline().without_guard(Some(guard)).unwrap();
        let findings = Campaign { programs: 500, ..Campaign::new(subject) }.run(&|| {}).findings;
        assert!(!findings.is_empty(), "{guard}");
        for finding in findings {
            let saved = case(&finding.case.to_string());
            assert_eq!(saved.pass.as_deref(), Some(pass));
            assert!(Subject::of(&saved).unwrap().checker().check(&saved).is_some(), "{saved}");
        }
    }
}

#[test]
fn findings_do_not_depend_on_the_number_of_threads() {
    let rules = "(imul a 2) => (ishl a 2)\n(fmul a 1.0) => a\n(ult a 1) => false";
    let [one, three] = [1, 3].map(|jobs| {
        campaign(rules, 300, jobs).findings.iter().map(|f| f.case.to_string()).collect::<Vec<_>>()
    });
    assert!(one.len() >= 3);
    assert_eq!(one, three);
}

/// A pass that makes one change.
struct Broken(Option<fn(&mut Function)>);

impl Pass for Broken {
    fn sweep(&mut self, function: &mut Function, _: &mut Ledger) -> bool {
        self.0.take().map(|change| change(function)).is_some()
    }
}

#[test]
fn a_pass_that_breaks_the_program_is_caught() {
    let looping = case(
        "function f(%a:8) { a: jump b  b: %n:8 = ineg %a  branch false, b, c  c: return %n } input 1",
    );
    let symptom = |change| {
        Checker::new(vec![Box::new(Broken(Some(change)))], None)
            .check(&looping)
            .map(|fault| fault.symptom)
    };
    assert!(symptom(|_| {}).is_none());
    assert!(matches!(symptom(|f| f.blocks[1].instructions.clear()), Some(Symptom::Malformed(_))));
    assert!(matches!(
        symptom(|f| f.blocks[2].exit = Exit::Return(Vec::new())),
        Some(Symptom::Malformed(_))
    ));
    assert!(matches!(
        symptom(|f| f.blocks[1].exit.targets_mut().reverse()),
        Some(Symptom::Diverges)
    ));
    assert!(matches!(
        symptom(|f| f.blocks[2].exit = Exit::Return(vec![Operand::Value(f.parameters[0])])),
        Some(Symptom::Differs(0))
    ));
}

#[test]
fn an_inexact_rule_excuses_no_other_rewrite() {
    let wrong = case(
        "function f(%a:32, %b:32) { %c:32 = fadd{nsz,nnan,ninf,contract,reassoc} %a, %b  %r:32 = ixor %c, 5  return %r }
         input 0.1, 2.0",
    );
    assert!(with_rules("(ixor a 5) => 77\n(~fdiv a a) => 1.0").checker().check(&wrong).is_some());
}
