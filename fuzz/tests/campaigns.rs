//! What campaigns file, and how they end.

mod common;

use common::{case, with_rules};
use foldproof_fuzz::{Campaign, Finding, Observer, Subject, Summary, Symptom};
use foldproof_ir::{Function, Rule};
use foldproof_opt::{Ledger, Pass, shapes};
use itertools::Itertools;
use std::sync::Arc;
use std::time::Duration;

const WRONG_RULES: &str = "
    double: (imul a 2) => (ishl a 2)
    right: (isub a b) => (iadd a (ineg b))
    below: (ult a 1) => false
    negate: (ineg (inot a)) => a";

fn campaign(subject: Subject, programs: u64) -> Campaign {
    Campaign { programs, jobs: 2, states_rules: false, ..Campaign::new(subject) }
}

fn filed<'f>(findings: impl IntoIterator<Item = &'f Finding>) -> Vec<(u64, &'f str, String)> {
    let describe = |it: &'f Finding| (it.found_after, it.identity.as_str(), it.case.to_string());
    findings.into_iter().map(describe).sorted().collect()
}

fn has_product(function: &Function) -> bool {
    function.instructions().any(|instruction| instruction.opcode == "imul")
}

#[test]
fn each_wrong_rule_is_filed_once_and_no_right_one_is_blamed() {
    let summary = campaign(with_rules(WRONG_RULES), 1500).run(&|| {});
    assert!(summary.programs == 1500 && summary.failures > 1000 && !summary.was_stopped);
    let identities = summary.findings.iter().map(|it| it.identity.clone()).sorted().collect_vec();
    let expected =
        ["below", "double", "negate"].map(|rule| format!("algebraic: wrong-result by {rule}"));
    assert_eq!(identities, expected);
}

#[test]
fn wrong_rules_with_one_name_are_separate_findings() {
    let rules = "max: (imax a b) => a\nmax: (umax a b) => a";
    let Summary { findings, .. } = campaign(with_rules(rules), 40).run(&|| {});
    let identities = findings.iter().map(|it| it.identity.clone()).sorted().collect_vec();
    let expected = rules.lines().map(|rule| format!("algebraic: wrong-result by {rule}"));
    assert_eq!(identities, expected.collect_vec());
    assert!(findings.iter().all(|it| it.case.rules.len() == 1));
}

#[test]
fn a_job_with_nothing_to_do_takes_nothing_from_the_counts() {
    let subject = with_rules("");
    let activity = |programs, jobs| {
        let summary = Campaign { jobs, ..campaign(subject.clone(), programs) }.run(&|| {});
        subject.activity(&summary.coverage)
    };
    let alone = activity(1, 1);
    assert_eq!(activity(1, 8), alone);
    assert_eq!(activity(0, 1).map(|counts| counts.len()), alone.map(|counts| counts.len()));
}

#[test]
fn merged_shards_equal_the_whole() {
    let whole = campaign(with_rules(WRONG_RULES), 100);
    let part = |shard: &str| Campaign { shard: shard.parse().unwrap(), jobs: 1, ..whole.clone() };
    let parts = ["1/3", "2/3", "3/3"].map(|shard| part(shard).run(&|| {}));
    let whole = whole.run(&|| {});

    assert_eq!(parts.each_ref().map(|part| part.programs), [34, 33, 33]);
    assert_eq!(parts.iter().map(|part| part.failures).sum::<usize>(), whole.failures);
    let all = filed(parts.iter().flat_map(|part| &part.findings));
    assert!(all.len() > whole.findings.len());
    let firsts = all.into_iter().unique_by(|(_, identity, _)| *identity).collect_vec();
    assert_eq!(firsts, filed(&whole.findings));
}

#[test]
fn a_limit_on_failures_stops_at_the_same_program_on_any_number_of_threads() {
    let limited = Campaign { max_failures: 7, ..campaign(with_rules(WRONG_RULES), 1000) };
    let [one, four] = [1, 4].map(|jobs| Campaign { jobs, ..limited.clone() }.run(&|| {}));
    assert!(one.was_stopped && one.failures == 7 && four.failures == 7);
    assert_eq!((one.programs, filed(&one.findings)), (four.programs, filed(&four.findings)));
}

/// Interrupts once something has been filed.
#[derive(Default)]
struct Impatient(Vec<Finding>);

impl Observer for Impatient {
    fn file(&mut self, finding: &Finding) {
        self.0.push(finding.clone());
    }

