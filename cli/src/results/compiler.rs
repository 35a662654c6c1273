//! What a campaign says of a real compiler.

use foldproof_fuzz::add_counts;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

#[derive(Serialize, Deserialize)]
pub struct CompilerRun {
    pub target: String,
    pub exe: Option<String>,
    pub version: String,
    pub arguments: Vec<String>,
    /// What the compiler alone took over the programs, on all threads together.
    pub compiler_seconds: f64,
    #[serde(flatten)]
    pub agreements: Agreements,
    /// How many programs could not be judged, for each reason.
    pub unread: BTreeMap<String, u64>,
    /// For each setting. It is empty if the compiler gives only results.
    pub changes: BTreeMap<String, Changes>,
}

/// The programs that were judged and did not fail.
#[derive(Serialize, Deserialize)]
pub struct Agreements {
    pub agreed: u64,
    pub permitted: u64,
    pub unspecified: u64,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Changes {
    pub changed: u64,
    pub programs: u64,
}

/// What shows a finding without foldproof.
#[derive(Clone, Serialize, Deserialize)]
pub struct Reproducer {
    /// What goes wrong with which opcodes, once it is reduced.
    pub shows: String,
    pub files: Vec<String>,
    pub command: String,
}

impl Changes {
    pub fn plus(self, other: Changes) -> Changes {
        Changes { changed: self.changed + other.changed, programs: self.programs + other.programs }
    }

    pub fn percent(self) -> u64 {
        100 * self.changed / self.programs.max(1)
    }
}

impl CompilerRun {
    pub fn merge(&mut self, other: CompilerRun) {
        self.agreements.agreed += other.agreements.agreed;
        self.agreements.permitted += other.agreements.permitted;
        self.agreements.unspecified += other.agreements.unspecified;
        self.compiler_seconds += other.compiler_seconds;
        add_counts(&mut self.unread, &other.unread);
        for (setting, more) in other.changes {
            let changes = self.changes.entry(setting).or_default();
            *changes = changes.plus(more);
        }
    }
}
