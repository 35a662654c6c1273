mod common;

use common::Workdir;

const PAGE: &str = include_str!("../../docs/validation.md");

fn example() -> Workdir {
    let mut programs = PAGE.split("```").filter_map(|block| block.strip_prefix("ssa\n"));
    Workdir::with(&["before.ssa", "after.ssa"].map(|name| (name, programs.next().unwrap())))
}

#[test]
fn tv_prints_what_the_manual_shows() {
    let workdir = example();
    let finished = workdir.run(&["tv", "before.ssa", "after.ssa"]);
    let (counterexample, _) = finished.out.split_once("\n\n").unwrap();
    assert!(finished.status == 1 && PAGE.contains(counterexample), "{}", finished.out);

    let (_, report) = workdir.json(&["tv", "before.ssa", "after.ssa"]);
    let found = &report["results"][0]["counterexample"];
    assert!(
        found["inputs"]["a"].is_string()
            && found["mode"] == "default"
            && found["source"] != found["target"]
    );
    assert_eq!(workdir.run(&["tv", "after.ssa", "after.ssa"]).status, 0);
}

#[test]
fn functions_are_paired_by_name() {
    let function = |name: &str, value: u8| format!("function {name}() {{ return {value}:32 }}\n");
    let before = function("same", 1) + &function("lost", 2) + &function("other", 3);
    let after = function("other", 4) + &function("new", 5) + &function("same", 1);
    let workdir = Workdir::with(&[
        ("a.ssa", &before),
        ("b.ssa", &after),
        ("twice.ssa", &after.repeat(2)),
        ("c.ssa", &function("c", 1)),
    ]);
    let (status, report) = workdir.json(&["tv", "a.ssa", "b.ssa"]);
    let results = report["results"].as_array().unwrap().iter();
    let verdicts: Vec<_> = results
        .map(|result| [&result["name"], &result["verdict"]].map(|v| v.as_str().unwrap()).join(" "))
        .collect();
    assert_eq!(
        (status, verdicts.join(", ").as_str()),
        (1, "same proved, lost unsupported, other refuted, new unsupported")
    );
    assert_eq!(workdir.run(&["tv", "a.ssa", "b.ssa", "--function", "same"]).status, 0);
    assert_eq!(
        workdir.run(&["tv", "a.ssa", "b.ssa", "--function", "same", "--function", "new"]).status,
        3
    );
    for (arguments, complaint) in [
        (&["tv", "a.ssa", "b.ssa", "--function", "othre"][..], "did you mean `other`?"),
        (&["tv", "a.ssa", "twice.ssa"], "two functions named `other`"),
        (&["tv", "a.ssa", "c.ssa"], "none in common"),
    ] {
        let finished = workdir.run(arguments);
        assert!(finished.status == 2 && finished.err.contains(complaint), "{}", finished.err);
    }
}

#[test]
fn opt_proves_its_own_run() {
    let workdir = example();
    let opt = ["opt", "--pass", "modifiers", "--validate", "before.ssa"];
    let finished = workdir.run(&opt);
    assert!(
        finished.status == 0
            && finished.out.contains("return")
            && finished.err.contains("1 proved")
    );
    let (status, report) = workdir.json(&[&opt[..], &["--drop-guard", "no-clamp"]].concat());
    assert!(status == 1 && report["results"][0]["counterexample"]["inputs"]["b"].is_string());
    assert_eq!(
        workdir.run(&["opt", "--pass", "modifiers", "before.ssa", "--format", "json"]).status,
        2
    );
}

#[test]
fn a_campaign_counts_its_verdicts() {
    let (status, report) = example().json(&[
        "fuzz",
        "--pass",
        "promote",
        "--validate",
        "--programs",
        "20",
        "--timeout",
        "60",
    ]);
    assert_eq!((status, report["validated"]["proved"].as_u64()), (0, Some(20)));
}

#[test]
fn a_name_stays_text() {
    let name = r#""<script>alert('`x`')</script> ../../up \"""#;
    let [before, after] =
        [1, 2].map(|value| format!("function {name}(%a:16) {{ return {value}:32 }}"));
    let workdir = Workdir::with(&[("a.ssa", &before), ("b.ssa", &after)]);
    for format in ["html", "junit"] {
        let finished = workdir.run(&["tv", "a.ssa", "b.ssa", "--format", format]);
        assert!(
            finished.out.contains("&lt;script&gt;alert") && !finished.out.contains("<script>alert"),
            "{}",
            finished.err
        );
    }
    let (_, report) = workdir.json(&["tv", "a.ssa", "b.ssa"]);
    let words = shlex::split(report["results"][0]["command"].as_str().unwrap()).unwrap();
    assert_eq!(workdir.run(&words[1..].iter().map(String::as_str).collect::<Vec<_>>()).status, 1);
}
