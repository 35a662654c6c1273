//! Solvers that fail, and runs that are killed.

use crate::BINARY;
use crate::common::Workdir;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use std::fs;
use std::process::{Child, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

/// Plain z3 needs long for the first, and no time for the second.
const RULES: &str =
    "(fdiv (fneg a:64) (fsqrt (fmul b b))) => (fneg (fdiv a (fsqrt (fmul (fabs b) (fabs b)))))
    (iadd a:32 b) => (iadd b a)";
const PROVE: &str = "prove r.rules --engine z3 --jobs 1 --denormals keep --rounding rtne";

fn eventually<T>(mut test: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(120);
    loop {
        if let Some(found) = test() {
            return found;
        }
        assert!(Instant::now() < deadline, "it never happened");
        sleep(Duration::from_millis(10));
    }
}

/// The parent of a process that still runs.
fn parent(process: Pid) -> Option<u32> {
    let stat = fs::read_to_string(format!("/proc/{}/stat", process.as_raw_nonzero())).ok()?;
    let mut fields = stat.rsplit_once(") ")?.1.split(' ');
    fields.next().filter(|&state| state != "Z").and(fields.next()?.parse().ok())
}

/// A run and its solver.
fn start(workdir: &Workdir, options: &[&str]) -> (Child, Pid) {
    let mut command = workdir.command(BINARY);
    command.args(PROVE.split(' ')).args(["--format", "json"]);
    let run = command.args(options).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let solver = eventually(|| {
        let names = fs::read_dir("/proc").unwrap().flatten().map(|entry| entry.file_name());
        let mut processes = names.filter_map(|name| Pid::from_raw(name.to_str()?.parse().ok()?));
        processes.find(|&process| {
            let words = fs::read_to_string(format!("/proc/{}/cmdline", process.as_raw_nonzero()));
            parent(process) == Some(run.id())
                && words.is_ok_and(|words| words.contains("\0solver\0"))
        })
    });
    (run, solver)
}

fn assert_only_the_first_is_unknown(report: &Value, reason: &str) {
    let [first, second] = [0, 1].map(|index| &report["results"][index]);
    assert!(first["verdict"] == "unknown" && second["verdict"] == "proved", "{report}");
    assert!(first["reason"].as_str().unwrap().contains(reason), "{first}");
}

#[test]
fn a_solver_that_crashes_or_stands_still_costs_one_rule() {
    for (signal, timeout, reason) in
        [(Signal::KILL, "600", "crashed"), (Signal::STOP, "4", "out of time")]
    {
        let workdir = Workdir::with(&[("r.rules", RULES)]);
        let (run, solver) = start(&workdir, &["--timeout", timeout]);
        kill_process(solver, signal).unwrap();
        let output = run.wait_with_output().unwrap();
        assert_only_the_first_is_unknown(&serde_json::from_slice(&output.stdout).unwrap(), reason);
        assert_eq!((output.status.code(), parent(solver)), (Some(3), None));
    }
}

#[test]
fn a_solver_that_eats_memory_costs_one_rule() {
    let options = format!("{PROVE} --timeout 600 --solver-memory 48");
    let (_, report) =
        Workdir::with(&[("r.rules", RULES)]).json(&options.split(' ').collect::<Vec<_>>());
    assert_only_the_first_is_unknown(&report, "memory");
}

#[test]
fn a_solver_dies_with_its_run() {
    let workdir = Workdir::with(&[("r.rules", RULES)]);
    let (mut run, solver) = start(&workdir, &["--timeout", "600"]);
    run.kill().and_then(|()| run.wait()).unwrap();
    eventually(|| parent(solver).is_none().then_some(()));
}

#[test]
fn campaigns_that_share_a_folder_and_are_killed_leave_whole_findings() {
    let wrong = (1..40).map(|n| format!("(iadd a:32 {n}) => a\n")).collect::<String>();
    let workdir = Workdir::with(&[("w.rules", &wrong)]);
    let runs = [(); 2].map(|()| {
        let mut command = workdir.command(BINARY);
        command.args("fuzz --pass algebraic --rules w.rules --jobs 1 --time 600".split(' '));
        command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
    });
    let saved = || {
        let files = fs::read_dir(workdir.0.path().join("findings")).into_iter().flatten().flatten();
        files.filter(|file| file.path().extension().is_some_and(|it| it == "ssa")).count()
    };
    eventually(|| (saved() >= 3).then_some(()));
    for mut run in runs {
        run.kill().and_then(|()| run.wait()).unwrap();
    }
    let (status, report) = workdir.json(&["replay", "findings"]);
    assert_eq!((status, &report["faults"]), (1, &saved().into()));
}
