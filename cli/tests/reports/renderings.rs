use crate::FORMATS;
use crate::common::Workdir;
use itertools::Itertools;

const RULES: &str = "good: (iadd a 0) => a
    bad: (fmul a 1.0) => a
    never: (fneg{nnan} nan) => 0.0
    old: (ixor a 5) => a";

/// Blanks what follows each mention of time, up to the end of the number.
fn without_times(text: &str) -> String {
    ["\"seconds\": ", "time=\"", " in ", "Took "].iter().fold(text.into(), |text, lead| {
        let is_number = |c: char| c.is_ascii_digit() || ".e-".contains(c);
        text.split(lead).map(|rest| rest.trim_start_matches(is_number)).join(lead)
    })
}

#[test]
fn report_prints_what_the_command_does() {
    let workdir = Workdir::with(&[("r.rules", RULES)]);
    for line in [
        "prove r.rules --preserve inf,nan --show flushing,proved",
        "fuzz --pass algebraic --rules r.rules --programs 20",
        "replay findings",
    ] {
        workdir.save("saved.json", line);
        for format in FORMATS {
            let [direct, saved] = [line, "report saved.json"]
                .map(|line| workdir.line(&format!("{line} --format {format}")));
            assert_eq!((direct.status, saved.status), (1, 1), "{}", saved.err);
            assert_eq!(without_times(&direct.out), without_times(&saved.out), "{line} as {format}");
        }
    }
}

#[test]
fn junit_tells_failures_from_doubts_and_from_what_is_known() {
    let workdir = Workdir::with(&[("r.rules", RULES)]);
    workdir.save("base.json", "prove r.rules:4");
    let xml = workdir.line("prove r.rules --baseline base.json --format junit").out;
    let document = roxmltree::Document::parse(&xml).unwrap();
    let tests = document.descendants().filter(|node| node.has_tag_name("testcase"));
    let outcomes = tests.map(|test| {
        let outcome = test.first_element_child().map_or("", |child| child.tag_name().name());
        (test.attribute("name").unwrap(), outcome)
    });
    assert_eq!(
        outcomes.sorted().collect_vec(),
        [("bad", "failure"), ("good", ""), ("never", "error"), ("old", "skipped")]
    );
}

#[test]
fn a_rules_command_gives_its_counterexample_again() {
    let workdir = Workdir::with(&[("r.rules", "(define (one a) (fmul a 1.0))\n(one a) => a")]);
    let prove = ["prove", "r.rules", "--bits", "32", "--preserve", "none"];
    let first = workdir.json(&prove).1["results"][0].take();
    let again =
        Workdir::with(&[]).bash(&format!("{} --format json", first["command"].as_str().unwrap()));
    let again: serde_json::Value = serde_json::from_str(&again.out).unwrap();
    assert_eq!(again["results"][0]["counterexample"], first["counterexample"]);
    assert_eq!(first["counterexample"]["mode"], "flush32");
}

#[test]
fn results_without_the_newer_fields_are_read() {
    let workdir = Workdir::with(&[
        ("prove.json", include_str!("earlier/prove.json")),
        ("fuzz.json", include_str!("earlier/fuzz.json")),
        ("replay.json", include_str!("earlier/replay.json")),
    ]);
    let together = workdir.line("report prove.json fuzz.json replay.json");
    assert_eq!(together.status, 1, "{}", together.err);
    for part in ["<- first difference", "2 rules in", "1 finding in", "1 case replayed: 1 fault"] {
        assert!(together.out.contains(part), "{}", together.out);
    }
    let [prove, fuzz, replay] =
        ["prove.json", "fuzz.json", "replay.json"].map(|file| workdir.read(file));
    let check =
        format!(r#"{{"format": 1, "prove": {prove}, "fuzz": [{fuzz}], "replay": {replay}}}"#);
    workdir.write("check.json", &check);
    assert_eq!(workdir.save("again.json", "report check.json"), 1);
    assert_eq!(workdir.line("report again.json").out, together.out);

    assert!(workdir.line("report prove.json --format html").out.contains("2046 of 65536"));
    let prove = ["prove", "-e", "(fmul a:16 1.0) => a", "--baseline", "prove.json"];
    assert_eq!(workdir.run(&prove).status, 0);
}

#[test]
fn a_file_that_is_no_result_is_named() {
    let files = [
        ("empty", ""),
        ("list", "[1]"),
        ("cut", "{\"format\": 1, \"res"),
        ("later", "{\"format\": 2}"),
    ];
    let workdir = Workdir::with(&files);
    workdir.save("passes", "passes");
    let refused = workdir.line("report empty list cut later passes");
    assert!(refused.status == 2 && refused.out.is_empty());
    for part in
        ["empty is empty", "list is not", "cut is not", "later has format 2", "passes is not"]
    {
        assert!(refused.err.contains(part), "{}", refused.err);
    }
}
