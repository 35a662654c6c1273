//! The binary, as a user or a script runs it.

mod common;

use common::Workdir;
use serde_json::json;
use std::fs;

#[test]
fn check_passes_on_the_built_in_material() {
    let (status, report) = Workdir::with(&[]).json(&["check"]);
    assert_eq!(status, 0);
    assert!(report["prove"]["summary"]["proved"].as_u64() >= Some(150));
    assert_eq!(
        (&report["fuzz"][0]["findings"], &report["replay"]["faults"]),
        (&json!([]), &json!(0))
    );
}

#[test]
fn the_readme_shows_what_prove_prints() {
    let finished = Workdir::with(&[]).run(&["prove", "-e", "(fmin a (fabs a)) => a"]);
    let (counterexample, summary) = finished.out.split_once("\n\n").unwrap();
    assert!(include_str!("../../README.md").contains(counterexample), "{counterexample}");
    assert!(finished.status == 1 && summary.ends_with(": 1 refuted\n"));
}

#[test]
fn prove_reports_each_rule_with_its_place() {
    let rules = "good: (iadd a 0) => a\n\n(fmul a:16 1.0) => a\nnever: (fneg{nnan} nan) => 0.0";
    let workdir = Workdir::with(&[("my own.rules", rules)]);
    let (status, report) = workdir.json(&["prove", "my own.rules"]);
    let results = report["results"].as_array().unwrap();
    let found: Vec<_> = results
        .iter()
        .map(|result| json!([result["name"], result["verdict"], result["line"]]))
        .collect();
    assert_eq!(
        json!(found),
        json!([
            ["good", "proved", 1],
            ["(fmul a:16 1.0) => a", "refuted", 3],
            ["never", "vacuous", 4]
        ])
    );
    let expected = json!({ "inputs": { "a": "0x0001" }, "mode": "flush16", "source": "0x0000", "target": "0x0001" });
    assert_eq!(status, 1);
    for (field, value) in expected.as_object().unwrap() {
        assert_eq!(&results[1]["counterexample"][field], value);
    }

    assert_eq!(workdir.run(&["prove", "my own.rules:1"]).status, 0);
    assert_eq!(workdir.run(&["prove", "my own.rules:3", "--denormals", "keep"]).status, 0);
    assert_eq!(workdir.run(&["prove", ".", "--denormals", "keep"]).status, 3);
    assert_eq!(
        workdir.run(&["prove", "-e", "(('fadd', a, 0.0), a),", "--denormals", "keep"]).status,
        1
    );
    assert_eq!(
        workdir
            .run(&[
                "prove",
                "-e",
                "(('fadd', a, 0.0), a),",
                "--denormals",
                "keep",
                "--preserve",
                "inf,nan"
            ])
            .status,
        0
    );
}

#[test]
fn queries_are_written_for_each_size_and_mode() {
    let workdir = Workdir::with(&[]);
    assert_eq!(
        workdir
            .run(&[
                "prove",
                "-e",
                "(fmax a (fneg a)) => (fabs a)",
                "--engine",
                "z3",
                "--emit-smt",
                "q"
            ])
            .status,
        0
    );
    assert_eq!(fs::read_dir(workdir.0.path().join("q")).unwrap().count(), 6);
    let query =
        fs::read_to_string(workdir.0.path().join("q/00000-005-bits-64-flush64.smt2")).unwrap();
    assert!(query.contains("fp.isSubnormal") && query.ends_with("(check-sat)\n"));
}

#[test]
fn bad_input_has_status_2_and_names_its_cause() {
    let files = [
        ("bad.rules", "(iadd a 0) => a\n(fmull a b) => a"),
        ("empty.rules", ""),
        ("p.ssa", "function f(%a:8) { return %a }"),
    ];
    let workdir = Workdir::with(&files);
    for (arguments, cause) in [
        ("prove bad.rules", "bad.rules:2:2"),
        ("prove missing.rules bad.rules", "did you mean `fmul`?"),
        ("prove empty.rules", "empty.rules has no rules"),
        ("prove --bits 12", "a size is 1, 8, 16, 32 or 64"),
        ("fuzz --pass algebriac", "did you mean `algebraic`?"),
        ("fuzz --pass algebraic --drop-guard no-flash", "did you mean `no-flush`?"),
        ("run p.ssa", "give its values with --input"),
        ("run p.ssa --input 256", "`256` is not a value of size 8"),
        ("replay p.ssa", "no `input` line"),
        ("eval bad.rules", "is not a size"),
    ] {
        let finished = workdir.run(&arguments.split(' ').collect::<Vec<_>>());
        assert!(
            finished.status == 2 && finished.out.is_empty() && finished.err.contains(cause),
            "{arguments}: {}",
            finished.err
        );
    }
}