    fn interrupts(&mut self) -> bool {
        !self.0.is_empty()
    }
}

#[test]
fn findings_are_filed_while_an_endless_campaign_runs_and_kept_when_it_is_interrupted() {
    let mut observer = Impatient::default();
    let summary = campaign(with_rules(WRONG_RULES), u64::MAX).run_with(&mut observer);
    assert!(summary.was_interrupted);
    assert_eq!(filed(&summary.findings), filed(&observer.0));
}

#[test]
fn rules_that_undo_one_another_are_one_finding() {
    let rules =
        "a: (isub a b) => (iadd a (ineg b))\nb: (iadd a (ineg b)) => (isub a b)\nc: (ior a 0) => a";
    let Summary { findings, .. } = campaign(with_rules(rules), 30).run(&|| {});
    assert_eq!(
        findings.iter().map(|it| &it.identity).collect_vec(),
        ["algebraic: no-fixpoint by a"]
    );
    let saved = case(&findings[0].case.to_string());
    assert!(saved.function.size() <= 2 && saved.rules.len() == 2, "{saved}");
    let replayed = Subject::of(&saved).unwrap().checker().check(&saved).unwrap();
    assert!(matches!(replayed.symptom, Symptom::NoFixpoint));
}

#[test]
fn a_long_chain_of_rewrites_comes_to_rest() {
    let steps = (1..100).map(|n| format!("%{n}:32 = iadd %{}, 3", n - 1)).join("\n");
    let chain = case(&format!("function f() {{ %0:32 = iadd 1, 2\n{steps} return %99 }} input"));
    assert!(with_rules("").checker().check(&chain).is_none());
}

/// Panics in the middle of its work, which leaves it broken.
#[derive(Default)]
struct Fragile {
    is_busy: bool,
}

impl Pass for Fragile {
    fn sweep(&mut self, function: &mut Function, _: &mut Ledger) -> bool {
        assert!(!std::mem::replace(&mut self.is_busy, true), "used after a panic");
        assert!(!has_product(function), "a product among {} instructions", function.size());
        self.is_busy = false;
        false
    }
}

#[test]
fn a_panic_is_a_finding_and_the_pass_is_made_anew() {
    let summary = campaign(Subject::own::<Fragile>("fragile"), 200).run(&|| {});
    assert!(summary.programs == 200 && (2..200).contains(&summary.failures));
    let [finding] = summary.findings.as_slice() else { panic!("{:?}", filed(&summary.findings)) };
    let Symptom::Panics(panic) = &finding.fault.symptom else { panic!("{}", finding.identity) };
    assert_eq!(panic.message, "a product among 1 instructions");
    assert!(panic.location.starts_with(file!()), "{}", panic.location);
}

/// Never returns from a product; or, unless `ALWAYS`, from a lone one, and panics on the others.
#[derive(Default)]
struct Stuck<const ALWAYS: bool>;

impl<const ALWAYS: bool> Pass for Stuck<ALWAYS> {
    fn shapes(&self) -> Arc<[Rule]> {
        shapes("(imul a b) (iadd a b) (isub a b) (ixor a b)")
    }

    fn sweep(&mut self, function: &mut Function, _: &mut Ledger) -> bool {
        if !has_product(function) {
            return false;
        }
        assert!(ALWAYS || function.size() == 1);
        loop {
            std::thread::park();
        }
    }
}

const PATIENCE: Duration = Duration::from_millis(500);

#[test]
fn a_sweep_that_never_returns_is_a_finding_that_replays() {
    let subject = Subject::own::<Stuck<true>>("stuck");
    let summary = Campaign { patience: PATIENCE, ..campaign(subject.clone(), 1000) }.run(&|| {});
    assert!(summary.was_stopped && summary.failures == 3);
    let [finding] = summary.findings.as_slice() else { panic!("{:?}", filed(&summary.findings)) };
    let saved = case(&finding.case.to_string());
    assert!(has_product(&saved.function), "{saved}");
    assert!(matches!(subject.replay(&saved, PATIENCE).unwrap().symptom, Symptom::Hangs));
}

#[test]
fn a_hang_during_reduction_does_not_lose_the_finding() {
    let stuck = campaign(Subject::own::<Stuck<false>>("stuck"), 1000);
    let summary = Campaign { patience: PATIENCE, max_failures: 1, ..stuck }.run(&|| {});
    let finding = &summary.findings[0];
    assert!(
        matches!(finding.fault.symptom, Symptom::Panics(_)) && has_product(&finding.case.function)
    );
}
