//! Verdicts on rules, the most serious first.

use super::{Item, MOST_HOLDING_LISTED, Section, extent, seriousness, tally};
use crate::results::{Filter, Hints, Proof, Proofs};
use crate::terminal::{counted, shell};
use foldproof_verify::Cause;
use itertools::Itertools;
use std::hash::Hash;

/// A longer list of a line's other rules is cut short.
const MOST_NAMED: usize = 3;

pub fn section(run: &Proofs) -> Section<'_> {
    let ranked = run.results.iter().sorted_by_key(|proof| rank(proof)).collect_vec();
    let failing = ranked.iter().filter(|proof| is_listed(run, proof) && !proof.judgement.holds());
    let groups = failing.copied().into_group_map_by(|proof| group(proof));
    let items = ranked.iter().map(|&proof| match groups.get(&group(proof)).map(Vec::as_slice) {
        Some([first, rest @ ..]) if std::ptr::eq(*first, proof) => {
            Item { is_listed: true, alike: alike(rest), ..item(proof) }
        }
        _ => Item { is_listed: proof.judgement.holds() && is_listed(run, proof), ..item(proof) },
    });
    let items = items.collect_vec();
    Section {
        title: "Proofs".into(),
        job: run.job.as_ref(),
        breakdown: breakdown(&run.results),
        extent: extent(items.len() as u64, "rule", run.shard.as_deref(), run.seconds),
        tally: tally(&items),
        status: run.status(),
        seconds: run.seconds,
        items,
        ..Section::default()
    }
}

/// The less, the more serious.
fn rank(proof: &Proof) -> impl Ord + use<> {
    let cause = Cause::ALL.iter().position(|cause| Some(cause.name()) == proof.judgement.cause());
    (seriousness(&proof.judgement.verdict), cause, proof.condition().is_some())
}

/// What the rules that one line of Python makes have in common, if they fail alike.
fn group(proof: &Proof) -> impl Eq + Hash {
    let Proof { file, line, rule, mesa, judgement, .. } = proof;
    let is_alone = mesa.is_none() || file == "-e";
    let remedies = judgement.hints.as_ref().map(|hints| &hints.holds_if);
    let failure = (&judgement.verdict, judgement.cause(), remedies);
    let lacking = judgement.reason.as_ref().filter(|_| judgement.verdict == "unsupported");
    (file, line, is_alone.then_some(rule), failure, proof.condition(), proof.test_status(), lacking)
}

fn is_expected_to_fail(proof: &Proof) -> bool {
    proof.test_status() == Some("XFAIL")
}

fn is_listed(run: &Proofs, proof @ Proof { judgement, .. }: &Proof) -> bool {
    let Filter { show, every_driver } = &run.filter;
    let is_asked = show.iter().any(|kind| {
        *kind == judgement.verdict || Some(kind.as_str()) == judgement.cause() || kind == "all"
    });
    let is_notable = !judgement.holds()
        || run.results.len() <= MOST_HOLDING_LISTED
        || is_expected_to_fail(proof);
    (if show.is_empty() { is_notable } else { is_asked })
        && !proof.is_known()
        && !(*every_driver && proof.condition().is_some())
}

fn item(proof @ Proof { name, rule, file, line, judgement, .. }: &Proof) -> Item<'_> {
    let is_inline = file == "-e";
    let mut item = Item {
        is_known: proof.is_known(),
        qualifier: proof.test_status().unwrap_or_default().into(),
        cause: judgement.cause().unwrap_or_default().into(),
        file: if is_inline { String::new() } else { file.clone() },
        place: if is_inline { String::new() } else { format!("{file}:{line}") },
        name: if name == rule { String::new() } else { name.clone() },
        statement: rule.clone(),
        seconds: Some(proof.seconds),
        ..Item::judged(&judgement.verdict, judgement.counterexample.as_ref())
    };
    if name == file {
        // It stands for a whole file that could not be read.
        (item.place, item.statement) = Default::default();
    }
    if !judgement.holds() {
        item.context.extend(proof.condition().map(|condition| format!("enabled by {condition}")));
        item.context.extend(judgement.reason.iter().flat_map(|why| why.lines()).map(String::from));
        item.notes.extend(judgement.hints.as_ref().map(advice));
        item.command =
            proof.command.clone().unwrap_or_else(|| shell::command(["prove", "-e", rule]));
    } else if is_expected_to_fail(proof) {
        item.context.push("It holds, although it is marked as failing Mesa's test.".into());
    }
    item
}

fn alike(others: &[&Proof]) -> String {
    let more = if others.len() > MOST_NAMED { ", ..." } else { "" };
    let names = others.iter().take(MOST_NAMED).map(|proof| &proof.name).format(", ");
    match others.len() {
        0 => String::new(),
        count => {
            format!(
                "The same goes for {} from this line: {names}{more}",
                counted(count, "more rule")
            )
        }
    }
}

fn breakdown(results: &[Proof]) -> Vec<String> {
    let mut lines = Vec::new();
    let causes = results.iter().filter_map(|proof| proof.judgement.cause()).counts();
    if causes.values().sum::<usize>() > 1 {
        let present = Cause::ALL
            .iter()
            .filter_map(|cause| Some(format!("{} {}", causes.get(cause.name())?, cause.name())));
        lines.push(format!("refuted, by cause: {}", present.format(", ")));
    }
    let [known, new] =
        [false, true].map(|new| results.iter().filter(|proof| proof.new == Some(new)).count());
    if new + known > 0 {
        lines.push(format!("of those that do not hold, the baseline has {known} and lacks {new}"));
    }
    lines
}

/// The edit to make.
pub fn advice(Hints { holds_if, holds_if_complete, cause }: &Hints) -> String {
    let Some(remedies) = holds_if else {
        let finding = match cause.as_str() {
            "values" => "It is wrong on ordinary values",
            "rounding" => "It was found wrong only where something rounds",
            "one-bit" => "It is wrong only for integers of 1 bit",
            "special-values" => "It is wrong on special values",
            _ => "Its cause is unclear",
        };
        let search = if *holds_if_complete {
            "no licence or mode makes it hold"
        } else {
            "no licence or mode was shown to make it hold"
        };
        return format!("{finding}, and {search}.");
    };
    let doubt = if *holds_if_complete { "" } else { " Less may do." };
    let licences = remedies.iter().filter(|remedy| remedy.starts_with('n')).join(" and ");
    let edits = remedies.iter().filter_map(|remedy| match remedy.as_str() {
        "keep-denormals" => Some("apply it only where denormals are kept".into()),
        "rtne" => Some("apply it only where results round to nearest-even".into()),
        "inexact" => Some("mark it inexact with ~".into()),
        _ => None,
    });
    let edits = (!licences.is_empty()).then(|| format!("add {licences}")).into_iter().chain(edits);
    format!("To make it hold, {}.{doubt}", { edits }.join(", and "))
}
