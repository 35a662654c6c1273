use crate::common::Workdir;
use crate::has_tool;
use serde_json::{Value, json};

const RULES: &str = "
    (ixor a 5) => a
    (ixor a 5) => a
    right: (iadd a 0) => a
    (fmul a 1.0) => a
    (fneg{nnan} nan) => 0.0
    again: (ixor a 5) => a
    (fmin a (fabs a)) => a
    (iand a a) => a";
const PROVE: &str = "prove r.rules";
const FUZZ: &str = "fuzz --pass algebraic --rules r.rules --programs 32 --seed 3";

fn without_times(json: &str) -> Value {
    fn clear(value: &mut Value) {
        match value {
            Value::Object(fields) => {
                fields.remove("seconds");
                fields.values_mut().for_each(clear);
            }
            Value::Array(items) => items.iter_mut().for_each(clear),
            _ => {}
        }
    }
    let mut value = serde_json::from_str(json).unwrap();
    clear(&mut value);
    value
}

/// Returns the whole run.
fn assert_merges_exactly(workdir: &Workdir, line: &str, count: usize) -> Value {
    let status = workdir.save("whole.json", line);
    let mut report = "report --format json".to_owned();
    for index in (1..=count).rev() {
        workdir.save(&format!("{index}.json"), &format!("{line} --shard {index}/{count}"));
        report += &format!(" {index}.json");
    }
    let (merged, whole) = (workdir.line(&report), without_times(&workdir.read("whole.json")));
    assert_eq!((merged.status, &without_times(&merged.out)), (status, &whole), "{line}");
    whole
}

#[test]
fn merged_proofs_equal_the_whole_run() {
    let workdir = Workdir::with(&[("r.rules", RULES)]);
    // Nine shards leave some with nothing to do.
    for count in [2, 9] {
        assert_eq!(assert_merges_exactly(&workdir, PROVE, count)["summary"]["refuted"], 5);
    }
}

#[test]
fn a_baseline_excuses_each_copy_once_across_shards() {
    let workdir = Workdir::with(&[("r.rules", RULES)]);
    workdir.save("base.json", "prove r.rules:2");
    let whole = assert_merges_exactly(&workdir, "prove r.rules --baseline base.json", 3);
    assert_eq!([0, 1, 5].map(|index| &whole["results"][index]["new"]), [false, true, true]);
}

#[test]
fn merged_campaigns_equal_the_whole_run() {
    let workdir = Workdir::with(&[("r.rules", RULES)]);
    let whole = assert_merges_exactly(&workdir, FUZZ, 3);
    assert!(whole["findings"].as_array().unwrap().len() >= 3 && whole["programs"] == 32);

    workdir.save("base.json", &FUZZ.replace("32", "1"));
    assert_merges_exactly(&workdir, &format!("{FUZZ} --baseline base.json"), 2);
    assert_merges_exactly(&workdir, "fuzz --pass pipeline --programs 100", 2);
}

#[test]
fn an_incomplete_merge_takes_no_more_shards() {
    let workdir = Workdir::with(&[("r.rules", RULES)]);
    for index in [1, 2] {
        workdir.save(&format!("{index}.json"), &format!("{PROVE} --shard {index}/2"));
    }
    assert_eq!(workdir.save("some.json", "report 1.json"), 2);
    let merged = workdir.line("report some.json 2.json");
    assert_eq!((merged.status, merged.out.as_str()), (2, ""));
    assert!(merged.err.contains("some.json is an incomplete merge"), "{}", merged.err);
}

#[test]
fn every_finding_that_cannot_be_saved_is_printed() {
    // The folder cannot be made, which for the default one shows only with the first finding.
    let workdir = Workdir::with(&[("r.rules", RULES), ("findings", "")]);
    let failed = workdir.line(FUZZ);
    assert_eq!(failed.status, 2);
    let cases = failed.err.split("cannot save this case in findings: ").skip(1);
    let cases: Vec<_> = cases.map(|text| text.split_once('\n').unwrap().1).collect();
    assert!(!cases.is_empty(), "{}", failed.err);
    workdir.write("printed.ssa", &cases.concat());
    let replayed = workdir.line("replay printed.ssa");
    assert_eq!(replayed.status, 1, "{}", replayed.err);
}

