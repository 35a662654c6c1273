//! Many programs on many threads. A program depends only on the seed and its number.

use crate::generate::{Limits, Scope};
use crate::oracle::{Coverage, Fault};
use crate::rule_form::RuleForm;
use crate::shard::Shard;
use crate::subject::Subject;
use foldproof_ir::case::Case;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

pub struct Campaign {
    pub subject: Subject,
    pub scope: Scope,
    pub seed: u64,
    /// How many the whole job has.
    pub programs: u64,
    pub shard: Shard,
    pub time: Option<Duration>,
    /// The campaign stops once this many programs have failed.
    pub max_failures: usize,
    pub jobs: usize,
}

pub struct Finding {
    /// Equal for the same fault. It depends on the failing program alone.
    pub identity: String,
    /// Reduced, and replayable on its own.
    pub case: Case,
    /// The fault as the reduced case shows it.
    pub fault: Fault,
    /// The rewrites that fire on the reduced case.
    pub rewrites: Vec<String>,
    /// The failing program's number in the whole job, from 1.
    pub found_after: u64,
    pub rule_form: Option<RuleForm>,
}

pub struct Summary {
    /// How many this shard tried.
    pub programs: u64,
    /// How many of them failed.
    pub failures: usize,
    /// The first failure of each identity.
    pub findings: Vec<Finding>,
    pub coverage: Coverage,
    /// Whether it was asked to stop before it was done.
    pub was_interrupted: bool,
}

impl Campaign {
    /// 100,000 programs of every kind, on every core.
    pub fn new(subject: Subject) -> Campaign {
        let jobs = std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
        Campaign {
            subject,
            scope: Scope::default(),
            seed: 0,
            programs: 100_000,
            shard: Shard::WHOLE,
            time: None,
            max_failures: usize::MAX,
            jobs,
        }
    }

    /// Calls `progress` after each program.
    pub fn run(&self, progress: &(dyn Fn() + Sync)) -> Summary {
        let started = Instant::now();
        let (next, failures) = (AtomicU64::new(0), AtomicUsize::new(0));
        let work = || {
            let mut generator = self.subject.generator(self.scope.clone(), Limits::default());
            let mut reducers = FxHashMap::default();
            let (mut checker, mut findings) = (self.subject.checker(), Vec::new());
            while failures.load(Relaxed) < self.max_failures
                && self.time.is_none_or(|time| started.elapsed() < time)
            {
                let number = self.shard.number(next.fetch_add(1, Relaxed));
                if number >= self.programs {
                    break;
                }
                let case = generator.numbered(self.seed, number);
                if let Some(fault) = checker.check(&case) {
                    failures.fetch_add(1, Relaxed);
                    let (blamed, reducer) = reducers.entry(fault.pass).or_insert_with(|| {
                        let blamed = self.subject.blamed(&fault);
                        let checker = blamed.checker();
                        (blamed, checker)
                    });
                    let case = blamed.minimize(&case, &fault, reducer);
                    findings.push(self.describe(blamed, case, fault, number));
                }
                progress();
            }
            (checker.coverage, findings)
        };

        let (mut coverage, mut findings) = (Coverage::default(), Vec::new());
        std::thread::scope(|scope| {
            for worker in (0..self.jobs).map(|_| scope.spawn(work)).collect_vec() {
                let (covered, found) =
                    worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
                coverage.merge(&covered);
                findings.extend(found);
            }
        });
        // Threads overshoot the last failure by varying amounts, which must not show.
        findings.sort_by_key(|finding| finding.found_after);
        findings.truncate(self.max_failures);
        let end = findings
            .get(self.max_failures.max(1) - 1)
            .map_or(self.programs, |last| last.found_after);
        let programs = next.into_inner().min(self.shard.share_of(end));
        let failures = findings.len();
        let findings = findings.into_iter().unique_by(|finding| finding.identity.clone()).collect();
        Summary { programs, failures, findings, coverage, was_interrupted: false }
    }

    fn describe(&self, blamed: &Subject, mut case: Case, original: Fault, number: u64) -> Finding {
        case.origin = Some(format!(
            "fuzz --pass {} --seed {}, program {}",
            self.subject.name,
            self.seed,
            number + 1
        ));
        let subject = blamed.as_in(&case);
        let mut checker = subject.checker();
        let fault = checker.check(&case).unwrap_or(original);
        let [rewrites, _] = subject.activity(&checker.coverage);
        let rewrites: Vec<_> =
            rewrites.into_iter().filter(|(_, fired)| *fired > 0).map(|(name, _)| name).collect();
        let identity = format!("{}: {}", blamed.name, rewrites.join(" and "));
        Finding { identity, case, fault, rewrites, found_after: number + 1, rule_form: None }
    }
}