#[test]
fn a_finding_is_saved_and_replays_without_its_rule_file() {
    let workdir = Workdir::with(&[
        ("wrong.rules", "(fmin a (fabs a)) => a"),
        ("right.rules", "(iadd a 0) => a"),
    ]);
    let fuzz = [
        "fuzz",
        "--pass",
        "algebraic",
        "--rules",
        "wrong.rules",
        "--programs",
        "50",
        "--out",
        "found",
    ];
    let (status, report) = workdir.json(&fuzz);
    let case = report["findings"][0]["case"].as_str().unwrap();
    assert_eq!(
        (status, &report["programs"], &report["findings"][0]["instructions"]),
        (1, &json!(50), &json!(2))
    );

    // Another case of the same name is kept.
    let saved = fs::read_to_string(workdir.0.path().join(case)).unwrap();
    fs::write(workdir.0.path().join(case), format!("; mine\n{saved}")).unwrap();
    assert_ne!(workdir.json(&fuzz).1["findings"][0]["case"], case);

    fs::remove_file(workdir.0.path().join("wrong.rules")).unwrap();
    let replayed = workdir.run(&["replay", case]);
    assert!(
        replayed.status == 1 && replayed.out.contains("<- first difference"),
        "{}",
        replayed.out
    );
    assert_eq!(workdir.run(&["replay", "found", "--rules", "right.rules"]).status, 0);
    let reduced = workdir.run(&["reduce", case]).out;
    assert!(reduced.starts_with("; as a rule: ") && reduced.ends_with(&saved), "{reduced}");
}

#[test]
fn run_shows_both_domains_and_what_lowering_does_first() {
    let shader = include_str!("../../corpus/programs/falloff.ssa");
    let workdir = Workdir::with(&[("s.ssa", shader)]);
    let marks = |input| {
        let out = workdir.run(&["run", "s.ssa", "--input", input]).out;
        let marked = out.lines().filter(|line| line.contains("<-"));
        marked.map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect::<Vec<_>>()
    };
    assert!(marks("3.0, 4.0, 10.0").is_empty());
    assert!(
        marks("3.0, 4.0, 70000.0")[0]
            .starts_with("%light:f32 = fdiv %power, %square 2800.0 inf <- overflows")
    );
    assert_eq!(
        marks("300.0, 10.0, 1000.0"),
        [
            "run dot.f32x2: %r:f32 = fdot2 %a, %b 90100.0 inf <- overflows",
            "%lit:1 = flt 0.001, %light true false <- takes another branch",
        ]
    );
    assert_eq!(
        marks("1e-4, 0.0, 0.0")[0],
        "run dot.f32x2: %r:f32 = fdot2 %a, %b 9.999999e-9 0.0 <- flushes to zero"
    );
}

#[test]
fn a_listed_guard_can_be_dropped() {
    let workdir =
        Workdir::with(&[("p.ssa", "function f(%a:16) flush { %b:16 = fmin %a, %a  return %b }")]);
    let (_, listing) = workdir.json(&["passes"]);
    let guards = listing["passes"][2]["guards"].as_array().unwrap();
    assert!(
        guards.iter().any(|guard| guard["name"] == "no-flush" && guard["changes_values"] == true)
    );

    assert!(workdir.run(&["opt", "--pass", "algebraic", "p.ssa"]).out.contains("fmin"));
    assert!(
        !workdir
            .run(&["opt", "--pass", "algebraic", "--drop-guard", "no-flush", "p.ssa"])
            .out
            .contains("fmin")
    );
    assert_eq!(
        workdir
            .run(&["fuzz", "--pass", "algebraic", "--drop-guard", "no-flush", "--programs", "300"])
            .status,
        1
    );
    assert_eq!(workdir.run(&["replay", "findings"]).status, 1);
}

