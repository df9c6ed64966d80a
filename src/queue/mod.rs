//! The one queue through which every engine is reached.
//!
//! An [`Agenda`] decides what to try next; the [`Queue`] runs its obligations in worker processes,
//! and owns the slots, deadlines, cancellation and the reuse of equal goals.

mod account;
mod goal;
mod heap;
mod process;
mod race;
mod serve;
pub(crate) mod wire;

use std::collections::BTreeMap;
use std::io;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock, mpsc};
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;

pub(crate) use self::account::{Account, Receipt};
pub(crate) use self::goal::horn_outcome;
pub use self::goal::{Answer, Finding, Goal, Reply, Searched, Syntax};
pub use self::process::WORKER_ARGUMENT;
use self::process::Worker;
pub use self::race::Attempt;
pub use self::serve::{Start, exit_now, serve};
use crate::backend::Backend;
use crate::limits::{Limits, no_thread, roomy_thread};

/// How long to wait for workers that have been ended. A small one is gone in well under a
/// millisecond, and then leaves no zombie and counts in our CPU time; a large one is slow to go.
const FAREWELL: Duration = Duration::from_millis(20);

/// The most bytes of goals whose answers are remembered.
const REMEMBERED_BYTES: usize = 16 << 20;

/// How much longer the slices of an external solver are, as it may take a second to start.
const DELEGATE_STRETCH: u32 = 5;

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
    fn notice(&mut self, _finding: Finding) {}

    /// A time at which to stop before the input's own deadline.
    fn cut_off(&self) -> Option<Instant> {
        None
    }
}

/// Worker processes, and the slots that they run in.
#[derive(Debug)]
pub struct Queue {
    program: PathBuf,
    jobs: usize,
    /// The number of inputs among which the slots are divided.
    sharers: AtomicUsize,
    idle: Mutex<Vec<Worker>>,
    remembered: Arc<Mutex<Remembered>>,
    /// The solver that takes the Horn engine's place, and the memory that it may use.
    delegate: OnceLock<(Arc<Backend>, u64)>,
}

/// Final answers, by the encoding of their goals.
#[derive(Debug, Default)]
struct Remembered {
    answers: FxHashMap<Vec<u8>, Answer>,
    bytes: usize,
}

impl Remembered {
    fn insert(&mut self, goal: Vec<u8>, answer: Answer) {
        if self.bytes > REMEMBERED_BYTES {
            *self = Self::default();
        }
        self.bytes += goal.len();
        self.answers.insert(goal, answer);
    }
}

impl Queue {
    /// A queue with `jobs` slots, whose workers are made by starting `program`. That is either the
    /// `hornpipe` binary of this version, or any program that calls [`serve`].
    pub fn new(program: PathBuf, jobs: usize) -> Self {
        Self {
            program,
            jobs: jobs.max(1),
            sharers: AtomicUsize::new(0),
            idle: Mutex::default(),
            remembered: Arc::default(),
            delegate: OnceLock::new(),
        }
    }

    /// Like [`Queue::new`], with a first worker that is forked from this process. It has no library
    /// to load, and may make its Z3 context while the caller reads the input.
    ///
    /// # Safety
    /// The process must have one thread, and no other queue.
    pub unsafe fn with_forked_worker(
        program: PathBuf,
        jobs: usize,
        start: Start,
    ) -> io::Result<Self> {
        // SAFETY: passed on to the caller.
        let worker = unsafe { Worker::fork(start) }?;
        heap::grow_in_large_steps();
        let queue = Self::new(program, jobs);
        locked(&queue.idle).push(worker);
        Ok(queue)
    }

    /// Does `work` on as many inputs at once as there are slots, and passes the results to `take`
    /// in the order of the inputs. The slots are divided among the inputs in progress.
    ///
    /// An error from `take` is returned once the inputs in progress are finished.
    pub fn each<Input: Sync, Output: Send, Error: From<io::Error>>(
        &self,
        inputs: &[Input],
        work: impl Fn(&Input) -> Output + Sync,
        mut take: impl FnMut(Output) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let started = AtomicUsize::new(0);
        let work_through = |results: mpsc::Sender<_>| {
            self.sharers.fetch_add(1, Ordering::Relaxed);
            loop {
                let position = started.fetch_add(1, Ordering::Relaxed);
                let Some(input) = inputs.get(position) else { break };
                if results.send((position, work(input))).is_err() {
                    break;
                }
            }
            self.sharers.fetch_sub(1, Ordering::Relaxed);
        };
        std::thread::scope(|scope| {
            let (sender, results) = mpsc::channel();
            for sender in std::iter::repeat_n(sender, self.jobs.min(inputs.len())) {
                roomy_thread().spawn_scoped(scope, || work_through(sender)).map_err(no_thread)?;
            }
            let mut early = BTreeMap::new();
            let mut due = 0;
            for (position, output) in results {
                early.insert(position, output);
                while let Some(output) = early.remove(&due) {
                    take(output)?;
                    due += 1;
                }
            }
            Ok(())
        })
    }

    /// Gives every Horn goal from now on to an external solver. Only the first call counts.
    pub fn delegate_to(&self, backend: Backend, memory: u64) {
        self.delegate.get_or_init(|| (Arc::new(backend), memory));
    }

    fn delegated<Purpose>(&self, obligation: Obligation<Purpose>) -> Obligation<Purpose> {
        let (Goal::Horn(system, strategy), Some((backend, memory))) =
            (&obligation.goal, self.delegate.get())
        else {
            return obligation;
        };
        Obligation {
            goal: Goal::External(Arc::clone(system), Arc::clone(backend), *memory),
            slice: obligation.slice.saturating_mul(DELEGATE_STRETCH),
            title: obligation.title.replace(strategy.name(), &backend.name),
            purpose: obligation.purpose,
        }
    }

    /// The number of slots that one input may use now.
    pub fn share(&self) -> usize {
        (self.jobs / self.sharers.load(Ordering::Relaxed).max(1)).max(1)
    }

    fn hire(&self) -> io::Result<Worker> {
        while let Some(mut worker) = locked(&self.idle).pop() {
            if worker.is_alive() {
                return Ok(worker);
            }
        }
        Worker::spawn(&self.program)
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        let workers = std::mem::take(&mut *locked(&self.idle));
        let limits = Limits { deadline: Instant::now() + FAREWELL, memory: u64::MAX };
        limits.run(|| drop(workers)).ok();
    }
}

fn locked<T>(mutex: &Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().expect("nothing panics while it holds one of the queue's locks")
}
