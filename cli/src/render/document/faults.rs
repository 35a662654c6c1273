//! Campaigns and replays.

use super::proofs::advice;
use super::{Item, Section, counts, extent};
use crate::results::{
    Agreements, Campaign, Changes, CompilerRun, Fault, Finding, ModeShare, Replay, Replayed,
    RuleForm, Status,
};
use crate::terminal::{counted, shell};
use itertools::Itertools;

/// A longer list of rewrites or guards is cut short.
const MOST_NAMED: usize = 16;

pub fn campaign(run: &Campaign) -> Section<'_> {
    let (pass, Campaign { programs, seconds, failing_programs, findings, .. }) = (run.name(), run);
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
    let details = validated.chain([compared]).chain(run.compiler.as_deref().map_or_else(
        || {
            [
                activity(rewrites.collect(), "rewrites fired"),
                activity(guards.collect(), "guards refused"),
            ]
            .concat()
        },
        compiler,
    ));
    Section {
        title: "Fuzzing".into(),
        subject: pass.into(),
        job: run.job.as_ref(),
        status: run.status(),
        items: grouped(findings, pass),
        breakdown: Vec::new(),
        extent: extent(*programs, "program", run.shard.as_deref(), *seconds),
        tally,
        details: details.collect(),
        seconds: *seconds,
    }
}

fn compiler(
    CompilerRun { exe, version, arguments, agreements, unread, changes, .. }: &CompilerRun,
) -> Vec<String> {
    let Agreements { agreed, permitted, unspecified } = agreements;
    let total: u64 = unread.values().sum();
    let mut lines = vec![format!(
        "programs: {agreed} agreed, {permitted} with permitted differences, \
         {unspecified} unspecified, {total} unread"
    )];
    let commonest =
        unread.iter().sorted_by_key(|(_, count)| std::cmp::Reverse(**count)).take(MOST_NAMED);
    lines.extend(commonest.map(|(what, count)| format!("  unread: {what} ({count})")));
    if let Some((setting, least)) = changes.iter().min_by_key(|(_, changes)| changes.percent()) {
        let all = changes.values().copied().fold(Changes::default(), Changes::plus);
        let [all, least] = [all, *least].map(Changes::percent);
        lines.push(format!(
            "the compiler changed {all}% of the programs, \
             and at least {least}% in each setting (the least in {setting})"
        ));
    }
    let named = [shell::words(exe.iter().chain(arguments)), version.clone()];
    lines.push(format!("compiler: {}", named.iter().filter(|part| !part.is_empty()).format(", ")));
    lines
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

/// Of a compiler's findings that have reduced to the same, only the first is listed.
fn grouped<'r>(findings: &'r [Finding], pass: &str) -> Vec<Item<'r>> {
    let look = |found: &'r Finding| {
        (found.new, found.reproducer.as_ref().map_or(&found.case, |reproducer| &reproducer.shows))
    };
    let groups = findings.iter().into_group_map_by(|&found| look(found));
    let item = |found| {
        let (first, others) = groups[&look(found)].split_first().expect("a group has its finding");
        let files = others.iter().map(|other| &other.case).join(", ");
        let is_listed = std::ptr::eq(*first, found);
        let alike = if is_listed && !others.is_empty() {
            format!("These are alike: {files}")
        } else {
            String::new()
        };
        Item { is_listed, alike, ..finding(found, pass) }
    };
    findings.iter().map(item).collect()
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
    if let Some(reproducer) = &finding.reproducer {
        item.context.push(reproducer.shows.clone());
        item.notes.push(format!("Without foldproof: {}", reproducer.command));
    }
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
