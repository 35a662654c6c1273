//! Workers that fail. Isolation lasts as long as the process, so this is one test in its own file.

use foldproof_ir::syntax;
use foldproof_verify::{Doubt, Engine, Isolation, Options, Prover, Verdict};
use std::path::Path;
use std::process::Command;
use std::time::Duration;

/// Workers that run a shell script, in which `$0` is a path that does not exist yet.
fn isolate(script: &str, scratch: &Path) -> Isolation {
    _ = std::fs::remove_dir(scratch);
    let mut shell = Command::new("sh");
    shell.args(["-c", script]).arg(scratch);
    Isolation::begin(shell)
}

fn doubt(engine: Engine, timeout: Duration, text: &str) -> Doubt {
    let rule = syntax::parse_rules(text).unwrap().remove(0);
    match Prover::new(Options { engine, timeout, ..Options::default() }).prove(&rule) {
        Verdict::Unknown { doubt, .. } => doubt,
        other => panic!("{text}: {other:?}"),
    }
}

#[test]
fn a_worker_that_fails_leaves_the_verdict_unknown() {
    let scratch = Path::new(env!("CARGO_TARGET_TMPDIR")).join("first-worker");
    let (patient, wrong) = (Duration::from_secs(60), "(iadd a:32 b) => (isub a b)");

    let hangs = isolate("exec sleep 600", &scratch);
    assert_eq!(doubt(Engine::Z3, Duration::from_millis(200), wrong), Doubt::OutOfTime);
    drop(hangs);

    let crashes = isolate("exit 1", &scratch);
    assert!(matches!(doubt(Engine::Z3, patient, wrong), Doubt::Solver(_)));
    drop(crashes);
    assert!(
        matches!(doubt(Engine::Z3, patient, wrong), Doubt::Solver(_)),
        "z3 ran in this process"
    );

    // The lost answer is the one that says that the source is never defined over the reals.
    let script = r#"mkdir "$0" && exit 1; while read -r line; do echo '"Unsatisfiable"'; done"#;
    let _crashes_once = isolate(script, &scratch);
    let undefined = "(~fdiv a:16 (fsub b b)) => 42.0";
    assert!(matches!(doubt(Engine::Staged, patient, undefined), Doubt::Solver(_)));
}
