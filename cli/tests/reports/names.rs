//! Names that would be markup, commands or paths if they were not kept as text.

use crate::FORMATS;
use crate::common::Workdir;
use itertools::Itertools;
use pulldown_cmark::{Event, Options, Parser, Tag};
use serde_json::json;

pub const NAME: &str = "../../up</details><script>document.title='ran'</script> \"q\" `x` ``` | \
    [l](u) $(touch ran) ]]> &amp; \u{1b}[2J\u{9b}\u{7}\u{202e}\u{ffff}\n```\n# end";
/// How [`NAME`] is shown.
pub const SHOWN: &str = "../../up</details><script>document.title='ran'</script> \"q\" `x` ``` | \
    [l](u) $(touch ran) ]]> &amp; \\u{1b}[2J\\u{9b}\\u{7}\\u{202e}\\u{ffff}\\n```\\n# end";
const CASE_FILE: &str = "-it's `touch ran` $(touch ran) <b>\u{1b}[2J\n.ssa";

/// Has the JSON of a proof run, a campaign, a replay and a validation, each with the name in it.
pub fn saved_runs() -> (Workdir, [&'static str; 4]) {
    let name = format!("\"{}\"", NAME.replace('"', "\\\"").replace('\n', "\\n"));
    let rule = format!("{name}: (fadd a:16 0.0) => a");
    let case = format!(
        "function {name}(%a:16) {{ %b:16 = fadd %a, 0.0  return %b }}
        input -0.0\npass algebraic\nrule {rule}"
    );
    let workdir = Workdir::with(&[("r.rules", &rule), (CASE_FILE, &case)]);
    workdir.save("prove.json", "prove r.rules --emit-smt deep/er/queries");
    workdir
        .save("fuzz.json", "fuzz --pass algebraic --rules r.rules --programs 20 --out deep/er/out");
    let replay = workdir.run(&["replay", "--format", "json", "--", CASE_FILE]);
    assert_eq!(replay.status, 1, "{}", replay.err);
    workdir.write("replay.json", &replay.out);

    let mut replay: serde_json::Value = serde_json::from_str(&replay.out).unwrap();
    assert_eq!(replay["cases"][0]["name"], NAME);
    let result = json!({
        "name": NAME, "verdict": "refuted", "seconds": 0.0, "reason": NAME, "notes": [NAME],
        "command": NAME, "counterexample": replay["cases"][0]["counterexample"].take(),
    });
    let tv = json!({
        "format": 1, "kind": "tv", "before": NAME, "after": NAME, "seconds": 0.0,
        "results": [result, { "name": NAME, "verdict": "bounded", "seconds": 0.0, "command": "" }],
    });
    workdir.write("tv.json", &tv.to_string());
    (workdir, ["prove.json", "fuzz.json", "replay.json", "tv.json"])
}

#[test]
fn no_rendering_lets_a_name_act() {
    let (workdir, files) = saved_runs();
    for (file, format) in files.into_iter().cartesian_product(FORMATS) {
        // With colour on, nothing strips escape sequences on their way out.
        let out = workdir
            .bash(&format!("CLICOLOR_FORCE=1 foldproof report {file} --format {format}"))
            .out;
        for hidden in ["\u{1b}[2J", "\u{9b}", "\u{7}", "\u{202e}", "\u{ffff}"] {
            assert!(!out.contains(hidden), "{file} as {format} has {hidden:?}");
        }
        let text = match format {
            "junit" => xml_text(&out),
            "markdown" => markdown_text(&out),
            "html" => {
                assert_eq!(out.matches("<script").count(), 1);
                let entities = [("&lt;", "<"), ("&gt;", ">"), ("&quot;", "\""), ("&amp;", "&")];
                entities.iter().fold(out, |text, (entity, c)| text.replace(entity, c))
            }
            "text" => out,
            _ => continue,
        };
        assert!(text.contains(SHOWN), "{file} as {format}:\n{text}");
    }
}

fn xml_text(xml: &str) -> String {
    let document = roxmltree::Document::parse(xml).unwrap();
    document.descendants().filter_map(|node| node.text()).collect()
}

/// Fails on any markup that a report does not use itself.
fn markdown_text(markdown: &str) -> String {
    let text = |event| match event {
        Event::Text(text) | Event::Code(text) => Some(text.into_string()),
        Event::Start(Tag::Heading { level, .. }) if level as u8 > 1 => None,
        Event::Start(
            Tag::Paragraph | Tag::CodeBlock(_) | Tag::Strong | Tag::List(_) | Tag::Item,
        ) => None,
        Event::End(_) => None,
        other => panic!("{other:?} in\n{markdown}"),
    };
    Parser::new_ext(markdown, Options::all() - Options::ENABLE_SMART_PUNCTUATION)
        .filter_map(text)
        .collect()
}

#[test]
fn a_command_survives_the_shell_and_no_name_steers_a_path() {
    let (workdir, _) = saved_runs();
    let replay: serde_json::Value = serde_json::from_str(&workdir.read("replay.json")).unwrap();
    let command = replay["cases"][0]["command"].as_str().unwrap();
    assert!(!command.contains(char::is_control));
    let again = workdir.bash(command);
    assert!(again.status == 1 && again.out.contains(SHOWN), "{command}: {}", again.err);

    let files = walkdir::WalkDir::new(workdir.0.path()).min_depth(1).into_iter().flatten();
    let names = files.map(|file| file.file_name().to_string_lossy().into_owned()).collect_vec();
    assert!(names.iter().any(|name| name.ends_with(".smt2")));
    assert!(!names.iter().any(|name| name == "ran" || name.contains("up<")), "{names:?}");
}

#[test]
fn messages_keep_names_as_text_too() {
    let name = "\"a\u{1b}[2J\"";
    let workdir = Workdir::with(&[
        ("p.ssa", &format!("function {name}(%\u{1b}[2J:8) {{ return %\u{1b}[2J }}")),
        ("left-out.rules", &format!("{name}: (i2i32 (i2imp a)) => a")),
        ("wrong.rules", &format!("{name}: (\u{1b}[2J a) => a")),
    ]);
    for line in [
        "run p.ssa",
        "run p.ssa --input 1",
        "fuzz --pass algebraic --rules left-out.rules",
        "prove wrong.rules",
    ] {
        let shown = workdir.bash(&format!("CLICOLOR_FORCE=1 foldproof {line} 2>&1")).out;
        assert!(shown.contains("[2J") && !shown.contains("\u{1b}[2J"), "{line}: {shown:?}");
    }
}
