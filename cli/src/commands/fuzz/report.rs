//! A finished campaign, as its results.

use super::Fuzzed;
use super::kinds::Reported;
use super::saver::Saved;
use crate::baseline;
use crate::results::{self, Fault, Job, ModeShare, RuleForm, Share};
use crate::terminal::shell;
use foldproof_fuzz::{Campaign, Finding, Limits, Shard, Summary};
use itertools::Itertools;
use std::collections::HashSet;

type Known = HashSet<baseline::Finding>;

impl Fuzzed {
    /// `known` has the findings of a baseline.
    pub fn results(self, campaign: &Campaign<impl Reported>, known: &Known) -> results::Campaign {
        let Summary { programs, failures, findings, coverage, .. } = &self.summary;
        let modes = coverage.modes.iter().map(|(mode, share)| ModeShare {
            mode: mode.to_string(),
            share: Share { outputs: share.outputs, outputs_compared: share.compared },
        });
        let findings = findings.iter().zip(&self.saved);
        let results = results::Campaign {
            job: Some(job(campaign, known)),
            shard: (campaign.shard != Shard::WHOLE).then(|| campaign.shard.to_string()),
            pass: None,
            compiler: None,
            seed: campaign.seed,
            programs: *programs,
            seconds: self.seconds,
            failing_programs: *failures as u64,
            interrupted: self.summary.was_interrupted,
            stopped: self.summary.was_stopped,
            validated: campaign.validation.map(|_| {
                coverage.verdicts.iter().map(|(&name, &count)| (name.into(), count)).collect()
            }),
            coverage: modes.collect(),
            findings: findings.map(|(found, saved)| finding(found, saved, known)).collect(),
            rewrites: Vec::new(),
            guards: Vec::new(),
        };
        campaign.subject.complete(results, coverage)
    }
}

fn job<T>(campaign: &Campaign<T>, known: &Known) -> Job {
    let Campaign { scope, limits, seed, programs, time, validation, .. } = campaign;
    let instructions = Some(limits.instructions).filter(|&n| n != Limits::default().instructions);
    Job::new(scope.sizes, scope.controls, scope.unpreserved)
        .option("--seed", Some(seed))
        .option("--programs", (*programs < u64::MAX).then_some(programs))
        .option("--time", time.map(|time| time.as_secs_f64()))
        .option("--instructions", instructions)
        .option("--validate", validation.map(|_| ""))
        .option("--timeout", validation.map(|bounds| bounds.timeout.as_secs_f64()))
        .option("--unroll", validation.map(|bounds| bounds.trips))
        .digest("baseline", (!known.is_empty()).then(|| known.iter().sorted().collect_vec()))
}

fn finding(finding: &Finding, saved: &Saved, known: &Known) -> results::Finding {
    let Finding { identity, case, fault, rewrites, found_after, rule_form, .. } = finding;
    let (path, pass) = (saved.case.display().to_string(), case.pass.clone());
    results::Finding {
        identity: identity.clone(),
        case_text: case.to_string(),
        instructions: case.function.bodies().map(|body| body.function.size()).sum(),
        found_after: *found_after,
        new: !known.iter().any(|earlier| earlier.excuses(finding)),
        rewrites: rewrites.clone(),
        reproducer: saved.reproducer.clone(),
        rule_form: rule_form.as_ref().map(|form| RuleForm {
            rule: form.rule.to_string(),
            general_rule: form.general.as_ref().map(ToString::to_string),
            hints: (&form.diagnosis).into(),
        }),
        fault: Fault::new(fault, case, shell::command(["replay", &shell::path(&path)])),
        case: path,
        pass,
    }
}
