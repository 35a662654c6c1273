//! Real files and bad luck.

#[path = "../common/mod.rs"]
mod common;
mod files;
mod limits;
mod lost_answers;
mod processes;

use common::{Finished, Workdir};

const BINARY: &str = env!("CARGO_BIN_EXE_foldproof");

impl Workdir {
    /// Runs a shell script in which `$0` is the binary.
    fn script(&self, script: &str) -> Finished {
        let output = self.command("sh").args(["-c", script, BINARY]).output().unwrap();
        let [out, err] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
        Finished { status: output.status.code().unwrap_or(-1), out, err }
    }
}
