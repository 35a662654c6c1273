//! Many programs on many threads. A program depends only on the seed and its number, and its
//! fault's identity only on the program. So to file the first program of each identity gives the
//! same findings however the work is shared out.
//!
//! The calling thread runs no pass. It watches the threads that do, and takes their failures in
//! the order of the programs.

mod filing;
mod search;
mod tested;

pub use tested::{Examined, Tested};

use crate::finding::Finding;
use crate::generate::{Limits, Scope};
use crate::oracle::Coverage;
use crate::shard::Shard;
use crate::subject::Subject;
use crate::watchdog;
use filing::Filing;
use foldproof_verify::Bounds;
use search::Search;
use std::num::NonZeroUsize;
use std::time::Duration;

/// A fuzzing job. Start from [`Campaign::new`], and override fields.
#[derive(Clone)]
pub struct Campaign<T = Subject> {
    /// The passes or the compiler under test.
    pub subject: T,
    /// The sizes and modes that its programs have.
    pub scope: Scope,
    /// How large its programs get.
    pub limits: Limits,
    /// With a program's number, this decides the program.
    pub seed: u64,
    /// How many the whole job has, over all shards.
    pub programs: u64,
    /// The part of the job that runs here.
    pub shard: Shard,
    /// No program is started after this long.
    pub time: Option<Duration>,
    /// The campaign stops once this many programs have failed.
    pub max_failures: usize,
    /// How long a sweep may take before it counts as stuck.
    pub patience: Duration,
    /// Whether findings get their rule forms, which takes the prover.
    pub states_rules: bool,
    /// Whether to prove each run of a pass too, and within which limits.
    pub validation: Option<Bounds>,
    /// How many threads try programs. The findings do not depend on it.
    pub jobs: usize,
}

/// What a campaign did and found.
pub struct Summary {
    /// How many this shard tried.
    pub programs: u64,
    /// How many of them failed.
    pub failures: usize,
    /// The first failure of each identity, in the order of the programs.
    pub findings: Vec<Finding>,
    /// What the programs exercised, over all threads.
    pub coverage: Coverage,
    /// Whether it was asked to stop before it was done.
    pub was_interrupted: bool,
    /// Whether it stopped at `max_failures`, or because the pass kept hanging.
    pub was_stopped: bool,
}

/// Follows a campaign, on the thread that runs it.
pub trait Observer {
    /// Another program has been tried.
    fn advance(&mut self) {}

    /// No earlier program has this fault, and the case is final. The rule form comes later.
    fn file(&mut self, _: &Finding) {}

    /// Whether to stop, with what has been found so far.
    fn interrupts(&mut self) -> bool {
        false
    }
}

impl<F: Fn() + ?Sized> Observer for &F {
    fn advance(&mut self) {
        self();
    }
}

impl<T: Tested> Campaign<T> {
    /// 100,000 programs of every kind, on every core.
    pub fn new(subject: T) -> Self {
        Campaign {
            subject,
            scope: Scope::default(),
            limits: Limits::default(),
            seed: 0,
            programs: 100_000,
            shard: Shard::WHOLE,
            time: None,
            max_failures: usize::MAX,
            patience: watchdog::PATIENCE,
            states_rules: true,
            validation: None,
            jobs: std::thread::available_parallelism().map_or(1, NonZeroUsize::get),
        }
    }

    fn origin(&self, number: u64) -> String {
        let size = match self.limits.instructions {
            usual if usual == Limits::default().instructions => String::new(),
            other => format!(" --instructions {other}"),
        };
        let (name, version) = (self.subject.name(), self.subject.version());
        let origin = format!(
            "fuzz {} {name} --seed {}{size}, program {number}, {version}",
            T::OPTION,
            self.seed
        );
        origin.trim_end_matches([',', ' ']).into()
    }

    /// Calls `progress` once for each program.
    pub fn run(&self, mut progress: &dyn Fn()) -> Summary {
        self.run_with(&mut progress)
    }

    /// Runs to the end, or until the observer interrupts.
    pub fn run_with(&self, observer: &mut dyn Observer) -> Summary {
        let (mut search, mut filing) = (Search::start(self), Filing::new(self));
        let (mut announced, mut was_interrupted) = (0, false);
        loop {
            if observer.interrupts() {
                was_interrupted |= !search.is_over() || filing.is_reducing();
                search.interrupt();
                filing.hurry();
            }
            search.poll().into_iter().for_each(|finding| filing.add(finding));
            filing.poll(observer);
            while announced < search.programs() {
                observer.advance();
                announced += 1;
            }
            if search.is_over() && filing.is_done() {
                break;
            }
            watchdog::pause();
        }
        Summary {
            programs: search.programs(),
            failures: search.failures,
            findings: filing.into_findings(),
            coverage: search.coverage(),
            was_interrupted,
            was_stopped: search.stopped_after.is_some(),
        }
    }
}
