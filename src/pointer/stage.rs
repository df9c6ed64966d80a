//! One engine's turns at one question.

use std::time::Duration;

use hornpipe_logic::Cause;

use crate::ladder::rungs::GROWTH;

/// A question that is asked again, with more time, for as long as time is what it lacks.
#[derive(Debug)]
pub(crate) struct Stage<T> {
    /// The latest answer, or else why there is none.
    pub(crate) result: Result<T, Cause>,
    /// The time for the next turn, unless one is running or none is of use.
    pub(crate) slice: Option<Duration>,
    is_running: bool,
}

impl<T> Stage<T> {
    pub(crate) fn new(slice: Option<Duration>) -> Self {
        Self { result: Err(Cause::Timeout), slice, is_running: false }
    }

    pub(crate) fn is_over(&self) -> bool {
        self.slice.is_none() && !self.is_running
    }

    pub(crate) fn begin(&mut self) -> Option<Duration> {
        let slice = self.slice.take()?;
        self.is_running = true;
        Some(slice)
    }

    /// Takes the result of a turn that had `slice`. An answer that `is_partial` is kept until
    /// there is a later one.
    pub(crate) fn end(
        &mut self,
        slice: Duration,
        result: Result<T, Cause>,
        is_partial: impl FnOnce(&T) -> bool,
    ) {
        let lacks_time = result.as_ref().map_or_else(|cause| *cause == Cause::Timeout, is_partial);
        (self.slice, self.is_running) = (lacks_time.then_some(slice * GROWTH), false);
        if result.is_ok() || self.result.is_err() {
            self.result = result;
        }
    }
}
