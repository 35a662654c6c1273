//! Tries a campaign's programs, and hands over the first failure of each identity once every
//! earlier program is done. A position counts the programs of this shard alone.

use super::{Campaign, Examined, Tested};
use crate::finding::Finding;
use crate::generate::{Generator, Limits};
use crate::oracle::{Coverage, Fault, Symptom};
use crate::watchdog::{Watched, lock};
use foldproof_ir::case::Case;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::Instant;

/// Each hang costs the patience and then a core for good, so a campaign stops at this many.
const MAX_HANGS: usize = 3;

/// What the threads share.
struct Board<T> {
    campaign: Campaign<T>,
    started: Instant,
    next: AtomicU64,
    failures: AtomicUsize,
    is_closed: AtomicBool,
    /// One for each job.
    desks: Vec<Mutex<Desk>>,
    inbox: Mutex<Inbox>,
}

/// A job's state, which outlasts a thread that hangs.
#[derive(Default)]
struct Desk {
    /// The first of those that it has claimed.
    position: Option<u64>,
    programs: u64,
    coverage: Coverage,
}

#[derive(Default)]
struct Inbox {
    /// The failures that have not been taken, by position.
    failures: BTreeMap<u64, Failure>,
    /// The least position so far of each identity.
    first: FxHashMap<String, u64>,
}

struct Failure {
    hangs: bool,
    /// Only the first of an identity keeps its case.
    finding: Option<Box<Finding>>,
}

impl<T: Tested> Board<T> {
    fn generator(&self) -> Generator {
        let Campaign { subject, scope, limits, .. } = &self.campaign;
        subject.generator(scope.clone(), limits.clone())
    }

    fn program(&self, generator: &mut Generator, position: u64) -> Case {
        generator.numbered(self.campaign.seed, self.campaign.shard.number(position))
    }

    fn claim(&self, job: usize) -> Option<Range<u64>> {
        let Campaign { ref subject, ref limits, programs, shard, time, max_failures, .. } =
            self.campaign;
        let goes_on = !self.is_closed.load(SeqCst)
            && self.failures.load(SeqCst) < max_failures
            && time.is_none_or(|time| self.started.elapsed() < time);
        let end = shard.share_of(programs);
        let times_usual_size = limits.instructions.div_ceil(Limits::default().instructions).max(1);
        let share_of_one_job = end.div_ceil(self.desks.len() as u64);
        let batch = (subject.batch().div_ceil(times_usual_size) as u64).min(share_of_one_job);
        // Under the lock, so that `settled` never misses a position that is taken.
        let mut desk = lock(&self.desks[job]);
        let position = goes_on.then(|| self.next.fetch_add(batch, SeqCst));
        desk.position = position.filter(|&position| position < end);
        desk.position.map(|first| first..end.min(first + batch))
    }

    /// Every program before this position is done.
    fn settled(&self) -> u64 {
        let next = self.next.load(SeqCst);
        self.desks.iter().filter_map(|desk| lock(desk).position).fold(next, u64::min)
    }

    fn work(&self, job: usize) {
        let (mut generator, mut examine) =
            (self.generator(), self.campaign.subject.examiner(self.campaign.validation));
        while let Some(positions) = self.claim(job) {
            let cases = positions.clone().map(|position| self.program(&mut generator, position));
            let Examined { findings, coverage } = examine(cases.collect());
            findings
                .into_iter()
                .for_each(|(index, finding)| self.report(positions.start + index as u64, finding));
            let mut desk = lock(&self.desks[job]);
            desk.programs += positions.end - positions.start;
            desk.coverage.merge(&coverage);
        }
    }

