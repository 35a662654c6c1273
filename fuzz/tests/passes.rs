//! The built-in passes raise no alarm, and do once a guard is dropped.

use foldproof_fuzz::{Campaign, Fault, Limits, Scope, Subject, Summary, Symptom};
use foldproof_ir::syntax;
use rayon::prelude::*;

/// Guards that only say whether a rewrite pays off or comes to rest, or that leave undefined
/// results alone.
const HARMLESS: [&str; 4] = ["single-use", "known-bits", "aggressive", "iabs-available"];

fn assert_sound(subject: &Subject, programs: u64) -> Summary {
    let summary = Campaign { seed: 1, programs, max_failures: 1, ..Campaign::new(subject.clone()) }
        .run(&|| {});
    assert!(summary.findings.is_empty(), "{}", summary.findings[0].case);
    summary
}

fn assert_sound_and_covered(pass: &str, programs: u64) {
    let subject = Subject::named(pass).unwrap();
    let summary = assert_sound(&subject, programs);
    for (name, count) in subject.activity(&summary.coverage).concat() {
        assert!(count > 0, "{name} is not reached");
    }
    assert!(summary.coverage.overall().percent() > 90.0);
}

#[test]
fn algebraic_is_sound_and_covered() {
    assert_sound_and_covered("algebraic", 8000);
}

#[test]
fn what_algebraic_concludes_about_values_is_true() {
    let probes = syntax::parse_rules(include_str!("probes.rules")).unwrap();
    let subject = Subject::named("algebraic").unwrap().with_rules(Some(probes.into())).unwrap();
    let [rewrites, _] = subject.activity(&assert_sound(&subject, 8000).coverage);
    rewrites.iter().for_each(|(name, count)| assert!(*count > 0, "{name} never fires"));
}

#[test]
fn precision_is_sound_and_covered() {
    assert_sound_and_covered("precision", 4000);
}

#[test]
fn promote_is_sound_and_covered() {
    assert_sound_and_covered("promote", 2000);
}

#[test]
fn conversions_is_sound_and_covered() {
    assert_sound_and_covered("conversions", 4000);
}

#[test]
fn contraction_is_sound_and_covered() {
    assert_sound_and_covered("contraction", 40_000);
}

#[test]
fn modifiers_is_sound_and_covered() {
    assert_sound_and_covered("modifiers", 4000);
}

#[test]
fn the_pipeline_is_sound_and_covered() {
    assert_sound_and_covered("pipeline", 12_000);
}

#[test]
fn a_dropped_guard_changes_a_value_only_if_it_says_so() {
    let guards = Subject::built_in().flat_map(|subject| {
        subject.passes()[0].guards().iter().map(move |guard| (subject.clone(), guard))
    });
    guards.par_bridge().for_each(|(subject, guard)| {
        let unguarded = subject.clone().without_guard(Some(guard.name)).unwrap();
        let mut generator = subject.generator(Scope::default(), Limits::default());
        let (mut checker, is_harmless) = (unguarded.checker(), HARMLESS.contains(&guard.name));
        let mut programs =
            (0..if is_harmless { 1000 } else { 50_000 }).map(|n| generator.numbered(1, n));
        let changes_something = |fault: &Fault| !matches!(fault.symptom, Symptom::NoFixpoint);
        let failure = programs.find_map(|program| {
            Some((checker.check(&program).filter(changes_something)?, program))
        });
        assert_eq!(failure.is_none(), is_harmless, "{}", guard.name);

        if let Some((fault, program)) = failure {
            assert!(
                guard.changes_values
                    || matches!(fault.symptom, Symptom::Malformed(_) | Symptom::NotPermitted(_)),
                "{}",
                guard.name
            );
            let text = unguarded.minimize(&program, &fault).to_string();
            let saved = syntax::parse_cases(&text).unwrap().remove(0);
            assert!(Subject::of(&saved).unwrap().checker().check(&saved).is_some(), "{text}");
            assert!(subject.checker().check(&saved).is_none(), "{text}");
        }
    });
}
