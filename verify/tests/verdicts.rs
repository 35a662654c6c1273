//! Rules with known verdicts, and rules made wrong on purpose.

use foldproof_ir::bits::Sizes;
use foldproof_ir::mode::ControlScope;
use foldproof_ir::{Control, Controls, Format, Licences, Rule, syntax};
use foldproof_verify::{Counterexample, Doubt, Engine, Options, Prover, Verdict};
use std::time::Duration;

fn options() -> Options {
    Options { timeout: Duration::from_secs(600), ..Options::default() }
}

fn rule(text: &str) -> Rule {
    syntax::parse_rules(text).unwrap().pop().unwrap()
}

fn verdict(text: &str) -> Verdict {
    Prover::new(options()).prove(&rule(text))
}

fn counterexample(text: &str) -> Counterexample {
    match verdict(text) {
        Verdict::Refuted(found) => *found,
        other => panic!("{text}: {other:?}"),
    }
}

fn inputs(found: &Counterexample) -> Vec<u64> {
    found.inputs.iter().map(|line| line.components[0].value.unwrap()).collect()
}

/// Each line is a verdict and a rule.
fn assert_verdicts(options: Options, table: &str) {
    let prover = Prover::new(options);
    for line in table.lines().map(str::trim).filter(|line| !line.is_empty()) {
        let (expected, text) = line.split_once(' ').unwrap();
        let verdict = prover.prove(&rule(text));
        assert_eq!(verdict.name(), expected, "{text}: {verdict:?}");
    }
}

