//! A target is cut short where it far outruns its source, which must change no verdict.

mod common;

use common::{case, with_rules};
use foldproof_fuzz::{Exhibit, Fault, Symptom};

/// Counts to `end` in steps of 100, and returns `result`.
fn check(rule: &str, end: u32, result: &str) -> Option<Fault> {
    let counter = case(&format!(
        "function f(%x:32) {{
         entry:
           jump loop
         loop:
           %i:32 = phi entry 0, loop %next
           %next:32 = iadd %i, 100
           %again:1 = ult %next, {end}
           branch %again, loop, exit
         exit:
           %flipped:32 = ixor %x, 5
           return {result}
         }}
         input 7"
    ));
    with_rules(rule).checker().check(&counter)
}

#[test]
fn an_endless_loop_is_watched_only_briefly() {
    let fault = check("(iadd a 100) => a", 300, "%x").unwrap();
    let (Symptom::Diverges, Exhibit::Runs(runs)) = (&fault.symptom, &fault.evidence) else {
        panic!("{fault:?}")
    };
    assert!(runs[1].steps.len() < 1000, "{}", runs[1].steps.len());
}

#[test]
fn a_target_that_is_only_slow_is_judged_by_its_results() {
    let slower = "(iadd a 100) => (iadd a 1)";
    for end in [300, 9000] {
        assert!(check(slower, end, "%x").is_none());
        assert!(matches!(check(slower, end, "%i").unwrap().symptom, Symptom::Differs(0)));
    }
    assert!(matches!(check(slower, 11_000, "%x").unwrap().symptom, Symptom::Diverges));
}

#[test]
fn a_long_source_is_followed_to_its_end() {
    for end in [10_000, 20_000, 500_000] {
        let fault = check("(ixor a 5) => a", end, "%flipped").unwrap();
        assert!(matches!(fault.symptom, Symptom::Differs(0)));
        assert!(check("(ixor a 5) => (inot (ixor a -6))", end, "%flipped").is_none());
    }
}
