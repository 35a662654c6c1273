//! Campaigns and replays.

use super::proofs::advice;
use super::{Item, Section, counts, extent};
use crate::Status;
use crate::render::{counted, shell};
use crate::results::{Campaign, Fault, Finding, ModeShare, Replay, Replayed, RuleForm};
use itertools::Itertools;

/// A longer list of rewrites or guards is cut short.
const MOST_NAMED: usize = 16;

pub fn campaign(run: &Campaign) -> Section<'_> {
    let Campaign { pass, programs, seconds, failing_programs, findings, .. } = run;
    let mut tally = vec![match failing_programs {
        0 => (Status::Holds, "no faults".into()),
        _ => {
            let found = counted(findings.len(), "finding");
            (
                Status::Refuted,
                format!("{found} in {}", counted(failing_programs, "failing program")),
            )
        }
    }];
    tally.extend(run.interrupted.then(|| (Status::Undecided, "interrupted".into())));
    tally.extend(run.stopped.then(|| (Status::Undecided, "stopped early".into())));

    let mut compared = format!("{:.0}% of outputs were compared", run.coverage.overall.percent());
    if let Some(ModeShare { mode, share }) = &run.coverage.least_compared {
        let least = share.percent().floor();
        compared += &format!(", and at least {least:.0}% in each mode (the least in {mode})");
    }
    let validated = run.validated.iter().map(|verdicts| {
        let verdicts = verdicts.iter().map(|(verdict, &count)| (verdict.as_str(), count));
        format!("validated: {}", counts(verdicts).into_iter().map(|(_, text)| text).format(", "))
    });
    let rewrites = run.rewrites.iter().map(|rewrite| (&rewrite.name, rewrite.fired));
    let guards = run.guards.iter().map(|guard| (&guard.name, guard.refused));
    let details = validated
        .chain([compared])
        .chain(activity(rewrites.collect(), "rewrites fired"))
        .chain(activity(guards.collect(), "guards refused"));
    Section {
        title: "Fuzzing".into(),
        subject: pass.clone(),
        job: run.job.as_ref(),
        status: run.status(),
        items: findings.iter().map(|found| finding(found, pass)).collect(),
        breakdown: Vec::new(),
        extent: extent(*programs, "program", run.shard.as_deref(), *seconds),
        tally,
        details: details.collect(),
        seconds: *seconds,
    }
}

/// How many of some rewrites or guards acted, how often, and which never did.
fn activity(counts: Vec<(&String, u64)>, acted: &str) -> Vec<String> {
    let (idle, active): (Vec<_>, Vec<_>) = counts.iter().partition(|(_, count)| *count == 0);
    let listed = |label, items: Vec<String>| {
        let more = if items.len() > MOST_NAMED { ", ..." } else { "" };
        let line = format!("  {label}: {}{more}", items.iter().take(MOST_NAMED).format(", "));
        (!items.is_empty()).then_some(line)
    };
    let mut lines = vec![format!("{} of {} {acted}", active.len(), counts.len())];
    let rarest_first = active.into_iter().sorted_by_key(|&(_, count)| count);
    let rarest_first = rarest_first.map(|(name, count)| format!("{name} ({count})"));
    lines.extend(listed("rarest first", rarest_first.collect()));
    lines.extend(listed("never", idle.into_iter().map(|(name, _)| name.clone()).collect()));
    lines
}

fn fault<'r>(file: &str, fault: &'r Fault) -> Item<'r> {
    let shown = Item::showing(fault.counterexample.as_ref());
    Item {
        verdict: "fault".into(),
        status: Status::Refuted,
        is_listed: true,
        file: file.into(),
        name: file.into(),
        statement: fault.symptom.clone(),
        listings: shown.listings.or(fault.listings.as_ref()),
        command: match fault.command.as_str() {
            "" => shell::command(["replay", &shell::path(file)]),
            command => command.into(),
        },
        ..shown
    }
}

fn finding<'r>(finding: &'r Finding, pass: &str) -> Item<'r> {
    let mut item = fault(&finding.case, &finding.fault);
    if !finding.new {
        (item.verdict, item.is_known) = ("known fault".into(), true);
    }
    item.case = &finding.case_text;
    let pass = finding.pass.as_deref().unwrap_or(pass).to_owned();
    let rewrites = (!finding.rewrites.is_empty()).then(|| finding.rewrites.join(" and "));
    let culprit = [pass].into_iter().chain(rewrites).join(": ");
    let after = counted(finding.found_after, "program");
    item.context.push(format!("by {culprit}, found after {after}"));
    if let Some(RuleForm { rule, general_rule, hints }) = &finding.rule_form {
        item.cause = hints.cause.clone();
        item.notes.push(format!("As a rule: {rule}"));
        item.notes.extend(general_rule.iter().map(|rule| format!("More generally: {rule}")));
        item.notes.push(advice(hints));
    }
    item
}

pub fn replay(run: &Replay) -> Section<'_> {
    let tally = match run.faults() {
        0 => (Status::Holds, "no faults".into()),
        count => (Status::Refuted, counted(count, "fault")),
    };
    Section {
        title: "Replay".into(),
        status: run.status(),
        items: run.cases.iter().sorted_by_key(|case| case.fault.is_none()).map(case).collect(),
        extent: format!("{} replayed", counted(run.cases.len(), "case")),
        tally: vec![tally],
        seconds: run.seconds,
        ..Section::default()
    }
}

fn case(Replayed { case, name, fault: found }: &Replayed) -> Item<'_> {
    let passed = || Item { verdict: "passed".into(), file: case.clone(), ..Item::default() };
    let item = found.as_ref().map_or_else(passed, |found| fault(case, found));
    Item { place: case.clone(), name: name.clone(), ..item }
}
