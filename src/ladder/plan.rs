//! The order of attempts on one set of clauses.

use std::collections::VecDeque;
use std::time::Duration;

use hornpipe_chc::{Slice, Strategy};
use hornpipe_logic::System;

use super::rungs::{FIRST_ROUND, GROWTH, PER_CLAUSE};

/// The engine's schedule, over and over with more time.
#[derive(Debug, Default)]
pub(super) struct Plan {
    rounds: u32,
    round_time: Duration,
    waiting: VecDeque<Slice>,
    /// Strategies that more time will not help.
    hopeless: Vec<Strategy>,
}

impl Plan {
    /// The next attempt, unless there is none that could do better in the time that is left.
    pub(super) fn peek(
        &mut self,
        system: &System,
        engine: Option<Strategy>,
        remaining: Duration,
    ) -> Option<Slice> {
        loop {
            self.waiting.retain(|slice| !self.hopeless.contains(&slice.strategy));
            if let Some(slice) = self.waiting.front() {
                return Some(*slice);
            }
            if remaining <= self.round_time {
                return None;
            }
            let first = FIRST_ROUND + PER_CLAUSE * system.clauses.len() as u32;
            let time = first.max(self.round_time * GROWTH).min(remaining);
            (self.rounds, self.round_time) = (self.rounds + 1, time);
            self.waiting = match engine {
                Some(strategy) => [Slice { strategy, time }].into(),
                None => hornpipe_chc::schedule(system, 1, time).into(),
            };
            // A schedule may give its last slice whatever is left, which here is the round.
            self.waiting.iter_mut().for_each(|slice| slice.time = slice.time.min(time));
        }
    }

    /// Moves past the attempt that [`Self::peek`] gave.
    pub(super) fn advance(&mut self) {
        self.waiting.pop_front();
    }

    pub(super) fn give_up_on(&mut self, strategy: Strategy) {
        self.hopeless.push(strategy);
    }

    /// Whether every attempt of the first round has been started.
    pub(super) fn is_past_first_round(&self) -> bool {
        self.rounds > 1 || self.rounds == 1 && self.waiting.is_empty()
    }
}