#[test]
fn each_rule_that_the_pass_cannot_apply_is_named() {
    let rules = "usable: (iadd a 0) => a
        narrowed: (i2i32 (i2imp a)) => a
        six: (fdot2 a b) => (fmul.f a.xyxyxy b.xyxyxy)
        inexact: (~fadd a 0.0) => a
        wrapping: (ilt (iadd{no_signed_wrap} a 1) a) => false
        root: (unpack_32_2x16.y a) => (u2u16 (ushr a 16))
        letters: (fdot2 a.yx b.yx) => (fdot2 a b)";
    let fuzz = ["fuzz", "--pass", "algebraic", "--rules", "r.rules", "--programs", "1"];
    let warnings = Workdir::with(&[("r.rules", rules)]).run(&fuzz).err;
    let is_named = |name| warnings.contains(&format!("{name} is left out"));
    let named =
        ["usable", "inexact", "wrapping", "root", "letters", "narrowed", "six"].map(is_named);
    assert_eq!(named, [false, false, true, true, true, true, true], "{warnings}");
}

#[test]
fn a_cargo_fuzz_artifact_replays() {
    let workdir = Workdir::with(&[("crash-0123", "any bytes make a program")]);
    assert_eq!(workdir.run(&["replay", "crash-0123", "--pass", "algebraic"]).status, 0);
}

#[test]
fn generated_programs_can_be_optimized_and_run() {
    let generated = Workdir::with(&[]).run(&["gen", "--programs", "3", "--seed", "5"]).out;
    let optimized =
        Workdir::with(&[("p.ssa", &generated)]).run(&["opt", "--pass", "algebraic", "p.ssa"]).out;
    assert!(optimized.len() < generated.len());
    assert_eq!(
        Workdir::with(&[("p.ssa", &optimized)])
            .run(&["run", "p.ssa"])
            .out
            .matches("return")
            .count(),
        3
    );

    let workdir =
        Workdir::with(&[("p.ssa", "function f(%a:16) rtz { %b:16 = fmul %a, %a  return %b }")]);
    assert!(workdir.run(&["run", "p.ssa", "--input", "-300.0"]).out.contains("0x7bff  65504.0"));
}

#[test]
fn eval_counts_each_kind_of_line() {
    let table = "fadd\t16\t-\t3c00 3c00\t4000\r\n\
        fmul\t16\tftz,rtz\t7C00 0\tfe01\n\
        fdot2\t16\t-\t3c00,4000 4000,4000\t4600\n\
        iadd\t32\t-\t7fc00000 1\t7fc00000\n\
        f2i32\t32\t-\t7f800000\t0\n\
        fnew\t32\t-\t0\t0";
    let (status, report) = Workdir::with(&[("t.tsv", table)]).json(&["eval", "t.tsv"]);
    let counts = ["agreed", "differed", "undefined", "unsupported"]
        .map(|kind| report[kind].as_u64().unwrap());
    assert_eq!((status, counts, &report["differences"][0]["line"]), (1, [3, 1, 1, 1], &json!(4)));
}

#[test]
fn the_manuals_examples_work() {
    let blocks = |page: &'static str, language| {
        page.split("```").filter_map(move |block| block.strip_prefix(language))
    };
    for rules in blocks(include_str!("../../docs/rules.md"), "rules\n") {
        assert_eq!(
            Workdir::with(&[("r.rules", rules)])
                .run(&["prove", "r.rules", "--timeout", "600"])
                .status,
            0
        );
    }
    let pages = [
        include_str!("../../docs/programs.md"),
        include_str!("../../docs/precision.md"),
        include_str!("../../docs/fuzzing.md"),
        include_str!("../../docs/compilers.md"),
    ];
    let programs = pages.into_iter().flat_map(|page| blocks(page, "ssa\n"));
    let files: Vec<_> =
        ["series.ssa", "shade.ssa", "tint.ssa", "case.ssa"].into_iter().zip(programs).collect();
    let workdir = Workdir::with(&files);
    assert!(workdir.run(&["run", "tint.ssa"]).out.contains("overflows"));
    assert!(workdir.run(&["run", "shade.ssa"]).out.contains("-0.25"));
    assert!(workdir.run(&["run", "series.ssa"]).out.contains("1.75"));
    assert_eq!(workdir.run(&["replay", "case.ssa"]).status, 1);
}
