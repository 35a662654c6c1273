//! Results put into words and order, for text, Markdown, JUnit and HTML to lay out.

mod faults;
mod proofs;
mod validation;

use crate::results::{Counterexample, Job, Listings, Results, Run, Status, status_of};
use crate::terminal::escape::visible;
use foldproof_verify::Verdict;
use itertools::Itertools;

/// In a larger run, what holds is only counted.
const MOST_HOLDING_LISTED: usize = 40;

/// Its own strings are single lines without hidden characters; what it borrows is as it was read.
pub struct Document<'r> {
    /// Why the results are not those of a whole job.
    pub problems: Vec<String>,
    pub status: Status,
    pub sections: Vec<Section<'r>>,
}

/// One run.
#[derive(Default)]
pub struct Section<'r> {
    pub title: String,
    /// What was tested, if the title does not say.
    pub subject: String,
    pub job: Option<&'r Job>,
    pub status: Status,
    /// The most serious first.
    pub items: Vec<Item<'r>>,
    /// Lines that lead up to the extent and the tally.
    pub breakdown: Vec<String>,
    /// Such as `3 rules in 0.10 s`.
    pub extent: String,
    /// Such as `2 proved` and `1 refuted`.
    pub tally: Vec<(Status, String)>,
    /// Lines that follow them. Leading spaces nest one under another.
    pub details: Vec<String>,
    pub seconds: f64,
}

/// One rule, function or case.
#[derive(Default)]
pub struct Item<'r> {
    pub verdict: String,
    pub status: Status,
    /// Whether a baseline excuses it.
    pub is_known: bool,
    /// Whether text and Markdown show it. The others show every item.
    pub is_listed: bool,
    /// A word that goes with the verdict, such as `XFAIL`.
    pub qualifier: String,
    pub cause: String,
    pub file: String,
    /// Where it is, unless the name says so.
    pub place: String,
    pub name: String,
    /// The rule or the symptom, unless the name says it.
    pub statement: String,
    pub seconds: Option<f64>,
    /// Lines that go before the values.
    pub context: Vec<String>,
    pub counterexample: Option<&'r Counterexample>,
    pub listings: Option<&'r Listings>,
    /// Lines that go after them.
    pub notes: Vec<String>,
    /// Names the items that this one is listed in place of.
    pub alike: String,
    /// The text of the saved case.
    pub case: &'r str,
    pub command: String,
}

impl<'r> Document<'r> {
    pub fn of(Results { problems, run, .. }: &'r Results) -> Document<'r> {
        let (mut sections, mut problems) = (sections(run), problems.clone());
        let texts = sections.iter_mut().flat_map(Section::texts).chain(&mut problems);
        texts.for_each(|text| *text = visible(text));
        Document { problems, status: run.status(), sections }
    }
}

fn sections(run: &Run) -> Vec<Section<'_>> {
    match run {
        Run::Prove(run) => vec![proofs::section(run)],
        Run::Tv(run) => vec![validation::section(run)],
        Run::Fuzz(run) => vec![faults::campaign(run)],
        Run::Replay(run) => vec![faults::replay(run)],
        Run::Check { prove, fuzz, replay } => {
            let campaigns = fuzz.iter().map(faults::campaign);
            [proofs::section(prove)]
                .into_iter()
                .chain(campaigns)
                .chain([faults::replay(replay)])
                .collect()
        }
        Run::Several { runs } => runs.iter().flat_map(sections).collect(),
    }
}

impl Section<'_> {
    fn texts(&mut self) -> impl Iterator<Item = &mut String> {
        let lines = self.breakdown.iter_mut().chain(&mut self.details);
        let tally = self.tally.iter_mut().map(|(_, text)| text);
        let items = self.items.iter_mut().flat_map(Item::texts);
        [&mut self.title, &mut self.subject, &mut self.extent]
            .into_iter()
            .chain(lines)
            .chain(tally)
            .chain(items)
    }

    pub fn heading(&self) -> String {
        format!("{} {}", self.title, self.subject).trim_end().into()
    }

    pub fn listed(&self) -> impl Iterator<Item = &Item<'_>> {
        self.items.iter().filter(|item| item.is_listed)
    }
}

impl<'r> Item<'r> {
    fn texts(&mut self) -> impl Iterator<Item = &mut String> {
        let Item { verdict, qualifier, cause, file, place, name, statement, .. } = self;
        let lines = self.context.iter_mut().chain(&mut self.notes);
        let last = [&mut self.alike, &mut self.command];
        [verdict, qualifier, cause, file, place, name, statement]
            .into_iter()
            .chain(lines)
            .chain(last)
    }

    /// An item with a prover's verdict, and what that rests on.
    fn judged(verdict: &str, counterexample: Option<&'r Counterexample>) -> Item<'r> {
        Item {
            verdict: verdict.into(),
            status: status_of(verdict),
            ..Item::showing(counterexample)
        }
    }

    fn showing(counterexample: Option<&'r Counterexample>) -> Item<'r> {
        Item {
            counterexample,
            listings: counterexample.and_then(|found| found.listings.as_ref()),
            notes: counterexample.map(|found| found.notes.clone()).unwrap_or_default(),
            ..Item::default()
        }
    }

    /// The verdict with its qualifier.
    pub fn label(&self) -> String {
        match self.qualifier.as_str() {
            "" => self.verdict.clone(),
            qualifier => format!("{} ({qualifier})", self.verdict),
        }
    }
}

/// The less, the more serious.
fn seriousness(verdict: &str) -> Option<usize> {
    Verdict::NAMES.iter().rev().position(|&name| name == verdict)
}

fn tally(items: &[Item]) -> Vec<(Status, String)> {
    let verdicts = items.iter().counts_by(|item| item.verdict.as_str());
    counts(verdicts.into_iter().map(|(verdict, count)| (verdict, count as u64)))
}

/// The verdicts that occur, from the best news to the worst.
fn counts<'v>(verdicts: impl Iterator<Item = (&'v str, u64)>) -> Vec<(Status, String)> {
    let present = verdicts.filter(|&(_, count)| count > 0);
    let ranked = present.sorted_by_key(|&(name, _)| (seriousness(name), name)).rev();
    ranked.map(|(name, count)| (status_of(name), format!("{count} {name}"))).collect()
}

/// Such as `3 rules of shard 1/2 in 0.10 s`.
fn extent(count: u64, noun: &str, shard: Option<&str>, seconds: f64) -> String {
    let shard = shard.map(|shard| format!(" of shard {shard}")).unwrap_or_default();
    format!("{}{shard} in {seconds:.2} s", crate::terminal::counted(count, noun))
}
