//! z3 in processes of its own, so that its crash, hang or hunger costs one answer and no more.
//!
//! A worker reads questions from its standard input and writes replies back, one line of JSON each.
//! It dies when that socket closes, and so when we do.

use super::solver::{Question, Reply};
use rustix::process::{Signal, getpid, kill_process};
use serde::Serialize;
use std::cell::Cell;
use std::io::{self, BufRead, BufReader, ErrorKind, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError, mpsc};
use std::thread;
use std::time::Duration;

/// How long a worker may overrun a timeout before it is killed.
const GRACE: Duration = Duration::from_millis(500);
/// z3 recurses on the depth of a formula.
const SOLVER_STACK: usize = 256 << 20;
const OWN_STACK: usize = 16 << 20;

struct Pool {
    command: Command,
    idle: Vec<Worker>,
}

static POOL: Mutex<Option<Pool>> = Mutex::new(None);

thread_local! {
    static LOST: Cell<u64> = const { Cell::new(0) };
}

/// How many of this thread's questions were lost because a worker failed or could not be started.
/// What was concluded meanwhile is sound, but another try may conclude more.
pub fn lost_answers() -> u64 {
    LOST.get()
}

fn lost(why: String) -> Reply {
    LOST.set(LOST.get() + 1);
    Reply::Failed(why)
}

fn pool() -> MutexGuard<'static, Option<Pool>> {
    POOL.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Once one is made, z3 runs in other processes, started as needed. Until then it runs in this one.
///
/// Dropping it ends the idle workers. z3 stays out of this process even then, since a thread that
/// was abandoned may go on asking while the process exits.
#[must_use]
pub struct Isolation(());

impl Isolation {
    /// The command must call [`serve`].
    pub fn begin(mut command: Command) -> Isolation {
        // Its own group keeps Ctrl-C from looking like a crash.
        command.process_group(0).stderr(Stdio::null());
        *pool() = Some(Pool { command, idle: Vec::new() });
        Isolation(())
    }
}

impl Drop for Isolation {
    fn drop(&mut self) {
        if let Some(pool) = pool().as_mut() {
            pool.idle.clear();
        }
    }
}

/// How much stack a thread that proves should have.
pub fn stack_bytes() -> usize {
    if pool().is_some() { OWN_STACK } else { SOLVER_STACK }
}

pub fn ask(question: &Question) -> Reply {
    let worker = pool()
        .as_mut()
        .map(|pool| pool.idle.pop().map_or_else(|| Worker::start(&mut pool.command), Ok));
    let mut worker = match worker {
        None => return question.answer(),
        Some(Err(error)) => return lost(format!("it could not be started: {error}")),
        Some(Ok(worker)) => worker,
    };
    match worker.ask(question) {
        // It may be in any state now.
        Ok(Reply::Failed(why)) => lost(why),
        Ok(reply) => {
            if let Some(pool) = pool().as_mut() {
                pool.idle.push(worker);
            }
            reply
        }
        Err(error) if error.kind() == ErrorKind::WouldBlock => Reply::OutOfTime,
        Err(_) => lost("it crashed or ran out of memory".into()),
    }
}

struct Worker {
    process: Child,
    socket: BufReader<UnixStream>,
}

fn send(mut out: impl Write, message: &impl Serialize) -> io::Result<()> {
    out.write_all((serde_json::to_string(message)? + "\n").as_bytes())
}

impl Worker {
    fn start(command: &mut Command) -> io::Result<Worker> {
        let (ours, theirs) = UnixStream::pair()?;
        let theirs = OwnedFd::from(theirs);
        let process = command.stdin(theirs.try_clone()?).stdout(theirs).spawn();
        // While we hold its end too, we would not see it die.
        command.stdin(Stdio::null()).stdout(Stdio::null());
        Ok(Worker { process: process?, socket: BufReader::new(ours) })
    }

    fn ask(&mut self, question: &Question) -> io::Result<Reply> {
        let (socket, patience) = (self.socket.get_ref(), question.timeout.saturating_add(GRACE));
        socket.set_write_timeout(Some(patience))?;
        socket.set_read_timeout(Some(patience))?;
        send(socket, question)?;
        let mut line = String::new();
        self.socket.read_line(&mut line)?;
        Ok(serde_json::from_str(&line)?)
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

/// Makes this process a worker, in which z3 may allocate this many mebibytes.
pub fn serve(memory: u32) -> io::Result<()> {
    z3::set_global_param("memory_max_size", &memory.to_string());
    let (sender, questions) = mpsc::channel::<Question>();
    let die = || kill_process(getpid(), Signal::KILL);
    thread::Builder::new().stack_size(SOLVER_STACK).spawn(move || {
        let answer = |question: Question| send(io::stdout(), &question.answer());
        _ = std::panic::catch_unwind(|| questions.into_iter().try_for_each(answer));
        die()
    })?;
    for line in io::stdin().lines() {
        _ = sender.send(serde_json::from_str(&line?)?);
    }
    // An orderly exit would pull z3's statics from under a running query.
    Ok(die()?)
}
