//! Whichever of z3's answers are lost, a verdict is the true one or `unknown`.

use crate::BINARY;
use foldproof_ir::syntax;
use foldproof_verify::{
    Bounds, Cause, Isolation, Narrowing, Options, Prover, Validator, lost_answers,
};
use std::process::Command;
use std::time::Duration;

const TIMEOUT: Duration = Duration::from_secs(600);

/// Counts the questions in the file `$1`, and dies on those from `$2` to `$3`.
const WORKER: &str = r#"while read -r question; do
    echo >> "$1"; count=$(wc -l < "$1")
    [ "$count" -ge "$2" ] && [ "$count" -le "$3" ] && exit
    printf '%s\n' "$question"
done | "$0" solver"#;

/// Loses each answer in turn, then each two in a row, then each with all after it.
fn assert_true_or(vague: &str, truth: &str, what: &str, judge: impl Fn() -> &'static str) {
    for more in [0, 1, 1000] {
        for first in 1.. {
            let (counter, mut worker) =
                (tempfile::NamedTempFile::new().unwrap(), Command::new("sh"));
            worker.args(["-c", WORKER, BINARY]).arg(counter.path());
            worker.args([first, first + more].map(|number: u32| number.to_string()));
            let (_isolation, before) = (Isolation::begin(worker), lost_answers());
            let found = judge();
            if lost_answers() == before {
                assert_eq!(found, truth, "{what}");
                assert!(first > 1, "{what} needs no solver");
                break;
            }
            assert!([truth, vague].contains(&found), "{what}: {found} without answer {first}");
        }
    }
}

/// Isolation is one for the whole process, so this is one test.
#[test]
fn a_lost_answer_changes_no_verdict_into_another() {
    let prover = || Prover::new(Options { timeout: TIMEOUT, ..Options::default() });
    let parse = |text| syntax::parse_rules(text).unwrap().remove(0);
    for (truth, text) in [
        ("refuted", "(~fmin a:32 (ior b 0x7fc00000)) => 7.0"),
        ("proved", "(~ilt (fmul a:32 0.0) 0) => false"),
        ("proved-real", "(~fadd (fmul a:32 b) (fmul a c)) => (fmul a (fadd b c))"),
        ("vacuous", "(iadd a:32 b) => (iadd b a) if (ult a b) (ult b a)"),
        ("vacuous", "(~fadd a:32 b) => a if (flt a b) (flt b a)"),
        ("refuted", "(ieq (ixor (ishl a:64 7) a) 0x9e3779b9) => false"),
    ] {
        assert_true_or("unknown", truth, text, || prover().prove(&parse(text)).name());
    }

    let flushes = "(fmul a:64 1.0) => a";
    let cause = || prover().diagnose(&parse(flushes)).cause.name();
    assert_true_or(Cause::Unclear.name(), "flushing", flushes, cause);

    for (truth, before, after) in [
        ("proved", "%r:1 = ult %a, %b", "%m:64 = umax %a, %b %r:1 = ine %m, %a"),
        (
            "refuted",
            "%s:64 = ishl %a, 7 %x:64 = ixor %s, %a %r:1 = ieq %x, 0x9e3779b9",
            "%r:1 = mov 0",
        ),
    ] {
        let [source, target] = [before, after].map(|body| {
            let text = format!("function f(%a:64, %b:64) {{ {body} return %r }}");
            syntax::parse_cases(&text).unwrap().remove(0).function
        });
        assert_true_or("unknown", truth, before, || {
            let mut validator = Validator::new(Bounds { timeout: TIMEOUT, ..Bounds::default() });
            validator.validate(&source, &target, &Narrowing::default()).verdict.name()
        });
    }
}
