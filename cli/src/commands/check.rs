//! `check`: the whole job on the built-in material.

use super::Report;
use super::cases::Replayed;
use super::fuzz::Fuzzed;
use super::prove::Judge;
use crate::results::{Results, Run};
use crate::{Status, args, files, rules};
use anyhow::Result;
use foldproof_fuzz::{Campaign, Subject};
use foldproof_verify::Options;
use itertools::Itertools;
use serde_json::{Value, json};
use std::io::Write;
use std::time::Duration;

const PROGRAMS_PER_PASS: u64 = 20_000;
/// Generous, so that a busy machine does not leave a built-in rule unknown.
const TIMEOUT: Duration = Duration::from_secs(120);

struct Checked {
    proofs: Results,
    campaigns: Vec<Fuzzed>,
    cases: Replayed,
}

pub fn run(args: &args::Check, out: &mut dyn Write) -> Result<Status> {
    let jobs = args.jobs.count();
    let proofs = Judge::new(Options { timeout: TIMEOUT, ..Options::default() })
        .all(rules::builtin()?.into_iter().enumerate().collect(), jobs)?;
    let proofs = Run::Prove(proofs).into();
    let campaigns = Subject::built_in().chain([Subject::pipeline()]).map(|subject| {
        let campaign = Campaign { programs: PROGRAMS_PER_PASS, jobs, ..Campaign::new(subject) };
        Fuzzed::by(&campaign, "findings".as_ref())
    });
    let campaigns = campaigns.try_collect()?;
    let mut cases = Vec::new();
    for file in foldproof_corpus::PROGRAM_FILES {
        cases.extend(
            files::parse_cases(file.path, file.text)?
                .into_iter()
                .map(|case| (file.path.to_owned(), case)),
        );
    }
    Checked { proofs, campaigns, cases: Replayed::of(&cases)? }.print(&args.output, out)
}

impl Report for Checked {
    fn status(&self) -> Status {
        self.campaigns
            .iter()
            .map(Report::status)
            .fold(self.proofs.run.status().max(self.cases.status()), Status::max)
    }

    fn text(&self) -> String {
        crate::render::results(&self.proofs, args::Format::Text)
            + &self.campaigns.iter().map(Report::text).join("")
            + &self.cases.text()
    }

    fn json(&self) -> Value {
        let campaigns = self.campaigns.iter().map(Report::json).collect_vec();
        json!({ "prove": self.proofs, "fuzz": campaigns, "replay": self.cases.json() })
    }
}