#[test]
fn both_engines_give_the_known_verdicts() {
    let table = "
        proved (fmax a (fneg a)) => (fabs a)
        refuted (fmin a (fabs a)) => a
        proved (fmin a (fabs a)) => a if keep-denormals
        refuted (fadd a:16 0.0) => a if keep-denormals
        proved (fadd{nsz} a:16 0.0) => a if keep-denormals
        refuted (fadd a:16 =0.0) => a if keep-denormals
        refuted (f2f16 a:32) => (f2f16_rtz a)
        proved (f2f16 a:32) => (f2f16_rtz a) if rtz:16
        refuted (idiv (ineg a:8) (ineg b)) => (idiv a b)
        proved (u2u16 (ishl a:32 b)) => (ishl (u2u16 a) b) if (ult b 16)
        refuted (u2u16 (ishl a:32 b)) => (ishl (u2u16 a) b) if (ult b 17)
        refuted (ieq (ixor (ishl a:32 7) a) 0x9e3779b9) => false
        proved (iand{only_lower_8_bits_used} a:32 0xff) => a
        refuted (iand{only_lower_16_bits_used} a:32 0xff) => a
        proved (ilt (iadd{no_signed_wrap} a:16 1) a) => false
        proved (fneg{is_only_used_as_float} (fneg a)) => a
        vacuous (iadd a #b{is_odd,is_unsigned_multiple_of_2}) => 7
        vacuous (fadd{nnan} a nan) => 7.0
        vacuous (fmul a:32 =0.1) => a
    ";
    assert_verdicts(options(), table);
    assert_verdicts(Options { engine: Engine::Z3, ..options() }, table);
}

#[test]
fn the_bits_of_a_computed_nan_are_unknown() {
    assert_verdicts(
        options(),
        "
        refuted (ior a:32 0x7fc00001) => 0x7fc00000
        refuted (ushr (fmul a:32 a) 31) => 0
        refuted (ieq (fabs a:32) 0xffc12345) => false
        refuted (ieq (fmul a:16 b) (fmul b a)) => true
        proved (ieq (fmul a:16 b) (fmul a b)) => true
        proved (iadd (fmul a:32 b) 0) => (fmul b a)
        proved (ixor a:32 0x80000000) => (fneg a) if keep-denormals
        refuted (bcsel (fneu a:32 a) a a) => (bcsel (fneu a a) nan a)
        ",
    );
    assert!(counterexample("(ushr (fmul a:32 a) 31) => 0").reads_nan_bits);
}

#[test]
fn the_source_picks_zero_signs_and_the_target_must_bear_any() {
    assert_verdicts(
        options(),
        "
        proved (fneg (fadd{nsz} a:32 b)) => (fadd (fneg a) (fneg b))
        refuted (fadd a:32 b) => (fadd{nsz} a b)
        proved (fadd{nsz} a:32 b) => (fadd{nsz} b a)
        proved (frcp{nsz} (fabs a:32{is_not_negative})) => (frcp a)
        refuted (frcp (fabs a:32{is_not_negative})) => (frcp a)
        refuted (frcp a:32) => (frcp{nsz} a)
        refuted (f2f16 (fabs{ninf} a:32)) => (fabs{ninf} (f2f16 a))
        refuted (bcsel c (f2i32 a:32) 0) => (imul (b2i32 c) (f2i32 a))
        ",
    );
    assert_verdicts(
        Options { unpreserved: Licences::UNPRESERVED, ..options() },
        "proved (fmul a 0.0) => 0.0",
    );
    assert_verdicts(
        Options { unpreserved: Licences::NSZ, ..options() },
        "refuted (fmul a 0.0) => 0.0",
    );
}

#[test]
fn inexact_rules_are_judged_over_the_reals() {
    assert_verdicts(
        options(),
        "
        proved-real (~fadd (fmul a b) (fmul a c)) => (fmul a (fadd b c))
        refuted (~fadd (fmul a b) (fmul a c)) => (fmul a (fsub b c))
        proved-real (~frcp (frcp a)) => a
        unknown (~fmul a:16 1.0) => (frcp (frcp a))
        refuted (~fmul a 1.0) => (fdiv (fmul a a) a)
        unknown (~fdiv a:16 0.0) => 42.0
        unknown (~fpow 0.0:16 2.0) => 5.0
        proved-real (~fmul (fsqrt a) (fsqrt a)) => (fabs a)
        proved-real (~f2i32 (i2f a:32)) => a
        refuted (~i2f32 (f2i32 a:32)) => a
        proved-real (~fround_even (fadd (ffloor a) 0.25)) => (ffloor a)
        refuted (~fround_even (fadd (ffloor a) 0.5)) => (ffloor a)
        proved (~fadd #a{is_nan} b) => nan
        unknown (~fadd #a{is_nan} b) => b
        proved-real (f2f32 (f2fmp a)) => a
        proved-real (i2i32 (i2imp a)) => a
        proved-real (u2u32 (i2imp a)) => a
        refuted (u2u32 (f2fmp a)) => a
        refuted (f2f32 (i2imp a)) => a
        refuted (u2u32 (f2imp a)) => (f2i32 a)
        refuted (f2f32 (f2fmp a)) => (fabs a)
        refuted (f2f32 (f2f16 a:32)) => a
        ",
    );
}

#[test]
fn no_verdict_rests_on_the_value_of_a_transcendental() {
    assert_verdicts(
        options(),
        "
        proved (bcsel c (fsin a) (fsin b)) => (fsin (bcsel c a b))
        unknown (fcos (fneg a:16)) => (fcos a)
        unknown (fexp2 (fadd a:16 0.5)) => (fexp2 (fadd a 0.25)) if (flt 1.0 a)
        refuted (fexp2 a:16) => (flog2 (fadd a 1.0))
        proved (fexp2 (fmulz a 0.0)) => 1.0
        refuted (fmin (fsat (fsin a)) 2.0) => 2.0
        ",
    );
    assert!(matches!(
        verdict("(fsin a:16) => a"),
        Verdict::Unknown { doubt: Doubt::Transcendental, .. }
    ));
}

#[test]
fn the_axioms_prove_what_is_true_of_the_transcendentals_and_nothing_else() {
    let true_ones = [
        "(~fexp2 (flog2 a)) => a",
        "(~flog2 (fexp2 a)) => a",
        "(~fmul (fexp2 a) (fexp2 b)) => (fexp2 (fadd a b))",
        "(~fadd (flog2 a) (flog2 b)) => (flog2 (fmul a b))",
        "(~frsq (fexp2 a)) => (fexp2 (fmul a -0.5))",
        "(~flog2 (fsqrt a)) => (fmul 0.5 (flog2 a))",
        "(~fpow a 3.0) => (fmul a (fmul a a))",
        "(~fpow 2.0 a) => (fexp2 a)",
        "(~flt (fexp2 a) (fexp2 b)) => (flt a b)",
        "(~fsin (fneg a)) => (fneg (fsin a))",
        "(~ffma (fsin a) (fsin a) (fmul (fcos a) (fcos a))) => 1.0",
    ];
    let prover = Prover::new(Options { sizes: Sizes::only(32), ..options() });
    for text in true_ones {
        assert_eq!(prover.prove(&rule(text)).name(), "proved-real", "{text}");
        // Axioms that contradicted one another would prove these too.
        let (source, target) = text.split_once(" => ").unwrap();
        let wrong = if text.contains("flt") {
            format!("(inot {target})")
        } else {
            format!("(fadd {target} 1.0)")
        };
        assert!(!prover.prove(&rule(&format!("{source} => {wrong}"))).holds(), "{text}");
    }
    for text in [
        "(~fpow a 2.0) => (fexp2 (fmul (flog2 a) 2.0))",
        "(~flog2 (fmul a b)) => (fadd (flog2 a) (flog2 b))",
        "(~fcos (fneg a)) => (fneg (fcos a))",
        "(~fsin a) => (fsin_amd a)",
        "(~fpow a 3.0) => (fmul a a)",
    ] {
        assert_ne!(prover.prove(&rule(text)).name(), "proved-real", "{text}");
    }
}

#[test]
fn a_diagnosis_gives_the_least_remedies_and_the_cause() {
    let prover = Prover::new(options());
    for line in [
        "nsz | special-values | (fneg (fadd a:16 b)) => (fadd (fneg a) (fneg b))",
        "nnan | special-values | (fsub a a) => 0.0",
        "nsz nnan | special-values | (fmul a 0.0) => 0.0",
        "nsz keep-denormals | special-values | (fadd a 0.0) => a",
        "keep-denormals | flushing | (fmul a 1.0) => a",
        "rtne | toward-zero | (f2f16 a:32) => (f2f16_rtne a)",
        "inexact | rounding | (frcp (frcp a)) => a",
        " | rounding | (fsqrt a) => (frcp (frsq a))",
        "inexact | special-values | (bcsel (flt a b) a b) => (fmin a b)",
        " | values | (fadd a b) => (fsub a b)",
        " | values | (bcsel c (fneg a) b) => (bcsel c b (fneg a))",
        " | values | (bcsel (flt a 0.0) (fneg a) a) => (fneg (fabs a))",
        " | values | (fmul a inf) => inf",
        " | values | (fadd a 1.0) => a if rtz",
        " | unclear | (fadd (fexp2 a) b) => (fadd a b)",
        " | special-values | (fadd (b2f32 (ine (ior x 2) 0)) (fsub a:32 a)) => 1.0",
        " | values | (idiv (ineg a) (ineg b)) => (idiv a b)",
        " | one-bit | (ilt 0 (b2i32 (ilt 0 (ior (iand a 1) 1)))) => true",
    ]
    .map(|line| line.split(" | ").collect::<Vec<_>>())
    {
        let found = prover.diagnose(&rule(line[2]));
        let remedies: Vec<_> =
            found.holds_if.iter().flatten().map(|remedy| remedy.name()).collect();
        assert_eq!([remedies.join(" ").as_str(), found.cause.name()], line[..2], "{}", line[2]);
        assert!(found.is_complete);
        let shown = found.counterexample.iter().flat_map(|found| &found.source);
        shown.for_each(|step| assert!(line[2].contains(&step.label), "{}", step.label));
    }
    let flushing =
        Options { controls: ControlScope { flush: Some(true), toward_zero: None }, ..options() };
    let remedies = Prover::new(flushing).diagnose(&rule("(fmul a 1.0) => a")).holds_if.unwrap();
    assert_eq!(remedies[0].name(), "inexact");
}

#[test]
fn a_guard_is_read_as_a_pass_would_read_it() {
    assert_verdicts(
        options(),
        "
        refuted (~fabs #a) => a if (inot (flt (fsqrt a) 0.0))
        proved (iand a:32 0x7fffffff) => 0 if (feq a 0.0) keep-denormals
        ",
    );
}

#[test]
fn exponents_are_related_to_one() {
    assert_verdicts(
        options(),
        "
        proved-real (~fexp2 (fadd a 1.0)) => (fmul 2.0 (fexp2 a))
        proved-real (~flog2 (fmul a 2.0)) => (fadd (flog2 a) 1.0)
        proved-real (~fexp2 2.0) => 4.0
        unknown (~fexp2 (fadd a 1.0)) => (fmul 3.0 (fexp2 a))
        ",
    );
}

#[test]
fn a_timeout_is_unknown() {
    let hurried = Options { timeout: Duration::from_millis(1), ..options() };
    let verdict = Prover::new(hurried)
        .prove(&rule("(iadd (imul (udiv a:64 b) b) (umod a b)) => a if (ine b 0)"));
    assert!(
        matches!(verdict, Verdict::Unknown { doubt: Doubt::OutOfTime, inputs_tried: 1.., .. }),
        "{verdict:?}"
    );
}

#[test]
fn counterexamples_have_the_mildest_mode_and_simplest_values() {
    let found = counterexample("(fmin a (fabs a)) => a");
    let mut flush = Controls::default();
    flush.set(Control::Flush, Format::F32, true);
    assert_eq!((inputs(&found), found.controls), (vec![1], flush));
    assert_eq!(found.results().map(|result| result[0].value), [Some(0), Some(1)]);

    let found = counterexample("(isub a b) => (isub b a)");
    assert_eq!((inputs(&found).iter().sum::<u64>(), found.controls), (1, Controls::default()));
    assert_eq!(counterexample("(fdot3 a b) => (fsum3 (fmul a b))").inner_rounding.len(), 2);
}

#[test]
fn the_scope_narrows_only_what_is_free() {
    let controls = ControlScope { flush: Some(false), toward_zero: Some(false) };
    assert_verdicts(
        Options { sizes: Sizes::only(32), controls, ..options() },
        "
        proved (fmin a (fabs a)) => a
        proved (ushr a 24) => (extract_u8 a 3)
        refuted (ushr a:64 24) => (extract_u8 a 3)
        ",
    );
}

#[test]
fn an_unread_condition_backs_no_refutation() {
    let with_unread = |text| Rule { unread_conditions: vec!["is_special".into()], ..rule(text) };
    let prover = Prover::new(options());
    assert_eq!(prover.prove(&with_unread("(iadd a 1) => a")).name(), "unsupported");
    assert_eq!(prover.prove(&with_unread("(iadd a 0) => a")).name(), "proved");
}
