//! `--target command`, with shell scripts for compilers.

use crate::common::Workdir;
use crate::{findings, text};

fn with_script(script: &str) -> Workdir {
    Workdir::with(&[("my compiler.sh", script)])
}

fn fuzz(directory: &Workdir, options: &str) -> (i32, serde_json::Value) {
    let line = format!("fuzz --format json --target command --exe sh {options} --");
    let finished =
        directory.run(&line.split_whitespace().chain(["my compiler.sh"]).collect::<Vec<_>>());
    (finished.status, serde_json::from_str(&finished.out).expect(&finished.err))
}

#[test]
fn a_compiler_that_changes_nothing_is_seen_to() {
    for language in ["ssa", "ll", "spv"] {
        let line = format!(
            "fuzz --target command --language {language} --programs 600 --exe cp -- {{input}} {{output}}"
        );
        let (status, run) = Workdir::with(&[]).judged(&line);
        assert_eq!((status, &run["permitted"]), (0, &0.into()), "{run}");
        assert!(run["agreed"].as_u64() > Some(550), "{run}");
        assert!(
            run["changes"].as_object().unwrap().values().all(|setting| setting["changed"] == 0)
        );
    }
}

#[test]
fn a_wrong_result_is_reduced_filed_once_and_shown_without_foldproof() {
    let directory = with_script("sed 's/ = xor / = or /'");
    let (status, run) = fuzz(&directory, "--language ll --programs 400 --jobs 1");
    let identities = |run| {
        findings(run)
            .iter()
            .map(|found| (text(&found["identity"]).to_owned(), found["found_after"].clone()))
            .collect::<Vec<_>>()
    };
    assert_eq!(status, 1);
    assert!(
        run["failing_programs"].as_u64() > Some(20) && findings(&run).len() == 2,
        "{:?}",
        identities(&run)
    );
    assert_eq!(
        identities(&run),
        identities(&fuzz(&directory, "--language ll --programs 400 --jobs 2").1)
    );
    for found in findings(&run) {
        assert_eq!(found["instructions"], 1);
        assert!(directory.shell(text(&found["reproducer"]["command"])).contains(" = or "));
        assert_eq!(directory.run(&["replay", text(&found["case"])]).status, 1);
        assert_eq!(directory.run(&["reduce", text(&found["case"])]).status, 1);
        assert_eq!(directory.run(&["replay", text(&found["case"]), "--", "-c", "cat"]).status, 0);
    }
}

#[test]
fn only_the_prover_sees_a_licence_that_is_gained() {
    let directory = with_script("sed 's/ = fmul \\([hfd]\\)/ = fmul nsz \\1/'");
    let options =
        "--language ll --programs 60 --instructions 3 --preserve signed-zero,inf,nan --timeout 30";
    assert_eq!(fuzz(&directory, options).0, 0);
    let (status, run) = fuzz(&directory, &format!("{options} --validate"));
    assert_eq!(
        (status, directory.run(&["replay", text(&findings(&run)[0]["case"])]).status),
        (1, 1)
    );
}

#[test]
fn a_crash_and_a_hang_are_traced_to_their_programs() {
    let script = |ending| {
        format!(
            "text=$(cat); case $text in *' = ineg '*) echo \"bad node $$\" >&2; {ending};; esac; echo \"$text\""
        )
    };
    let (status, run) = fuzz(&with_script(&script("kill -SEGV $$")), "--programs 100");
    let [crash] = findings(&run) else { panic!("{run}") };
    assert_eq!((status, &crash["instructions"]), (1, &1.into()));
    assert!(
        text(&crash["symptom"]).contains("SIGSEGV")
            && text(&crash["case_text"]).contains(" = ineg "),
        "{crash}"
    );
    assert!(run["agreed"].as_u64() > Some(50));

    let directory = with_script(&script("sleep 600 & echo $! >> sleepers; wait"));
    let (status, run) = fuzz(&directory, "--programs 8 --instructions 100 --timeout 0.3");
    assert_eq!((status, text(&findings(&run)[0]["identity"])), (1, "command: hang"));
    assert!(text(&findings(&run)[0]["case_text"]).contains(" = ineg "));
    directory.shell("sleep 1; for id in $(cat sleepers); do ! grep -qs 'sleep) [RS]' /proc/$id/stat || exit 1; done");
}

#[test]
fn what_cannot_be_read_is_counted_and_is_no_pass() {
    let (status, run) =
        fuzz(&with_script("sed 's/ = fdiv / = frem /'"), "--language ll --programs 200");
    assert_eq!(status, 3);
    assert!(run["unread"]["the instruction `frem`"].as_u64() > Some(0), "{run}");
}

#[test]
fn an_undef_in_place_of_a_result_is_wrong() {
    assert_eq!(
        fuzz(
            &with_script("sed 's/ret \\(.*\\) %.*/ret \\1 undef/'"),
            "--language ll --programs 4 --instructions 2"
        )
        .0,
        1
    );
}

#[test]
fn a_product_may_be_flushed_before_it_rounds_up() {
    let case = |factor| {
        format!(
            "function f(%a:f32) may-flush {{ %r:f32 = fmul %a, {factor}  return %r }}\ninput 0x00800000\n"
        )
    };
    let directory =
        Workdir::with(&[("tiny.ssa", &case("0x3f7fffff")), ("exact.ssa", &case("1.0"))]);
    let replay = |file| {
        directory
            .run(&[
                "replay",
                file,
                "--target=command",
                "--language=ll",
                "--exe=sed",
                "--",
                "s/ret float %.*/ret float 0.0/",
            ])
            .status
    };
    assert_eq!([replay("tiny.ssa"), replay("exact.ssa")], [0, 1]);
}

#[test]
fn a_command_in_a_strangers_case_is_not_run() {
    let case = "function f(%a:32) { return %a }\ninput 1\ntarget command\ncompiler \"sh\" \"-c\" \"touch ran; cat\"\n";
    let directory = Workdir::with(&[("case.ssa", case)]);
    let refused = directory.run(&["replay", "case.ssa"]);
    assert!(
        refused.status == 2 && refused.err.contains("-- -c 'touch ran; cat'"),
        "{}",
        refused.err
    );
    assert!(!directory.0.path().join("ran").exists());
    assert_eq!(
        directory.run(&["replay", "case.ssa", "--exe=sh", "--", "-c", "touch ran; cat"]).status,
        0
    );
    assert_eq!(directory.run(&["replay", "case.ssa"]).status, 0);
}

#[test]
fn a_compiler_that_cannot_be_used_is_bad_usage() {
    let lines = [
        ("--target llvm-op", "did you mean `llvm-opt`"),
        ("--target llc --exe llc-0", "install Debian's llvm"),
        ("--target spirv-opt --exe /nowhere/spirv-opt", "spirv-tools"),
        ("--target vulkan -- no-such-device", "Debian's"),
        ("--target aco -- polaris10", "no family of GFX9 to GFX11"),
        ("--target command", "needs --exe"),
        ("--target command --exe false", "fails on a trivial program"),
        ("--target command --exe cat --language ll --rounding rtz", "offers no mode"),
        ("--target llc --pass algebraic", "cannot be used with"),
        ("--pass algebraic --exe llc", "cannot be used with"),
        ("--seed 1", "required"),
    ];
    for (line, cause) in lines {
        let refused = Workdir::with(&[])
            .run(&["fuzz"].into_iter().chain(line.split(' ')).collect::<Vec<_>>());
        assert!(refused.status == 2 && refused.err.contains(cause), "{line}: {}", refused.err);
    }
}
