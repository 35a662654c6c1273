use serde_json::Value;
use std::fs;
use std::process::Command;
use tempfile::TempDir;

pub struct Workdir(pub TempDir);

pub struct Finished {
    pub status: i32,
    pub out: String,
    pub err: String,
}

impl Workdir {
    pub fn with(files: &[(&str, &str)]) -> Workdir {
        let directory = tempfile::tempdir().unwrap();
        files.iter().for_each(|(name, text)| fs::write(directory.path().join(name), text).unwrap());
        Workdir(directory)
    }

    /// Without cargo's library path, the binary has to find Z3 on its own.
    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.0).env_remove("LD_LIBRARY_PATH");
        command.env("XDG_CACHE_HOME", self.0.path().join(".cache"));
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Finished {
        let output =
            self.command(env!("CARGO_BIN_EXE_foldproof")).args(arguments).output().unwrap();
        let [out, err] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Finished { status: output.status.code().unwrap(), out, err }
    }

    pub fn json(&self, arguments: &[&str]) -> (i32, Value) {
        let finished = self.run(&[arguments, &["--format", "json"]].concat());
        let value: Value = serde_json::from_str(&finished.out).expect(&finished.err);
        assert_eq!(value["format"], 1);
        (finished.status, value)
    }
}
