//! `reduce --test`, what signals do to it and to a campaign, and what `replay` shows.

mod common;

use common::Workdir;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use std::fs;
use std::process::{Child, Command, Output, Stdio};
use std::time::Duration;

const PROGRAM: &str = "function f(%a:32) {
  %b:32 = iadd %a, 7
  %c:32 = imul %b, %b
  %d:32 = ixor %c, %a
  return %d
}
input 5
";

/// Accepts the original, and hangs on all else in a process that it starts, whose id it notes.
const HANGS: &str = "[ -e seen ] || exec touch seen; sleep 600 & echo $! > new; mv new pid; wait";

fn start(workdir: &Workdir, arguments: &[&str]) -> Child {
    let mut command = Command::new(env!("CARGO_BIN_EXE_foldproof"));
    command.args(arguments).current_dir(&workdir.0);
    command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

fn signalled(child: Child, signal: Signal) -> Output {
    kill_process(Pid::from_child(&child), signal).unwrap();
    child.wait_with_output().unwrap()
}

fn eventually(what: &str, holds: impl Fn() -> bool) {
    for _ in 0..12_000 {
        if holds() {
            return;
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    panic!("still waiting until {what}");
}

fn assert_noted_process_ends(workdir: &Workdir) {
    let pid = fs::read_to_string(workdir.0.path().join("pid")).unwrap();
    let status = || fs::read_to_string(format!("/proc/{}/stat", pid.trim()));
    eventually("the test's child ends", || !status().is_ok_and(|text| !text.contains(") Z ")));
}

#[test]
fn a_command_decides_what_is_interesting() {
    let workdir = Workdir::with(&[("p.ssa", PROGRAM)]);
    let reduced = workdir.run(&["reduce", "p.ssa", "--test", "grep", "--", "-q", "= imul"]);
    assert_eq!(reduced.status, 1, "{}", reduced.err);
    assert!(
        reduced.out.contains("imul") && reduced.out.matches(" = ").count() == 1,
        "{}",
        reduced.out
    );
}

#[test]
fn a_test_that_cannot_be_used_is_explained() {
    let workdir = Workdir::with(&[("p.ssa", PROGRAM)]);
    for (arguments, expected) in [
        (&["--test", "sh", "--", "-c", "echo no luck; exit 7"][..], "status: 7, not 0\nno luck"),
        (&["--test", "grep -q imul"], "cannot run `grep -q imul`"),
        (&["--test", "sh", "--timeout", "0.1", "--", "-c", "sleep 600"], "more than the --timeout"),
        (&["--", "-q"], "--test"),
    ] {
        let refused = workdir.run(&[&["reduce", "p.ssa"], arguments].concat());
        assert!(refused.status == 2 && refused.out.is_empty(), "{arguments:?}");
        assert!(refused.err.contains(expected), "{}", refused.err);
    }
}

#[test]
fn what_a_test_leaves_running_is_killed() {
    let workdir = Workdir::with(&[("p.ssa", PROGRAM)]);
    let leaves = "sleep 600 & echo $! > pid";
    assert_eq!(workdir.run(&["reduce", "p.ssa", "--test", "sh", "--", "-c", leaves]).status, 1);
    assert_noted_process_ends(&workdir);
}

#[test]
fn no_test_outlives_a_reduction_that_is_interrupted_or_killed() {
    for signal in [Signal::INT, Signal::KILL] {
        let workdir = Workdir::with(&[("p.ssa", PROGRAM)]);
        let reduce = ["reduce", "p.ssa", "--timeout", "600", "--test", "sh", "--", "-c", HANGS];
        let child = start(&workdir, &reduce);
        eventually("the test hangs", || workdir.0.path().join("pid").exists());
        let output = signalled(child, signal);
        assert_noted_process_ends(&workdir);
        if signal == Signal::INT {
            assert_eq!(output.status.code(), Some(3));
            assert!(String::from_utf8(output.stdout).unwrap().contains("ixor"));
        }
    }
}

#[test]
fn an_interrupted_campaign_keeps_its_findings_and_never_passes() {
    let workdir = Workdir::with(&[("r.rules", "(imul a 2) => a")]);
    let fuzz = ["fuzz", "--pass", "algebraic", "--rules", "r.rules", "--jobs", "1"];
    let (_, known) = workdir.json(&[&fuzz[..], &["--programs", "20"]].concat());
    fs::write(workdir.0.path().join("known.json"), known.to_string()).unwrap();
    let name = known["findings"][0]["case"].as_str().unwrap();

    for (signal, baseline, status) in
        [(Signal::INT, &[][..], 1), (Signal::TERM, &["--baseline", "known.json"], 3)]
    {
        let saved = workdir.0.path().join(name);
        fs::remove_file(&saved).unwrap();
        let endless = [&fuzz[..], &["--time", "600", "--format", "json"], baseline].concat();
        let child = start(&workdir, &endless);
        eventually("the finding is saved", || saved.exists());
        let output = signalled(child, signal);
        let report: Value = serde_json::from_slice(&output.stdout).unwrap();
        assert_eq!(
            (output.status.code(), &report["findings"][0]["case"]),
            (Some(status), &name.into())
        );
        assert_eq!(workdir.run(&["replay", name]).status, 1);
    }
}

#[test]
fn faults_other_than_wrong_results_are_saved_and_replay() {
    for (pass, guard, symptom) in [
        ("algebraic", "iabs-available", "never stops changing"),
        ("conversions", "all-uses-convert", "malformed"),
    ] {
        let workdir = Workdir::with(&[]);
        let fuzz = ["fuzz", "--pass", pass, "--drop-guard", guard, "--programs", "300"];
        assert_eq!(workdir.run(&fuzz).status, 1, "{guard}");
        let replayed = workdir.run(&["replay", "findings"]);
        assert!(replayed.status == 1 && replayed.out.contains(symptom), "{}", replayed.out);
    }
}

#[test]
fn the_corpus_is_a_regression_suite() {
    let corpus = concat!(env!("CARGO_MANIFEST_DIR"), "/../corpus/");
    let (status, report) = Workdir::with(&[]).json(&["replay", corpus]);
    assert!(status == 0 && report["cases"].as_array().unwrap().len() >= 14, "{report}");
}
