//! Many programs on many threads. A program depends only on the seed and its number.

use crate::generate::{Generator, Limits, Scope};
use crate::oracle::{Coverage, Fault};
use crate::subject::Subject;
use foldproof_ir::case::Case;
use itertools::Itertools;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

pub struct Campaign {
    pub subject: Subject,
    pub scope: Scope,
    pub seed: u64,
    pub programs: u64,
    pub time: Option<Duration>,
    pub jobs: usize,
}

pub struct Finding {
    /// Reduced, and replayable on its own.
    pub case: Case,
    /// The fault as the reduced case shows it.
    pub fault: Fault,
    /// The rewrites that fire on the reduced case.
    pub rewrites: Vec<String>,
    /// How many programs it took, the failing one included.
    pub found_after: u64,
}

pub struct Summary {
    pub programs: u64,
    /// How many of them failed. A campaign stops at [`Campaign::MAX_FAILURES`].
    pub failures: usize,
    /// The first failure of each set of rewrites.
    pub findings: Vec<Finding>,
    pub coverage: Coverage,
}

impl Campaign {
    pub const MAX_FAILURES: usize = 1000;

    /// Calls `progress` after each program.
    pub fn run(&self, progress: &(dyn Fn() + Sync)) -> Summary {
        let started = Instant::now();
        let (next, failures) = (AtomicU64::new(0), AtomicUsize::new(0));
        let work = || {
            let mut generator =
                Generator::new(self.subject.rules(), self.scope.clone(), Limits::default());
            let (mut checker, mut findings) = (self.subject.checker(), Vec::new());
            while failures.load(Relaxed) < Self::MAX_FAILURES
                && self.time.is_none_or(|time| started.elapsed() < time)
            {
                let number = next.fetch_add(1, Relaxed);
                if number >= self.programs {
                    break;
                }
                let case = generator.numbered(self.seed, number);
                if let Some(fault) = checker.check(&case) {
                    failures.fetch_add(1, Relaxed);
                    let coverage = checker.coverage.take();
                    let case = self.subject.minimize(&case, &fault, &mut checker);
                    checker.coverage = coverage;
                    findings.push(self.describe(case, fault, number));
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
        findings.truncate(Self::MAX_FAILURES);
        let programs = match findings.get(Self::MAX_FAILURES - 1) {
            Some(last) => last.found_after,
            None => next.into_inner().min(self.programs),
        };
        let failures = findings.len();
        let findings = findings.into_iter().unique_by(|finding| finding.rewrites.clone()).collect();
        Summary { programs, failures, findings, coverage }
    }

    fn describe(&self, mut case: Case, original: Fault, number: u64) -> Finding {
        case.origin = Some(format!("fuzz --seed {}, program {}", self.seed, number + 1));
        let mut checker = Subject::of(&case).expect("a minimized case names its pass").checker();
        let fault = checker.check(&case).unwrap_or(original);
        Finding { case, fault, rewrites: checker.fired(), found_after: number + 1 }
    }
}
