//! Survives a sweep that never returns. Nothing can stop a thread from outside, so the work runs
//! on one that can be abandoned, and it keeps its core until the process ends.

use foldproof_ir::Function;
use std::cell::OnceCell;
use std::panic::resume_unwind;
use std::sync::mpsc::{self, Receiver, TryRecvError};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

/// How long a sweep may take. Those of the built-in passes take microseconds.
pub const PATIENCE: Duration = Duration::from_secs(10);
/// A function gets the patience once more for each time that it has this many instructions.
const INSTRUCTIONS_PER_PATIENCE: usize = 1000;
const POLL_INTERVAL: Duration = Duration::from_millis(20);

#[derive(Default)]
struct Pulse {
    sweep: Option<Sweep>,
    is_abandoned: bool,
}

pub(crate) struct Sweep {
    pub pass: usize,
    pub given: Function,
    waited: Duration,
}

thread_local! {
    /// Set on a thread that is watched.
    static PULSE: OnceCell<Arc<Mutex<Pulse>>> = const { OnceCell::new() };
}

/// A panic under the lock reaches the caller by way of its thread, so the poison adds nothing.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn with_pulse<T>(body: impl FnOnce(&mut Pulse) -> T) -> Option<T> {
    PULSE.with(|pulse| pulse.get().map(|pulse| body(&mut lock(pulse))))
}

/// Starts the clock for the pass at this position, if the thread is watched.
pub(crate) fn enter_pass(pass: usize, given: &Function) {
    with_pulse(|pulse| {
        pulse.sweep = Some(Sweep { pass, given: given.clone(), waited: Duration::ZERO })
    });
}

pub(crate) fn sweep_returned() {
    with_pulse(|pulse| pulse.sweep.iter_mut().for_each(|sweep| sweep.waited = Duration::ZERO));
}

/// Stops the clock. A thread that has been given up for stuck ends here, as its work is accounted
/// for.
pub(crate) fn leave_pass() {
    let is_abandoned = with_pulse(|pulse| {
        pulse.sweep = None;
        pulse.is_abandoned
    });
    if is_abandoned == Some(true) {
        resume_unwind(Box::new(()));
    }
}

/// Work on a thread of its own. Dropping this abandons the thread.
pub(crate) struct Watched<T> {
    result: Receiver<T>,
    thread: Option<JoinHandle<()>>,
    pulse: Arc<Mutex<Pulse>>,
    patience: Duration,
    polled: Instant,
}

/// The work's result, or the sweep in which it is stuck.
pub(crate) type Outcome<T> = Result<T, Box<Sweep>>;

impl<T: Send + 'static> Watched<T> {
    pub fn spawn(patience: Duration, work: impl FnOnce() -> T + Send + 'static) -> Watched<T> {
        let ((sender, result), pulse) = (mpsc::channel(), Arc::<Mutex<Pulse>>::default());
        let (owner, shared) = (thread::current(), pulse.clone());
        let thread =
            thread::Builder::new().stack_size(foldproof_verify::stack_bytes()).spawn(move || {
                PULSE.with(|pulse| _ = pulse.set(shared));
                _ = sender.send(work());
                owner.unpark();
            });
        let thread = Some(thread.expect("the system can start a thread"));
        Watched { result, thread, pulse, patience, polled: Instant::now() }
    }

    /// `None` while the work goes on. Call [`pause`] between polls.
    pub fn poll(&mut self) -> Option<Outcome<T>> {
        match self.result.try_recv() {
            Ok(result) => Some(Ok(result)),
            Err(TryRecvError::Empty) => self.stuck().map(Err),
            Err(TryRecvError::Disconnected) => resume_unwind(self.thread.take()?.join().err()?),
        }
    }

    fn stuck(&mut self) -> Option<Box<Sweep>> {
        // A long gap means that the whole process stood still, as after Ctrl-Z.
        let gap = std::mem::replace(&mut self.polled, Instant::now()).elapsed();
        let mut pulse = lock(&self.pulse);
        let sweep = pulse.sweep.take_if(|sweep| {
            sweep.waited += gap.min(2 * POLL_INTERVAL);
            let shares = 1 + sweep.given.total_size() / INSTRUCTIONS_PER_PATIENCE;
            sweep.waited > self.patience.saturating_mul(shares as u32)
        })?;
        pulse.is_abandoned = true;
        Some(Box::new(sweep))
    }

    pub fn wait(mut self) -> Outcome<T> {
        loop {
            match self.poll() {
                Some(outcome) => return outcome,
                None => pause(),
            }
        }
    }
}

impl<T> Drop for Watched<T> {
    fn drop(&mut self) {
        lock(&self.pulse).is_abandoned = true;
    }
}

/// Sleeps until the next poll is due, or until some work that this thread spawned is done.
pub(crate) fn pause() {
    thread::park_timeout(POLL_INTERVAL);
}
