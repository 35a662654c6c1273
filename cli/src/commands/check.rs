//! `check`: the whole job on the built-in material.

use super::fuzz::Fuzzed;
use super::prove::Judge;
use super::replay::replay_all;
use crate::results::{Run, Status};
use crate::terminal::shell;
use crate::{args, files, rules};
use anyhow::Result;
use foldproof_fuzz::{Campaign, Subject};
use foldproof_verify::Options;
use itertools::Itertools;
use std::collections::HashSet;
use std::io::Write;
use std::time::Duration;

const PROGRAMS_PER_PASS: u64 = 20_000;
/// Generous, so that a busy machine does not leave a built-in rule unknown.
const TIMEOUT: Duration = Duration::from_secs(120);

pub fn run(args: &args::Check, out: &mut dyn Write) -> Result<Status> {
    let jobs = args.jobs.count();
    let prove = Judge::new(Options { timeout: TIMEOUT, ..Options::default() })
        .all(rules::builtin()?.into_iter().enumerate().collect(), jobs)?;
    let campaigns = Subject::built_in().chain([Subject::pipeline()]).map(|subject| {
        let campaign = Campaign { programs: PROGRAMS_PER_PASS, jobs, ..Campaign::new(subject) };
        let fuzzed = Fuzzed::by(&campaign, None);
        fuzzed.map(|fuzzed| fuzzed.results(&campaign, &HashSet::new()))
    });
    let fuzz = campaigns.try_collect()?;
    let mut cases = Vec::new();
    for file in foldproof_corpus::PROGRAM_FILES {
        cases.extend(
            files::parse_cases(file.path, file.text)?
                .into_iter()
                .map(|case| (file.path.to_owned(), case)),
        );
    }
    let replay = replay_all(&cases, &args::Retarget::default(), |_| shell::command(["check"]))?;
    super::print(Run::Check { prove, fuzz, replay }, &args.output, out)
}
