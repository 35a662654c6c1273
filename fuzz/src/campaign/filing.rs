//! Reduces each new finding, hands it to the observer, and then works out its rule form, all while
//! the search goes on.

use super::{Campaign, Observer, Tested};
use crate::finding::Finding;
use crate::watchdog::Watched;
use std::collections::VecDeque;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

/// How long reductions may go on after an interruption. Most take a hundredth of that.
const GRACE: Duration = Duration::from_secs(1);

/// One step of the work on findings.
#[derive(Default)]
struct Stage {
    waiting: VecDeque<Finding>,
    /// Each with the finding as it was, in case the pass hangs.
    running: Vec<(Watched<Finding>, Finding)>,
}

impl Stage {
    fn is_idle(&self) -> bool {
        self.waiting.is_empty() && self.running.is_empty()
    }

    /// Returns the findings that are through, and starts on more.
    fn poll<T, Step>(&mut self, campaign: &Campaign<T>, step: impl Fn() -> Step) -> Vec<Finding>
    where
        Step: FnOnce(Finding) -> Finding + Send + 'static,
    {
        let mut through = Vec::new();
        self.running.retain_mut(|(thread, before)| {
            let Some(outcome) = thread.poll() else { return true };
            through.push(outcome.unwrap_or_else(|_| before.clone()));
            false
        });
        while self.running.len() < campaign.jobs.max(1)
            && let Some(finding) = self.waiting.pop_front()
        {
            let (step, before) = (step(), finding.clone());
            self.running.push((Watched::spawn(campaign.patience, move || step(finding)), before));
        }
        through
    }
}

pub struct Filing<'c, T> {
    campaign: &'c Campaign<T>,
    reducing: Stage,
    stating: Stage,
    done: Vec<Finding>,
    /// Set by an interruption.
    deadline: Arc<OnceLock<Instant>>,
}

impl<'c, T: Tested> Filing<'c, T> {
    pub fn new(campaign: &'c Campaign<T>) -> Self {
        let (reducing, stating, done, deadline) = Default::default();
        Filing { campaign, reducing, stating, done, deadline }
    }

    pub fn add(&mut self, finding: Finding) {
        self.reducing.waiting.push_back(finding);
    }

    pub fn hurry(&mut self) {
        self.deadline.get_or_init(|| Instant::now() + GRACE);
    }

    pub fn poll(&mut self, observer: &mut dyn Observer) {
        let reduced = self.reducing.poll(self.campaign, || {
            let (subject, deadline) = (self.campaign.subject.clone(), self.deadline.clone());
            move |finding: Finding| subject.reduced(finding, &|| is_past(&deadline))
        });
        reduced.iter().for_each(|finding| observer.file(finding));
        self.stating.waiting.extend(reduced);

        // The prover cannot be interrupted, so it gets nothing new once time is short.
        if !self.campaign.states_rules || self.deadline.get().is_some() {
            self.done.extend(self.stating.waiting.drain(..));
        }
        self.done.extend(self.stating.poll(self.campaign, || {
            let subject = self.campaign.subject.clone();
            move |finding: Finding| Finding { rule_form: subject.rule_form(&finding), ..finding }
        }));
    }

    pub fn is_reducing(&self) -> bool {
        !self.reducing.is_idle()
    }

    pub fn is_done(&self) -> bool {
        self.reducing.is_idle() && self.stating.is_idle()
    }

    pub fn into_findings(mut self) -> Vec<Finding> {
        self.done.sort_by_key(|finding| finding.found_after);
        self.done
    }
}

fn is_past(deadline: &OnceLock<Instant>) -> bool {
    deadline.get().is_some_and(|&deadline| Instant::now() > deadline)
}
