//! The work on one input: its limits, its observer, and the report on it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use hornpipe_logic::Cause;

use super::{Input, Verifier};
use crate::limits::{FOREVER, Limits, no_thread};
use crate::memory::{resident_bytes, with_room};
use crate::observer::Observer;
use crate::queue::{Memo, Queue};
use crate::report::{Halt, Report};
use crate::source::{self, Source};
use crate::verify::Known;

/// What may be spent on one input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Budget {
    /// Wall-clock time, which is kept to within half a second.
    pub time: Duration,
    /// The bytes that a worker may keep resident, and by which the calling process may grow.
    pub memory: u64,
}

impl Default for Budget {
    /// A minute, and 4 GB.
    fn default() -> Self {
        Self { time: Duration::from_secs(60), memory: 4 << 30 }
    }
}

/// The work on one input. The workers are divided among the tasks that exist, so drop it when
/// it is done.
///
/// Each method gives a [`Halt`] when there are no results at all: the input is rejected, a limit
/// comes first, or the task is cancelled.
#[derive(Debug)]
pub struct Task {
    pub(crate) queue: Queue,
    pub(crate) limits: Limits,
    /// What is known of the parts of programs.
    pub(super) parts: Arc<Memo<Known>>,
    started: Instant,
}

impl Task {
    pub(super) fn new(verifier: &Verifier, budget: Budget) -> Self {
        let started = Instant::now();
        let limits = Limits {
            deadline: started + budget.time.min(FOREVER),
            memory: budget.memory,
            foreign_memory: if verifier.owns_process { 0 } else { resident_bytes() },
        };
        let queue = Queue::new(Arc::clone(&verifier.pool));
        Self { queue, limits, parts: Arc::clone(&verifier.parts), started }
    }

    /// Lets `observer` follow the work, and cancel it.
    pub fn observed(mut self, observer: Arc<dyn Observer>) -> Self {
        self.queue.observer = observer;
        self
    }

    /// Says whether the process ends with this task, which then runs on a roomy thread.
    /// If so, work that passes a limit need not be ended, so the first stages run here while a
    /// worker gets ready.
    #[doc(hidden)]
    pub fn last(mut self, is_last: bool) -> Self {
        self.queue.is_last = is_last;
        self
    }

    /// The text of `input`. A pipe that keeps its reader waiting does so only until the deadline.
    pub fn read(&self, input: &Input) -> Result<Source, Halt> {
        let source = match input.clone() {
            Input::File(path) => self.limits.run(move || source::read(&path))?,
            Input::Text(source) => source::accept(source),
        };
        source.map_err(|error| Halt::unreadable(input.path(), error))
    }

    /// The same, where no input is an empty one.
    pub(super) fn read_optional(&self, input: Option<&Input>) -> Result<Source, Halt> {
        input.map_or(Ok(Source { name: String::new(), bytes: Vec::new() }), |it| self.read(it))
    }

    /// Ends the task with what the command would print of `result`, as text or as JSON.
    pub fn report<T>(self, input: &Input, result: Result<T, Halt>) -> Report<T> {
        Report::new(input.path(), self.started, result, self.queue.take_attempts())
    }

    /// Does `work` with stack enough. What a cancelled search has left is no result.
    pub(super) fn work<T: Send>(
        &self,
        work: impl FnOnce() -> Result<T, Halt> + Send,
    ) -> Result<T, Halt> {
        let result = match self.queue.is_last {
            true => work(),
            false => {
                with_room(work).map_err(|error| Cause::Crashed(no_thread(error).to_string()))?
            }
        };
        match self.queue.observer.is_cancelled() {
            true => Err(Halt::Unknown { message: "it was cancelled".into() }),
            false => result,
        }
    }
}