#[test]
fn counts_of_validated_programs_add_up_and_an_interruption_shows() {
    let workdir = Workdir::with(&[]);
    let part = |index, field: &str, value| {
        let shard = format!("{index}/2");
        let fuzz = ["fuzz", "--pass", "modifiers", "--programs", "4", "--shard", &shard];
        let mut part = workdir.json(&fuzz).1;
        part[field] = value;
        workdir.write(&format!("{index}.json"), &part.to_string());
    };
    part(1, "validated", json!({ "proved": 2 }));
    part(2, "validated", json!({ "proved": 1, "bounded": 1 }));
    let merged = workdir.line("report 1.json 2.json");
    assert!(merged.status == 0 && merged.out.contains("validated: 3 proved, 1 bounded"));

    part(2, "interrupted", json!(true));
    let merged = workdir.line("report 1.json 2.json --format junit");
    assert!(
        merged.status == 3 && merged.out.contains("<error") && merged.out.contains("interrupted")
    );
}

#[test]
fn the_manuals_parallel_commands_give_the_whole_run() {
    if !has_tool("parallel", "GNU parallel") {
        return;
    }
    let manual = include_str!("../../../docs/reports.md");
    let example = manual.lines().find(|line| line.starts_with("seq 8 | parallel")).unwrap();
    let workdir = Workdir::with(&[("r.rules", RULES)]);
    for line in [PROVE, FUZZ] {
        let status = workdir.save("whole.json", line);
        let shards = example.replace("prove ~/src/mesa", line);
        let merged = workdir.bash(&format!("{shards}; foldproof report part-*.json --format json"));
        assert_eq!(merged.status, status, "{}", merged.err);
        assert_eq!(without_times(&merged.out), without_times(&workdir.read("whole.json")));
    }
}

#[test]
fn missing_and_doubled_shards_are_named_and_never_pass() {
    let workdir = Workdir::with(&[("r.rules", "(iadd a 0) => a\n(iand a a) => a")]);
    for line in [PROVE, "fuzz --pass modifiers --programs 9"] {
        for index in 1..=3 {
            workdir.save(&format!("{index}"), &format!("{line} --shard {index}/3"));
        }
        workdir.save("whole", line);
        workdir.write("copy", &workdir.read("2"));
        assert_eq!(workdir.line("report 1 2 3").status, 0);
        for (files, words) in [
            ("1 3", ["shard 2/3 of", "is missing"]),
            ("2", ["shards 1/3, 3/3 of", "are missing"]),
            ("1 2 copy 3", ["shard 2/3 of", "is doubled: it is in 2 and copy"]),
            ("whole whole", ["one job", "is doubled"]),
        ] {
            for format in crate::FORMATS {
                let merged = workdir.line(&format!("report {files} --format {format}"));
                let names = |text: &String| words.iter().all(|word| text.contains(word));
                assert!(merged.status == 2 && names(&merged.err), "{files}: {}", merged.err);
                assert!(names(&merged.out), "{files} as {format}");
            }
        }
        assert_eq!(workdir.save("partial", "report 1 3"), 2);
        assert_eq!(workdir.line("report partial").status, 2);
    }
}

#[test]
fn parts_of_different_jobs_are_refused() {
    let workdir = Workdir::with(&[("r.rules", "(iadd a 0) => a"), ("s.rules", "(iadd a 0) => 0")]);
    let fuzz = "fuzz --pass algebraic --programs 2 --rules r.rules";
    workdir.save("base.json", "prove s.rules");
    let assert_refused = |difference| {
        let merged = workdir.line("report a b");
        assert!(merged.status == 2 && merged.out.is_empty(), "{difference}");
        assert!(merged.err.contains("a and b are not parts of one job"), "{}", merged.err);
        assert!(merged.err.contains(difference), "{}", merged.err);
    };
    for (first, second, difference) in [
        (PROVE, "prove s.rules --shard 2/2", "differ in their rules"),
        (PROVE, "prove r.rules --shard 2/2 --bits 16", "no --bits and the other --bits 16"),
        (PROVE, "prove r.rules --shard 2/2 --baseline base.json", "differ in their baseline"),
        (PROVE, "prove r.rules --shard 2/3", "shard 1/2 and the other shard 2/3"),
        (PROVE, PROVE, "the whole job"),
        (fuzz, &format!("{fuzz} --shard 2/2 --seed 1"), "--seed 0 and the other --seed 1"),
        (fuzz, &format!("{fuzz} --shard 2/2 --drop-guard no-flush"), "--drop-guard no-flush"),
        (fuzz, &format!("{} --shard 2/2", fuzz.replace("r.rules", "s.rules")), "their rules"),
    ] {
        workdir.save("a", &format!("{first} --shard 1/2"));
        workdir.save("b", second);
        assert_refused(difference);
    }
    workdir.save("b", &format!("{fuzz} --shard 2/2"));
    workdir.write("b", &workdir.read("b").replace(env!("CARGO_PKG_VERSION"), "0.0.1"));
    assert_refused("and 0.0.1");
}
