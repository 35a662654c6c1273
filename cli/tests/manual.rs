//! The commands that the manual and `--help` show are ones that work.

mod common;
#[path = "common/tools.rs"]
mod tools;

use common::Workdir;
use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

const PROGRAM: &str = "function f(%a:f32) flush {
    %b:f32 = fabs %a  %c:f32 = fmin %a, %b  return %c
}
input 0x00000001
pass algebraic
rule (fmin a (fabs a)) => a";
const MODULE: &str = "define float @f(float %a) {\nret float %a\n}";
const RULE: &str = "(fmin a (fabs a)) => a";

/// Makes the files that one command writes and another reads.
const PREPARATION: &str = "mkdir -p more findings src/mesa/src/compiler/nir
    cp mine.rules more; cp big.ssa findings
    mv nir_opt_algebraic.py src/mesa/src/compiler/nir
    for name in baseline mesa fuzz part-1; do foldproof prove mine.rules --format json > $name.json; done";

fn has_compiler(command: &str) -> bool {
    let has_lavapipe = || {
        fs::read_dir("/usr/share/vulkan/icd.d").is_ok_and(|mut drivers| {
            drivers.any(|driver| driver.unwrap().file_name().to_string_lossy().starts_with("lvp"))
        })
    };
    match command {
        _ if command.contains("--target ll") => tools::has_tool("llc-22", "LLVM"),
        _ if command.contains("--target vulkan") => tools::has("lavapipe", has_lavapipe()),
        _ => true,
    }
}

fn workdir() -> Workdir {
    let mesa = format!(
        "import nir_algebraic{}nir_algebraic.AlgebraicPass('p', [(('iadd', 'a', 0), 'a')])",
        "\n".repeat(2300)
    );
    let programs = ["before.ssa", "after.ssa", "big.ssa", "shader.ssa", "tint.ssa"];
    let mut files = programs.map(|name| (name, PROGRAM)).to_vec();
    files.extend([
        ("before.ll", MODULE),
        ("after.ll", MODULE),
        ("after.s", ".amdgcn_target \"amdgcn-amd-amdhsa--gfx1030\"\nf:\ns_setpc_b64 s[30:31]"),
        ("mine.rules", RULE),
        ("nir_opt_algebraic.py", &mesa),
        ("results.tsv", "iadd\t8\t-\t1 2\t3"),
        ("still-crashes", "#!/bin/sh\ngrep -q fmin \"$2\""),
        ("my-optimizer", "#!/bin/sh\ncp \"$1\" \"$3\""),
    ]);
    let workdir = Workdir::with(&files);
    for script in ["still-crashes", "my-optimizer"] {
        fs::set_permissions(workdir.0.path().join(script), fs::Permissions::from_mode(0o755))
            .unwrap();
    }
    symlink(env!("CARGO_BIN_EXE_foldproof"), workdir.0.path().join("foldproof")).unwrap();
    workdir
}

fn manual() -> Vec<String> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let pages = fs::read_dir(root.join("docs")).unwrap().map(|page| page.unwrap().path());
    let pages = pages.filter(|page| page.extension().is_some_and(|it| it == "md"));
    let texts = pages.chain([root.join("README.md")]).map(|page| fs::read_to_string(page).unwrap());
    let blocks = |text: String| {
        text.split("```").filter(|block| block.starts_with("sh\n")).collect::<String>()
    };
    texts.map(blocks).collect()
}

fn help(workdir: &Workdir) -> Vec<String> {
    let overview = workdir.run(&["--help"]).out;
    let listed = overview.lines().skip_while(|line| *line != "Commands:").skip(1);
    let commands = listed.map_while(|line| line.split_whitespace().next());
    let pages =
        commands.filter(|&command| command != "help").map(|it| workdir.run(&[it, "--help"]).out);
    let examples =
        |page: String| page.split_once("Examples:").expect(&page).1.replace("\n  ", "\n");
    pages.chain([overview.clone()]).map(examples).collect()
}

/// Without its comment, and with few programs.
fn shortened(line: &str) -> String {
    let mut words: Vec<_> = line.split(" # ").next().unwrap().split_whitespace().collect();
    if words[1] == "fuzz" {
        if let Some(count) = words.iter().position(|&word| word == "--programs") {
            words.drain(count..count + 2);
        }
        words.insert(2, "--programs 3");
    }
    words.join(" ")
}

#[test]
fn every_command_that_is_shown_runs() {
    let workdir = workdir();
    let run = |script: &str| {
        let home = workdir.0.path();
        let path = format!("{}:{}", home.display(), std::env::var("PATH").unwrap());
        let mut shell = workdir.command("bash");
        shell.args(["-o", "pipefail", "-c", script]).env("HOME", home).env("PATH", path);
        let output = shell.output().unwrap();
        let complaint = String::from_utf8_lossy(&output.stderr);
        assert!(matches!(output.status.code(), Some(0 | 1 | 3)), "{script}\n{complaint}");
    };
    run(PREPARATION);
    assert_eq!(workdir.json(&["report", "baseline.json"]).0, 1);
    let texts = [manual(), help(&workdir)].concat();
    let lines =
        texts.iter().flat_map(|text| text.lines()).filter(|it| it.starts_with("foldproof "));
    let mut commands: BTreeSet<_> = lines.map(shortened).collect();
    assert!(commands.len() > 50, "{commands:?}");
    // Another test runs these, which take long.
    commands.retain(|command| !["foldproof check", "foldproof prove"].contains(&command.as_str()));
    // No artifact shows a fault in a pass that is right.
    commands.retain(|command| !command.contains("fuzz/artifacts"));
    for command in commands.iter().filter(|command| has_compiler(command)) {
        run(command);
    }
}

#[test]
fn completions_offer_the_commands_that_are_for_users() {
    for shell in ["bash", "zsh", "fish"] {
        let script = Workdir::with(&[]).run(&["completions", shell]).out;
        assert!(script.contains("drop-guard") && !script.contains("vulkan-client"), "{shell}");
        assert!(script.contains("modifiers") && script.contains("llvm-opt"), "{shell}");
    }
}
