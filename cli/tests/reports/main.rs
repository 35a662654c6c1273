//! The renderings of results, and the merging of shards.

mod browser;
#[path = "../common/mod.rs"]
mod common;
mod names;
mod page;
mod renderings;
mod shards;
#[path = "../common/tools.rs"]
mod tools;

use common::{Finished, Workdir};
use std::process::Command;
use tools::has_tool;

const FORMATS: [&str; 5] = ["text", "json", "junit", "markdown", "html"];

impl Workdir {
    /// Runs a command line without quotes in it.
    fn line(&self, line: &str) -> Finished {
        self.run(&line.split_whitespace().collect::<Vec<_>>())
    }

    /// The same, with its JSON going to a file. Returns the status.
    fn save(&self, file: &str, line: &str) -> i32 {
        let finished = self.line(&format!("{line} --format json"));
        assert!(!finished.out.is_empty(), "{line}: {}", finished.err);
        self.write(file, &finished.out);
        finished.status
    }

    fn write(&self, file: &str, text: &str) {
        std::fs::write(self.0.path().join(file), text).unwrap();
    }

    fn read(&self, file: &str) -> String {
        std::fs::read_to_string(self.0.path().join(file)).unwrap()
    }

    /// Runs a script in which `foldproof` is the binary under test.
    fn bash(&self, script: &str) -> Finished {
        let binary = std::path::Path::new(env!("CARGO_BIN_EXE_foldproof"));
        let path = std::env::var("PATH").unwrap();
        let output = Command::new("bash")
            .args(["-c", script])
            .current_dir(&self.0)
            .env("PATH", format!("{}:{path}", binary.parent().unwrap().display()))
            .env("XDG_CACHE_HOME", self.0.path().join(".cache"))
            .env("PARALLEL_HOME", self.0.path())
            .output()
            .unwrap();
        let [out, err] =
            [output.stdout, output.stderr].map(|text| String::from_utf8(text).unwrap());
        Finished { status: output.status.code().unwrap(), out, err }
    }
}
