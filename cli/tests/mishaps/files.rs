//! Files as editors save them, files that are damaged, and places that cannot be written.

use crate::common::Workdir;
use rand::rngs::SmallRng;
use rand::seq::{IndexedRandom, IteratorRandom};
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};
use std::fs;
use std::time::{Duration, Instant};

#[test]
fn a_file_means_the_same_however_it_was_saved() {
    let rules = "; one\n(iand a:16 0xffff) => a\n(ior a:16 0xab) => a\n";
    let program =
        "function f(%a:16) {\n  %b:16 = iadd %a, 0xab ; one\n  return %b\n}\ninput 0xcd\n";
    let vectors = "# one\niadd 16 - 0xab cd 178\n";
    let forms: [fn(&str) -> String; 6] = [
        |text| text.replace('\n', "\r\n"),
        |text| format!("\u{feff}{text}"),
        |text| text.replace(' ', "\t"),
        |text| text.trim_end().into(),
        |text| text.replace("0xab", "0XAB").replace("cd", "CD").replace("ffff", "FFFF"),
        |text| text.replace("one", "naïve ≠ 正しい"),
    ];
    for (command, text, expected) in
        [("prove", rules, "0x00ab"), ("run", program, "0x0178"), ("eval", vectors, "1 agreed")]
    {
        let result = |text: &str| {
            let finished = Workdir::with(&[("my file", text)]).run(&[command, "my file"]);
            let untimed = finished.out.split(" rules in ").next().unwrap().to_owned();
            (finished.status, untimed)
        };
        let clean = result(text);
        assert!(clean.1.contains(expected), "{}", clean.1);
        forms.iter().for_each(|form| assert_eq!(result(&form(text)), clean));
    }
}

