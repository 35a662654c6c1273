//! What a maintainer of many rules needs: hints, triage, baselines and the cache.

mod common;

use common::Workdir;
use serde_json::{Value, json};
use std::fs;

const MESA_FILE: &str = "
import nir_algebraic
a = 'a'
rules = [
    (('fmul', a, 1.0), a),
    (('iadd', a, 2), a, 'options->reckless'),
    (('ineg', ('ineg', a)), a),
]
rules += [(('ishl@' + size, a, 1), a) for size in ['16', '32', '64']]
nir_algebraic.AlgebraicPass('opt', rules)
";

fn first_words(text: &str) -> Vec<String> {
    let heads = text.lines().filter(|line| line.contains("rules.py:"));
    heads.map(|line| line.split_whitespace().take(2).collect::<Vec<_>>().join(" ")).collect()
}

#[test]
fn the_most_serious_rules_come_first_and_a_line_is_shown_once() {
    let workdir = Workdir::with(&[("rules.py", MESA_FILE)]);
    let listed = |options: &[&str]| workdir.run(&[&["prove", "rules.py"], options].concat());
    let all = listed(&[]).out;
    assert_eq!(
        first_words(&all),
        ["refuted rules.py:9", "refuted rules.py:6", "refuted rules.py:5", "proved rules.py:7"]
    );
    for part in [
        "2 more rules from this line: opt[4], opt[5]",
        "enabled by options->reckless",
        "by cause: 4 values, 1 flushing",
    ] {
        assert!(all.contains(part), "{all}");
    }
    assert_eq!(
        first_words(&listed(&["--show", "values", "--every-driver"]).out),
        ["refuted rules.py:9"]
    );
    let quiet = listed(&["--show", "proved"]);
    assert_eq!((first_words(&quiet.out), quiet.status), (vec!["proved rules.py:7".into()], 1));
    assert!(listed(&["--show", "value"]).err.contains("values"));
    assert!(listed(&["--show", "values", "--no-hints"]).err.contains("needs the causes"));
}

#[test]
fn a_refuted_rule_comes_with_the_edit_to_make() {
    let workdir = Workdir::with(&[]);
    let prove = ["prove", "-e", "(fmul a 0.0) => 0.0", "-e", "(iadd a 1) => a"];
    assert!(workdir.run(&prove).out.contains("To make it hold, add nsz and nnan."));
    let results = workdir.json(&prove).1["results"].take();
    assert_eq!(
        [&results[0]["holds_if"], &results[0]["holds_if_complete"]],
        [&json!(["nsz", "nnan"]), &json!(true)]
    );
    assert_eq!(results[1].get("holds_if"), Some(&Value::Null));
    assert_eq!(
        workdir.json(&[&prove[..], &["--no-hints"]].concat()).1["results"][0].get("holds_if"),
        None
    );
}

#[test]
fn no_licence_is_advised_where_mesa_would_ignore_it() {
    let own = "(fge a b) => (inot (flt a b))";
    let pasted = "(('fge', a, b), ('inot', ('flt', a, b)))";
    let results = Workdir::with(&[]).json(&["prove", "-e", own, "-e", pasted]).1["results"].take();
    assert_eq!(results[0]["rule"], results[1]["rule"]);
    assert_eq!(
        [0, 1].map(|index| [&results[index]["holds_if"][0], &results[index]["cause"]]),
        [["nnan", "special-values"], ["inexact", "special-values"]]
    );
}

#[test]
fn only_a_new_or_newly_failing_rule_fails_against_a_baseline() {
    let (wrong, right, vacuous) =
        ("(iadd a 1) => a\n", "(iadd a 0) => a\n", "(fneg{nnan} nan) => 0.0\n");
    let workdir = Workdir::with(&[("old.rules", &format!("{wrong}{vacuous}(fmul a 1.0) => a"))]);
    let baseline = workdir.json(&["prove", "old.rules", "--denormals", "keep"]).1;
    fs::write(workdir.0.path().join("base.json"), baseline.to_string()).unwrap();
    for (rules, status) in [
        (format!("{right}\n{vacuous}renamed:  (iadd  a 1)\n => a"), 0),
        (format!("{wrong}(iadd a 2) => a"), 1),
        ("(fmul a 1.0) => a".into(), 1),
        (format!("{wrong}{wrong}"), 1),
        ("(fabs{nnan} nan) => 0.0".into(), 3),
    ] {
        fs::write(workdir.0.path().join("new.rules"), &rules).unwrap();
        assert_eq!(
            workdir.run(&["prove", "new.rules", "--baseline", "base.json"]).status,
            status,
            "{rules}"
        );
    }
    let refused = workdir.run(&["prove", "old.rules", "--baseline", "old.rules"]);
    assert!(refused.status == 2 && refused.err.contains("not the output of `prove --format json`"));
}

#[test]
fn a_known_finding_does_not_fail_a_campaign() {
    let workdir = Workdir::with(&[("a.rules", "(iadd a 1) => a"), ("b.rules", "(iadd a 2) => a")]);
    let fuzz = |rules| ["fuzz", "--pass", "algebraic", "--programs", "5", "--rules", rules];
    fs::write(workdir.0.path().join("base.json"), workdir.json(&fuzz("a.rules")).1.to_string())
        .unwrap();
    let status =
        |rules| workdir.run(&[&fuzz(rules)[..], &["--baseline", "base.json"]].concat()).status;
    assert_eq!([status("a.rules"), status("b.rules")], [0, 1]);
}

#[test]
fn the_cache_is_used_only_for_the_same_question_and_heals() {
    let workdir = Workdir::with(&[]);
    let prove = |options: &[&str]| {
        let mut result = workdir
            .json(&[&["prove", "-e", "(fmul a 1.0) => a", "--cache-dir", "c"], options].concat())
            .1["results"][0]
            .take();
        result["seconds"].take();
        result
    };
    let entries = || {
        let files = walkdir::WalkDir::new(workdir.0.path().join("c")).into_iter().flatten();
        let entries =
            files.filter(|file| file.file_name().len() == 64).map(|file| file.into_path());
        entries.map(|path| (path.metadata().unwrap().modified().unwrap(), path)).collect::<Vec<_>>()
    };
    let first = prove(&["--no-cache"]);
    assert!(entries().is_empty());
    assert_eq!(prove(&[]), first);
    let written = entries();
    assert_eq!((prove(&[]), entries(), written.len()), (first.clone(), written.clone(), 1));

    let path = &written[0].1;
    let text = fs::read_to_string(path).unwrap();
    fs::write(path, text.replace("refuted", "proved")).unwrap();
    assert_eq!((prove(&[]), fs::read_to_string(path).unwrap()), (first, text));
    assert_eq!(prove(&["--denormals", "keep"])["verdict"], "proved");
}
