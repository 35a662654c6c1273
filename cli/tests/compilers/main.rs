//! Real compilers, and files in their languages.

mod command;
#[path = "../common/mod.rs"]
mod common;
mod promises;
mod real;
mod shaders;
mod texts;
#[path = "../common/tools.rs"]
mod tools;

use common::Workdir;
use serde_json::Value;
use std::process::Command;

impl Workdir {
    /// Runs a command line without quotes in it, which may end in `-- ARGS`.
    fn judged(&self, line: &str) -> (i32, Value) {
        let mut words: Vec<_> = line.split_whitespace().collect();
        words.splice(1..1, ["--format", "json"]);
        let finished = self.run(&words);
        (finished.status, serde_json::from_str(&finished.out).expect(&finished.err))
    }

    /// What a shell command prints, on either stream.
    fn shell(&self, command: &str) -> String {
        let output =
            Command::new("sh").args(["-c", command]).current_dir(&self.0).output().unwrap();
        let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        assert!(output.status.success(), "{command}: {said}");
        said
    }

    /// The verdict on each function, with the reason for one that is unsupported, but not its place.
    fn verdicts(&self, before: &str, after: &str) -> Vec<String> {
        let (_, run) = self.json(&["tv", before, after, "--timeout", "60"]);
        let verdict = |result: &Value| match text(&result["verdict"]) {
            "unsupported" => {
                let reason = text(&result["reason"]);
                let placed = reason
                    .split_once(": ")
                    .filter(|_| reason.starts_with(before) || reason.starts_with(after));
                format!("unsupported: {}", placed.map_or(reason, |(_, what)| what))
            }
            verdict => verdict.into(),
        };
        run["results"].as_array().unwrap().iter().map(verdict).collect()
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} is no text"))
}

fn findings(run: &Value) -> &[Value] {
    run["findings"].as_array().unwrap()
}
