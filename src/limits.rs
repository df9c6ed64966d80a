//! Time, memory and stack for the work that is done in this process.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use hornpipe_logic::Cause;

pub use crate::memory::roomy_thread;
use crate::memory::{deep_thread, detach, stopping_if_exhausted, uses_more_than};

/// A longer time limit is as good as none, and could overflow the clock.
pub const FOREVER: Duration = Duration::from_secs(365 * 24 * 3600);

/// How often the use of memory is looked at.
pub(crate) const MEMORY_POLL: Duration = Duration::from_millis(10);

/// Says why a [`roomy_thread`] may have failed to start.
pub fn no_thread(error: io::Error) -> io::Error {
    io::Error::other(format!("cannot start a thread (does `ulimit` leave too little?): {error}"))
}

/// What may be spent on one input.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// When the answer is due.
    pub deadline: Instant,
    /// The most bytes that any one process may keep resident.
    pub memory: u64,
    /// The bytes of this process that do not count, as they belong to the library's user.
    pub foreign_memory: u64,
}

impl Limits {
    /// So much `time` from now, in a process that has no other use.
    pub fn new(time: Duration, memory: u64) -> Self {
        Self { deadline: Instant::now() + time, memory, foreign_memory: 0 }
    }

    /// The time until the deadline.
    pub fn remaining(&self) -> Duration {
        self.deadline.saturating_duration_since(Instant::now())
    }

    /// The same limits with `extra` more time, for putting an answer into words.
    pub fn extended(self, extra: Duration) -> Self {
        Self { deadline: self.deadline.max(Instant::now()) + extra, ..self }
    }

    /// Does `work` on a thread of its own, and stops waiting for it when a limit is reached.
    ///
    /// A thread cannot be ended, so work that may never finish belongs on the queue instead.
    pub fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T, Cause> {
        let (sender, receiver) = mpsc::channel();
        let exhausted = Arc::<AtomicBool>::default();
        let flag = Arc::clone(&exhausted);
        let work = move || stopping_if_exhausted(&flag, || _ = sender.send(work()));
        detach(deep_thread(), work).map_err(|_| Cause::OutOfMemory)?;
        let most = self.memory.saturating_add(self.foreign_memory);
        loop {
            match receiver.recv_timeout(self.remaining().min(MEMORY_POLL)) {
                Ok(result) => return Ok(result),
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(Cause::Crashed("a thread panicked".into()));
                }
                Err(_) if self.remaining().is_zero() => return Err(Cause::Timeout),
                Err(_) if exhausted.load(Ordering::Relaxed) || uses_more_than(most) => {
                    return Err(Cause::OutOfMemory);
                }
                Err(_) => {}
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Runs work that lasts until the caller has stopped waiting.
    fn run_endless(limits: Limits) -> Result<bool, Cause> {
        let (_held, gate) = mpsc::channel::<()>();
        limits.run(move || gate.recv().is_ok())
    }

    const HOUR: Duration = Duration::from_secs(3600);

    #[test]
    fn work_is_abandoned_at_either_limit() {
        assert_eq!(Limits::new(HOUR, u64::MAX).run(|| 7), Ok(7));
        assert_eq!(run_endless(Limits::new(Duration::ZERO, u64::MAX)), Err(Cause::Timeout));
        assert_eq!(run_endless(Limits::new(HOUR, 1)), Err(Cause::OutOfMemory));
    }

    #[test]
    fn a_panic_is_contained() {
        let result: Result<(), _> = Limits::new(HOUR, u64::MAX).run(|| panic!("on purpose"));
        assert!(matches!(result, Err(Cause::Crashed(_))));
    }
}
