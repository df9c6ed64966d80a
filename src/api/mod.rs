//! The library's interface: inputs in, outcomes out. Every command goes through it.

mod check_heap;
mod compile;
mod export;
mod input;
mod names;
mod prove;
mod run;
mod run_pointers;
mod script;
mod task;
mod verify;

use std::io;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;

pub use self::check_heap::HeapQuery;
pub use self::export::ExportOptions;
pub use self::input::{Input, Program};
pub use self::names::Definition;
pub use self::prove::{Logic, ProveOptions, Sequents};
pub use self::script::{Response, Responses, Said, Satisfiability, SolveOptions};
pub use self::task::{Budget, Task};
pub use self::verify::{Verification, VerifyOptions};
use crate::backend::{Backend, KEEPER_ARGUMENT, keep};
use crate::queue::{Memo, Pool, Start, WORKER_ARGUMENT, serve};
use crate::verify::Known;

/// A program that can be started to do the solving.
///
/// Engines run in processes of their own, so that they can be ended and held to a memory limit.
#[derive(Clone, Debug)]
pub struct Worker(PathBuf);

impl Worker {
    /// The running program. Call this first in `main`: in a process that was started as a worker,
    /// it does the work and never returns.
    pub fn this_program() -> io::Result<Self> {
        match std::env::args_os().nth(1) {
            Some(argument) if argument == WORKER_ARGUMENT => serve(),
            Some(argument) if argument == KEEPER_ARGUMENT => keep(),
            _ => std::env::current_exe().map(Self),
        }
    }

    /// Another program: the `hornpipe` command of this version, or one that calls
    /// [`Worker::this_program`]. A bare name is looked up in `PATH`.
    pub fn at(program: impl Into<PathBuf>) -> Self {
        Self(program.into())
    }
}

/// Keeps workers ready, and remembers what they have proved.
///
/// Keep one for as long as there is work: what an edit leaves unchanged is then not solved again.
/// Threads may share it, and their tasks then share its workers.
#[derive(Debug)]
pub struct Verifier {
    pool: Arc<Pool>,
    parts: Arc<Memo<Known>>,
    /// Whether the process has no other use, so that all its memory counts towards the limit.
    owns_process: bool,
}

impl Verifier {
    /// A verifier with a worker for each core. They are started when they are needed.
    pub fn new(worker: Worker) -> Self {
        Self::with_jobs(worker, None)
    }

    /// One that runs at most `jobs` workers at once for a task. `None` is the number of cores.
    pub fn with_jobs(worker: Worker, jobs: Option<NonZeroUsize>) -> Self {
        let pool = Pool::new(worker.0, jobs);
        Self { pool: Arc::new(pool), parts: Arc::default(), owns_process: false }
    }

    /// Gives the process over to this verifier. The first worker is then forked from it, which
    /// saves loading Z3 again, and the allocator is tuned.
    ///
    /// # Safety
    /// The process must have one thread, and no worker.
    #[doc(hidden)]
    pub unsafe fn take_over_process(self, start: Start) -> io::Result<Self> {
        // SAFETY: passed on to the caller.
        unsafe { self.pool.fork_worker(start) }?;
        Ok(Self { owns_process: true, ..self })
    }

    /// How many workers may run at once.
    pub fn jobs(&self) -> usize {
        self.pool.jobs()
    }

    /// Begins the work on one input. Its time counts from now.
    pub fn task(&self, budget: Budget) -> Task {
        Task::new(self, budget)
    }

    /// Does `work` on [`jobs`](Self::jobs) inputs at once, and passes the results to `take` in the
    /// order of the inputs.
    ///
    /// An error from `take` is returned once the inputs in progress are finished.
    pub fn each<Item: Sync, Output: Send, Error: From<io::Error>>(
        &self,
        inputs: &[Item],
        work: impl Fn(&Item) -> Output + Sync,
        take: impl FnMut(Output) -> Result<(), Error>,
    ) -> Result<(), Error> {
        self.pool.each(inputs, work, take)
    }

    /// Gives every Horn goal from now on to an external solver. Only the first call counts.
    #[doc(hidden)]
    pub fn delegate_to(&self, backend: Backend, memory: u64) {
        self.pool.delegate_to(backend, memory);
    }
}
