//! The order of attempts on one set of clauses.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use hornpipe_chc::{Slice, Strategy, schedule};
use hornpipe_logic::{Cause, System};
use rustc_hash::FxHashMap;

use super::rungs::{FIRST_ROUND, GROWTH, PER_CLAUSE};

/// The engine's schedule, over and over with more time.
#[derive(Clone, Debug, Default)]
pub(super) struct Plan {
    rounds: u32,
    round_time: Duration,
    waiting: VecDeque<Slice>,
    /// The least time with which each strategy is worth starting again.
    worthwhile: FxHashMap<Strategy, Duration>,
}

/// The time for the first round of attempts on `system`.
pub(super) fn first_round(system: &System) -> Duration {
    FIRST_ROUND + PER_CLAUSE * system.clauses.len() as u32
}

impl Plan {
    /// A plan without the strategies that only refute, for clauses whose refutation means little.
    pub(super) fn for_proof_only() -> Self {
        let mut plan = Self::default();
        [Strategy::Sample, Strategy::Unroll].into_iter().for_each(|one| plan.give_up_on(one));
        plan
    }

    /// The next attempt, unless there is none that could do better in the time that is left.
    /// The clauses are asked for only when a round begins.
    pub(super) fn peek(
        &mut self,
        system: impl Fn() -> Arc<System>,
        engine: Option<Strategy>,
        remaining: Duration,
    ) -> Option<Slice> {
        loop {
            self.waiting.retain(|slice| {
                let least = self.worthwhile.get(&slice.strategy);
                least.is_none_or(|least| slice.time.min(remaining) >= *least)
            });
            if let Some(slice) = self.waiting.front() {
                return Some(*slice);
            }
            if remaining <= self.round_time {
                return None;
            }
            // The schedule's turns suit small systems, so for a large one they are all stretched.
            let system = &*system();
            let first = first_round(system);
            let stretch = first.div_duration_f64(FIRST_ROUND);
            let time = first.max(self.round_time * GROWTH).min(remaining);
            (self.rounds, self.round_time) = (self.rounds + 1, time);
            let stretched = |slice: Slice| Slice { time: slice.time.mul_f64(stretch), ..slice };
            self.waiting = match engine {
                Some(strategy) => [Slice { strategy, time }].into(),
                // It answers nearly all that is answered quickly, so every rung tries it first.
                // What no rung's measures can show of lists, equations often show at once.
                None if self.rounds == 1 => {
                    let first = [Strategy::Auto, Strategy::Equations].into_iter();
                    let apt = first.filter(|strategy| strategy.applies_to(system));
                    apt.map(|strategy| Slice { strategy, time }).collect()
                }
                None => {
                    schedule(system, 1, time.div_f64(stretch)).into_iter().map(stretched).collect()
                }
            };
        }
    }

    /// Moves past the attempt that [`Self::peek`] gave.
    pub(super) fn advance(&mut self) {
        if let Some(Slice { strategy, time }) = self.waiting.pop_front() {
            self.worthwhile.insert(strategy, time * 3 / 2);
        }
    }

    /// Notes an attempt that had no answer, and left `unused` of its slice.
    pub(super) fn note_failure(&mut self, slice: Slice, cause: &Cause, unused: Duration) {
        let is_final = match cause {
            Cause::Timeout => false,
            Cause::GaveUp(_) => unused > slice.time / 2,
            Cause::OutOfMemory | Cause::Unconfirmed(_) | Cause::Crashed(_) => true,
        };
        if is_final {
            self.give_up_on(slice.strategy);
        }
    }

    /// Notes that more time will not help `strategy`.
    pub(super) fn give_up_on(&mut self, strategy: Strategy) {
        self.worthwhile.insert(strategy, Duration::MAX);
    }

    /// Whether every attempt of the first round has been started.
    pub(super) fn is_past_first_round(&self) -> bool {
        self.rounds > 1 || self.rounds == 1 && self.waiting.is_empty()
    }
}