#[test]
fn a_newer_format_is_refused_by_name() {
    let workdir = Workdir::with(&[("p.ssa", "format 99\n"), ("r.json", r#"{"format": 99}"#)]);
    for (command, file) in [("run", "p.ssa"), ("report", "r.json")] {
        let finished = workdir.run(&[command, file]);
        let is_named = finished.err.contains(file) && finished.err.contains("format 99");
        assert!(finished.status == 2 && is_named, "{}", finished.err);
    }
}

#[test]
fn one_failing_mesa_file_among_several_is_unknown() {
    let good = "import nir_algebraic\nnir_algebraic.AlgebraicPass('p', [(('iadd', 'a', 0), 'a')])";
    let bad = "raise ValueError('no such chip') # AlgebraicPass(";
    let workdir = Workdir::with(&[("bad.py", bad), ("good.py", good)]);
    let (status, report) = workdir.json(&["prove", "."]);
    let [failed, proved] = [0, 1].map(|index| &report["results"][index]);
    assert_eq!(
        (status, &failed["verdict"], &proved["verdict"]),
        (3, &json!("unknown"), &json!("proved"))
    );
    assert!(workdir.run(&["prove", "."]).out.contains("no such chip"));

    for alone in ["bad.py", "bad.py:7"] {
        let finished = workdir.run(&["prove", alone]);
        assert!(finished.status == 2 && finished.err.contains("no such chip"), "{}", finished.err);
    }
}

#[test]
fn a_closed_pipe_ends_quietly_and_a_full_disk_does_not() {
    let workdir = Workdir::with(&[]);
    let piped = workdir.script(r#"{ "$0" gen --programs 100000; echo $? >&2; } | head -n 1"#);
    assert_eq!(piped.err, "141\n");
    let full = workdir.script(r#""$0" prove -e '(iadd a 0) => a' > /dev/full"#);
    assert!(full.status == 2 && full.err.contains("No space"), "{}", full.err);
}

#[test]
fn a_finding_that_cannot_be_written_is_printed_and_leaves_no_stump() {
    let workdir = Workdir::with(&[("w.rules", "(fmin a (fabs a)) => a")]);
    let fuzz = r#""$0" fuzz --pass algebraic --rules w.rules --programs 50"#;
    let finished = workdir.script(&format!("trap '' XFSZ; ulimit -f 0; {fuzz}"));
    assert!(finished.status == 2 && finished.err.contains("function"), "{}", finished.err);
    assert_eq!(fs::read_dir(workdir.0.path().join("findings")).unwrap().count(), 0);
}

#[test]
fn colour_needs_a_terminal_or_a_wish() {
    let workdir = Workdir::with(&[]);
    for (setting, is_coloured) in
        [("", false), ("CLICOLOR_FORCE=1", true), ("CLICOLOR_FORCE=1 NO_COLOR=1", false)]
    {
        let script =
            format!(r#"unset NO_COLOR CLICOLOR_FORCE; {setting} "$0" prove -e '(iadd a 0) => a'"#);
        assert_eq!(workdir.script(&script).out.contains('\x1b'), is_coloured, "{setting}");
    }
}

/// Replaces or removes one part, at a random depth.
fn damage(value: &mut Value, random: &mut SmallRng) {
    let goes_deeper = random.random_ratio(15, 16);
    let part = match value {
        Value::Array(parts) if goes_deeper => parts.iter_mut().choose(random),
        Value::Object(parts) if goes_deeper => parts.values_mut().choose(random),
        _ => None,
    };
    if let Some(part) = part {
        return damage(part, random);
    }
    let others = match &*value {
        Value::Number(_) => vec![json!(0), json!(1), json!(65), json!(u64::MAX), json!(-1e300)],
        Value::String(text) => {
            let odd = ["", "é\n", "0x", "0/0", "2/18446744073709551615", "undefined", "refuted"];
            odd.into_iter().map(Value::from).chain([text.repeat(3).into()]).collect()
        }
        Value::Array(parts) => vec![json!([]), [&parts[..], parts].concat().into()],
        _ => vec![Value::Null, json!(true), json!({})],
    };
    *value = others.choose(random).unwrap().clone();
}

/// `FOLDPROOF_FUZZ_SECONDS` makes it go on for that long.
#[test]
fn damaged_results_are_rendered_or_refused() {
    let workdir = Workdir::with(&[
        ("w.rules", "(fmin a:16 (fabs a)) => a\n(iadd a 0) => a"),
        ("a.ssa", "function f(%a:f16) { %b:f16 = fadd %a, 0.0 return %b }"),
        ("b.ssa", "function f(%a:f16) { return %a }"),
    ]);
    let lines = [
        "prove w.rules",
        "prove w.rules --shard 1/2",
        "fuzz --pass algebraic --rules w.rules --programs 30 --shard 1/2",
        "replay findings",
        "tv a.ssa b.ssa",
    ];
    let results = lines.map(|line| workdir.json(&line.split(' ').collect::<Vec<_>>()).1);
    let seconds = std::env::var("FOLDPROOF_FUZZ_SECONDS").map_or(0, |text| text.parse().unwrap());
    let (end, mut random) =
        (Instant::now() + Duration::from_secs(seconds), SmallRng::seed_from_u64(0));
    let mut rendered = 0;
    for _ in (0..).take_while(|&round| round < 150 || Instant::now() < end) {
        let mut result = results.choose(&mut random).unwrap().clone();
        (0..random.random_range(1..4)).for_each(|_| damage(&mut result, &mut random));
        fs::write(workdir.0.path().join("r.json"), result.to_string()).unwrap();
        let format = ["text", "json", "junit", "markdown", "html"].choose(&mut random).unwrap();
        let finished =
            workdir.script(&format!(r#"exec timeout 60 "$0" report r.json --format {format}"#));
        assert!((0..=3).contains(&finished.status), "{format} {result}\n{}", finished.err);
        rendered += usize::from(!finished.out.is_empty());
    }
    assert!(rendered > 30, "{rendered}");
}

#[test]
fn a_folder_that_cannot_be_written_is_refused_before_the_campaign() {
    let workdir = Workdir::with(&[("file", "")]);
    let fuzz = |out| workdir.run(&["fuzz", "--pass", "modifiers", "--programs", "5", "--out", out]);
    let refused = fuzz("file/findings");
    assert!(refused.status == 2 && refused.err.contains("file/findings"), "{}", refused.err);
    assert_eq!(fuzz("new/findings").status, 0);
    assert_eq!(fs::read_dir(&workdir.0).unwrap().count(), 1);
}

#[test]
fn text_in_another_encoding_is_refused_by_its_line() {
    let workdir = Workdir::with(&[]);
    fs::write(workdir.0.path().join("l.ssa"), b"; one\n; na\xefve\n").unwrap();
    for arguments in [&["prove", "l.ssa"][..], &["run", "l.ssa"], &["tv", "l.ssa", "l.ssa"]] {
        let finished = workdir.run(arguments);
        let is_named = finished.err.contains("l.ssa:2") && finished.err.contains("UTF-8");
        assert!(finished.status == 2 && is_named, "{}", finished.err);
    }
}

#[test]
fn nothing_in_a_folder_is_passed_over() {
    let workdir =
        Workdir::with(&[("good.rules", "(iadd a 0) => a"), ("bad.rules", "(iadd a 1) => a")]);
    assert_eq!(workdir.script(r#"gzip bad.rules; "$0" prove ."#).status, 1);
    let stops = r#"rm *.gz; echo 'raise SystemExit(0) # AlgebraicPass(' > stops.py; "$0" prove ."#;
    assert_eq!(workdir.script(stops).status, 3);
    assert_eq!(workdir.script(r#"ln -s gone lost.rules; "$0" prove ."#).status, 2);
}

#[test]
fn a_packed_file_keeps_its_language() {
    let workdir = Workdir::with(&[("a.ll", "define i8 @f(i8 %a) {\nret i8 %a\n}")]);
    assert_eq!(workdir.script(r#"gzip -k a.ll; "$0" tv a.ll.gz a.ll"#).status, 0);
}

#[test]
fn each_misspelt_name_in_a_case_is_shown_on_its_line() {
    let ends = [
        "pass modifers\n",
        "pass modifiers drop-guard no-clam\n",
        "target lcc\n",
        "target command language spc\n",
    ];
    let text = ends.map(|end| format!("function f(%a:8) {{ return %a }} input 0\n{end}")).concat();
    let workdir = Workdir::with(&[
        ("c.ssa", &text),
        ("own.ssa", &text[..text.find("pass modifiers").unwrap()]),
    ]);
    for command in ["replay", "reduce"] {
        let finished = workdir.run(&[command, "c.ssa"]);
        assert_eq!(finished.status, 2);
        for (line, meant) in [(2, "modifiers"), (4, "no-clamp"), (6, "llc"), (8, "spv")] {
            let parts = [format!("c.ssa:{line}:"), format!("did you mean `{meant}`")];
            assert!(parts.iter().all(|part| finished.err.contains(part)), "{}", finished.err);
        }
    }
    assert_eq!(workdir.run(&["replay", "own.ssa", "--pass", "modifiers"]).status, 0);
}
