//! The worker processes that all inputs share, and the answers that they have given.

use std::collections::BTreeMap;
use std::io;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock, Mutex, OnceLock, mpsc};
use std::time::Duration;

use super::process::Worker;
use super::{Answer, FAREWELL, Goal, Memo, Obligation, Start, heap, locked};
use crate::backend::Backend;
use crate::limits::{Limits, no_thread, roomy_thread};
use crate::memory::{Deep, affordable_jobs};

/// How much longer the slices of an external solver are, as it may take a second to start.
const DELEGATE_STRETCH: u32 = 5;

/// Worker processes, and the slots that they run in.
#[derive(Debug)]
pub struct Pool {
    pub(super) program: PathBuf,
    /// `None` for the number of cores.
    jobs: Option<NonZeroUsize>,
    /// The number of inputs among which the slots are divided.
    pub(super) sharers: AtomicUsize,
    pub(super) idle: Mutex<Vec<Worker>>,
    /// Each with the most time for which it serves.
    pub(super) remembered: Deep<Arc<Memo<(Answer, Duration)>>>,
    /// The solver that takes the Horn engine's place, and the memory that it may use.
    delegate: OnceLock<(Arc<Backend>, u64)>,
}

impl Pool {
    /// A pool with `jobs` slots, whose workers are made by starting `program`.
    pub fn new(program: PathBuf, jobs: Option<NonZeroUsize>) -> Self {
        Self {
            program,
            jobs,
            sharers: AtomicUsize::new(0),
            idle: Mutex::default(),
            remembered: Deep::new(Arc::default()),
            delegate: OnceLock::new(),
        }
    }

    /// Adds a worker that is forked from this process. It has no library to load, and may make its
    /// Z3 context while the caller reads the input.
    ///
    /// # Safety
    /// The process must have one thread, and no other worker.
    pub(crate) unsafe fn fork_worker(&self, start: Start) -> io::Result<()> {
        // SAFETY: passed on to the caller.
        let worker = unsafe { Worker::fork(start) }?;
        heap::grow_in_large_steps();
        locked(&self.idle).push(worker);
        Ok(())
    }

    pub(crate) fn jobs(&self) -> usize {
        // Counting them reads several files, and a short run needs only one.
        static CORES: LazyLock<Option<NonZeroUsize>> =
            LazyLock::new(|| std::thread::available_parallelism().ok());
        affordable_jobs(self.jobs.or_else(|| *CORES).map_or(1, NonZeroUsize::get))
    }

    /// See [`Verifier::each`](crate::Verifier::each).
    pub(crate) fn each<Input: Sync, Output: Send, Error: From<io::Error>>(
        &self,
        inputs: &[Input],
        work: impl Fn(&Input) -> Output + Sync,
        mut take: impl FnMut(Output) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let threads = if inputs.len() == 1 { 1 } else { self.jobs().min(inputs.len()) };
        let started = AtomicUsize::new(0);
        let work_through = |results: mpsc::Sender<_>| {
            loop {
                let position = started.fetch_add(1, Ordering::Relaxed);
                let Some(input) = inputs.get(position) else { break };
                if results.send((position, work(input))).is_err() {
                    break;
                }
            }
        };
        std::thread::scope(|scope| {
            let (sender, results) = mpsc::channel();
            for sender in std::iter::repeat_n(sender, threads) {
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
    pub(crate) fn delegate_to(&self, backend: Backend, memory: u64) {
        self.delegate.get_or_init(|| (Arc::new(backend), memory));
    }

    pub(super) fn delegated<Purpose>(
        &self,
        obligation: Obligation<Purpose>,
    ) -> Obligation<Purpose> {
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
    pub(super) fn share(&self) -> usize {
        (self.jobs() / self.sharers.load(Ordering::Relaxed).max(1)).max(1)
    }

    pub(super) fn hire(&self) -> io::Result<Worker> {
        while let Some(mut worker) = locked(&self.idle).pop() {
            if worker.is_alive() {
                return Ok(worker);
            }
        }
        Worker::spawn(&self.program)
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        let workers = std::mem::take(&mut *locked(&self.idle));
        workers.iter().for_each(Worker::kill);
        Limits::new(FAREWELL, u64::MAX).run(|| drop(workers)).ok();
    }
}
