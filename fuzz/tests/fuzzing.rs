//! The generator, the oracles, the reducer and campaigns.

use foldproof_fuzz::{
    Campaign, Checker, Generator, Limits, Sample, Scope, Subject, Summary, Symptom, assert_sound,
    reduce,
};
use foldproof_ir::case::Case;
use foldproof_ir::program::{Exit, Operand};
use foldproof_ir::{Function, syntax};
use foldproof_opt::{Ledger, Pass};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

fn campaign(rules: Option<&str>, programs: u64, jobs: usize) -> Summary {
    let subject =
        Subject::new("algebraic", rules.map(|text| syntax::parse_rules(text).unwrap().into()))
            .unwrap();
    Campaign { subject, scope: Scope::default(), seed: 1, programs, time: None, jobs }.run(&|| {})
}

fn case(text: &str) -> Case {
    syntax::parse_cases(text).unwrap().remove(0)
}

#[test]
fn any_bytes_make_a_well_formed_program_that_reads_back_and_passes() {
    let mut random = SmallRng::seed_from_u64(0);
    let constant = (0..=255).map(|byte| vec![byte; 600]);
    let noise = (0..1500).map(|length| (0..length).map(|_| random.next_u32() as u8).collect());
    for bytes in constant.chain(noise) {
        let sample = Sample::from_bytes(&bytes);
        let (function, text) = (&sample.0.function, sample.0.to_string());
        assert!(function.problems().is_empty(), "{:?}\n{text}", function.problems());
        let uses = function.use_counts();
        assert!(
            function.instructions().all(|instruction| uses[instruction.result.index()] > 0),
            "{text}"
        );
        assert_eq!(case(&text).to_string(), text);
        assert_sound("algebraic", sample);
    }
}

#[test]
fn the_built_in_rules_all_fire_and_raise_no_alarm() {
    let summary = campaign(None, 20_000, 2);
    assert!(summary.findings.is_empty(), "{}", summary.findings[0].case);
    for (index, rule) in foldproof_corpus::rules().iter().enumerate() {
        assert!(summary.coverage.ledger.fired(index) > 0, "{rule:#}");
    }
    for guard in Subject::new("algebraic", None).unwrap().instantiate().guards() {
        assert!(summary.coverage.ledger.refused(guard) > 0, "{}", guard.name);
    }
    assert!(summary.coverage.compared * 4 > summary.coverage.outputs * 3);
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
    ] {
        let summary = campaign(Some(&format!("(iadd a 0) => a\n{rule}")), 200, 1);
        let saved =
            case(&summary.findings.first().unwrap_or_else(|| panic!("{rule}")).case.to_string());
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
        (bcsel c a 0) => (imul a (b2i c))";
    let summary = campaign(Some(rules), 5000, 2);
    assert!(summary.findings.is_empty(), "{}", summary.findings[0].case);
    assert!(summary.coverage.ledger.fired(0) > 1000);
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
fn a_dropped_guard_is_caught_if_and_only_if_it_can_change_a_value() {
    let subject = Subject::new("algebraic", None).unwrap();
    let mut generator = Generator::new(subject.rules(), Scope::default(), Limits::default());
    for guard in subject.instantiate().guards() {
        let unguarded = subject.clone().without_guard(Some(guard.name)).unwrap();
        let mut checker = unguarded.checker();
        let mut programs = (0..if guard.changes_values { 50_000 } else { 2000 })
            .map(|number| generator.numbered(0, number));
        let failure = programs.find_map(|program| Some((checker.check(&program)?, program)));
        assert_eq!(failure.is_some(), guard.changes_values, "{}", guard.name);

        if let Some((fault, program)) = failure {
            let saved = case(&unguarded.minimize(&program, &fault, &mut checker).to_string());
            assert!(Subject::of(&saved).unwrap().checker().check(&saved).is_some(), "{saved}");
            assert!(subject.checker().check(&saved).is_none(), "{saved}");
        }
    }
}

#[test]
fn findings_do_not_depend_on_the_number_of_threads() {
    let rules = "(imul a 2) => (ishl a 2)\n(fmul a 1.0) => a\n(ult a 1) => false";
    let [one, three] = [1, 3].map(|jobs| {
        campaign(Some(rules), 300, jobs)
            .findings
            .iter()
            .map(|f| f.case.to_string())
            .collect::<Vec<_>>()
    });
    assert!(one.len() >= 3);
    assert_eq!(one, three);
}

/// A pass that makes one change.
struct Broken(Option<fn(&mut Function)>);

impl Pass for Broken {
    fn rewrites(&self) -> Vec<String> {
        Vec::new()
    }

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
        Checker::new(Box::new(Broken(Some(change)))).check(&looping).map(|fault| fault.symptom)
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
fn the_reducer_takes_any_predicate_and_offers_only_well_formed_cases() {
    let limits = Limits { instructions: 100, ..Limits::default() };
    let mut generator = Generator::new(foldproof_corpus::rules(), Scope::default(), limits);
    let has_product = |case: &Case| {
        case.function.instructions().any(|instruction| instruction.opcode.name == "fmul")
    };
    let cases: Vec<_> =
        (0..20).map(|number| generator.numbered(0, number)).filter(has_product).collect();
    assert!(cases.len() > 10);
    for case in cases {
        let reduced = reduce(&case, &mut |candidate| {
            assert!(candidate.function.problems().is_empty(), "{candidate}");
            has_product(candidate)
        });
        assert_eq!((reduced.function.size(), reduced.function.blocks.len()), (1, 1), "{reduced}");
    }
}