    fn report(&self, position: u64, mut finding: Finding) {
        let hangs = matches!(finding.fault.symptom, Symptom::Hangs);
        let mut inbox = lock(&self.inbox);
        // After an interruption, a later program with this fault may have been filed already.
        if self.is_closed.load(SeqCst) {
            return;
        }
        let is_first = inbox.first.get(&finding.identity).is_none_or(|&first| position < first);
        let finding = is_first.then(|| {
            let displaced = inbox.first.insert(finding.identity.clone(), position);
            if let Some(later) = displaced.and_then(|later| inbox.failures.get_mut(&later)) {
                later.finding = None;
            }
            finding.found_after = self.campaign.shard.number(position) + 1;
            finding.case.origin = Some(self.campaign.origin(finding.found_after));
            Box::new(finding)
        });
        inbox.failures.insert(position, Failure { hangs, finding });
        self.failures.fetch_add(1, SeqCst);
    }

    fn report_hang(&self, job: usize, fault: Fault) {
        let mut desk = lock(&self.desks[job]);
        if let Some(position) = desk.position.take() {
            desk.programs += 1;
            let case = self.program(&mut self.generator(), position);
            self.report(position, self.campaign.subject.stuck(case, fault));
        }
    }
}

pub struct Search<T> {
    board: Arc<Board<T>>,
    /// The jobs that are running, and their threads.
    workers: Vec<(usize, Watched<()>)>,
    hangs: usize,
    pub failures: usize,
    /// How many programs it took to reach a limit on failures.
    pub stopped_after: Option<u64>,
}

impl<T: Tested> Search<T> {
    pub fn start(campaign: &Campaign<T>) -> Self {
        let jobs = 0..campaign.jobs.max(1);
        let board = Arc::new(Board {
            campaign: campaign.clone(),
            started: Instant::now(),
            next: 0.into(),
            failures: 0.into(),
            is_closed: false.into(),
            desks: jobs.clone().map(|_| Mutex::default()).collect(),
            inbox: Mutex::default(),
        });
        let workers = jobs.map(|job| (job, worker(&board, job))).collect();
        Search { board, workers, hangs: 0, failures: 0, stopped_after: None }
    }

    /// The findings that have become certain, unreduced.
    pub fn poll(&mut self) -> Vec<Finding> {
        self.workers.retain_mut(|(job, thread)| match thread.poll() {
            None => true,
            Some(Ok(())) => false,
            Some(Err(sweep)) => {
                self.board.report_hang(*job, Fault::stuck_in(*sweep));
                *thread = worker(&self.board, *job);
                true
            }
        });
        // After an interruption, what is missing will never come.
        let settled = if self.is_over() { u64::MAX } else { self.board.settled() };
        let mut findings = Vec::new();
        while let Some((position, failure)) = self.next_failure(settled) {
            self.failures += 1;
            self.hangs += usize::from(failure.hangs);
            findings.extend(failure.finding.map(|finding| *finding));
            if self.failures >= self.board.campaign.max_failures || self.hangs == MAX_HANGS {
                self.stopped_after = Some(position + 1);
                self.interrupt();
            }
        }
        findings
    }

    fn next_failure(&self, settled: u64) -> Option<(u64, Failure)> {
        // Threads overshoot the last failure by varying amounts, which must not show.
        let mut inbox = lock(&self.board.inbox);
        let first = inbox.failures.first_entry().filter(|_| self.stopped_after.is_none())?;
        (*first.key() < settled).then(|| first.remove_entry())
    }

    /// Does not wait for the programs under way, since one may be stuck.
    pub fn interrupt(&mut self) {
        self.board.is_closed.store(true, SeqCst);
        self.workers.clear();
    }

    pub fn is_over(&self) -> bool {
        self.workers.is_empty()
    }

    pub fn programs(&self) -> u64 {
        let done = || self.board.desks.iter().map(|desk| lock(desk).programs).sum();
        self.stopped_after.unwrap_or_else(done)
    }

    pub fn coverage(&self) -> Coverage {
        let mut total = self.board.campaign.subject.examiner(None)(Vec::new()).coverage;
        self.board.desks.iter().for_each(|desk| total.merge(&lock(desk).coverage));
        total
    }
}

fn worker<T: Tested>(board: &Arc<Board<T>>, job: usize) -> Watched<()> {
    let shared = board.clone();
    Watched::spawn(board.campaign.patience, move || shared.work(job))
}
