//! The one queue through which every engine is reached.
//!
//! An [`Agenda`] decides what to try next; the [`Queue`] runs its obligations in worker processes,
//! and owns the slots, deadlines, cancellation and the reuse of equal goals.

mod account;
mod goal;
mod heap;
mod memo;
mod pool;
mod process;
mod race;
mod serve;
pub(crate) mod wire;

use std::fmt;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use hornpipe_logic::{Cause, Outcome, System};

pub(crate) use self::account::{Account, Receipt};
pub use self::goal::{Answer, Goal, Reply, Syntax};
pub(crate) use self::goal::{Finding, Searched, horn_outcome};
pub(crate) use self::memo::Memo;
pub use self::pool::Pool;
pub(crate) use self::process::WORKER_ARGUMENT;
pub(crate) use self::race::Attempt;
pub(crate) use self::serve::serve;
pub use self::serve::{Start, exit_now};
use crate::limits::Limits;
use crate::observer::Observer;

/// How long to wait for workers that have been ended. A small one is gone in well under a
/// millisecond, and then leaves no zombie and counts in our CPU time; a large one is slow to go.
const FAREWELL: Duration = Duration::from_millis(20);

/// A goal, with why it arose and how long it may take.
#[derive(Debug)]
pub struct Obligation<Purpose> {
    /// What is asked.
    pub goal: Goal,
    /// Handed back with the reply.
    pub purpose: Purpose,
    /// The time after which its slot is wanted for something else.
    pub slice: Duration,
    /// What to call it in an [`Attempt`].
    pub title: String,
}

impl<Purpose> Obligation<Purpose> {
    /// The same obligation, for an agenda that contains the one that made it.
    pub fn map<Outer>(self, wrap: impl FnOnce(Purpose) -> Outer) -> Obligation<Outer> {
        let Self { goal, purpose, slice, title } = self;
        Obligation { goal, purpose: wrap(purpose), slice, title }
    }
}

/// The search for the answer to one input.
pub trait Agenda {
    /// What an obligation is for.
    type Purpose;

    /// The obligation for a free slot. The search is over when there is none and none is running.
    fn next(&mut self) -> Option<Obligation<Self::Purpose>>;

    /// Takes the reply to an obligation.
    fn record(&mut self, purpose: Self::Purpose, reply: Reply);

    /// Whether a running obligation still matters. If not it is cancelled, and gets no reply.
    fn wants(&self, purpose: &Self::Purpose) -> bool;

    /// Takes a finding that an engine reports while it goes on.
    fn notice(&mut self, _purpose: &Self::Purpose, _finding: Finding) {}

    /// Tells `observer` how far it has come. This is called at least after each reply and finding.
    fn tell(&mut self, _observer: &dyn Observer) {}

    /// A time at which to stop before the input's own deadline.
    fn cut_off(&self) -> Option<Instant> {
        None
    }
}

/// The way of one input to the [`Pool`], whose slots are divided among the queues that exist.
pub struct Queue {
    pool: Arc<Pool>,
    pub(crate) observer: Arc<dyn Observer>,
    /// Whether the process ends with this input.
    pub(crate) is_last: bool,
    attempts: Mutex<Vec<Attempt>>,
}

impl Queue {
    /// A queue that nobody observes.
    pub fn new(pool: Arc<Pool>) -> Self {
        pool.sharers.fetch_add(1, Ordering::Relaxed);
        Self { pool, observer: Arc::new(()), is_last: false, attempts: Mutex::default() }
    }

    /// The number of slots that it may use now.
    pub(crate) fn share(&self) -> usize {
        self.pool.share()
    }

    /// Where the time has gone, in the order of the attempts.
    pub fn take_attempts(&self) -> Vec<Attempt> {
        let mut attempts = std::mem::take(&mut *locked(&self.attempts));
        attempts.sort_by_key(|attempt| attempt.started);
        attempts
    }

    /// Answers a goal that needs no solver. A thread cannot be ended, so only the last input has
    /// that done in this process, which saves a round trip.
    pub(crate) fn prepare(&self, goal: Goal, limits: Limits) -> Reply {
        if !self.is_last {
            return self.ask(goal, limits);
        }
        let mut no_solver = |_: &System, _| Outcome::Unknown(Cause::Timeout);
        limits.run(move || goal.answer(limits.deadline, drop, &mut no_solver))
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        self.pool.sharers.fetch_sub(1, Ordering::Relaxed);
    }
}

impl fmt::Debug for Queue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Queue").field("pool", &self.pool).finish_non_exhaustive()
    }
}

pub(crate) fn locked<T>(mutex: &Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().expect("nothing panics while it holds one of the queue's locks")
}
