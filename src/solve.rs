//! Answers a first-order Horn problem by racing the engine's strategies.

use std::sync::Arc;

use hornpipe_chc::{Slice, Strategy};
use hornpipe_logic::{Cause, HornOutcome, Outcome, System};

use crate::Limits;
use crate::queue::{Agenda, Goal, Obligation, Queue, Reply, horn_outcome};

/// Solves `system` with one strategy, or else by the engine's schedule. Evidence is checked.
pub(crate) fn solve(
    queue: &Queue,
    system: &Arc<System>,
    engine: Option<Strategy>,
    limits: Limits,
) -> HornOutcome {
    let time = limits.remaining();
    let (shared, slots) = (Arc::clone(system), queue.share());
    let slices = match engine {
        Some(strategy) => Ok(vec![Slice { strategy, time }]),
        None => limits.run(move || hornpipe_chc::schedule(&shared, slots, time)),
    };
    let slices = match slices {
        Ok(slices) => slices,
        Err(cause) => return Outcome::Unknown(cause),
    };
    let mut portfolio = Portfolio { system, slices: slices.into_iter(), answer: None, cause: None };
    queue.run(&mut portfolio, limits);
    let Portfolio { answer, cause, .. } = portfolio;
    answer.unwrap_or(Outcome::Unknown(cause.unwrap_or(Cause::Timeout)))
}

/// The one of two reasons for having no answer that the user most needs to hear.
pub(crate) fn graver(first: Option<Cause>, second: Cause) -> Cause {
    let gravity = |cause: &Cause| match cause {
        Cause::GaveUp(_) => 0,
        Cause::Timeout => 1,
        Cause::OutOfMemory => 2,
        Cause::Unconfirmed(_) => 3,
        Cause::Crashed(_) => 4,
    };
    first.filter(|first| gravity(first) > gravity(&second)).unwrap_or(second)
}

struct Portfolio<'a> {
    system: &'a Arc<System>,
    slices: std::vec::IntoIter<Slice>,
    answer: Option<HornOutcome>,
    cause: Option<Cause>,
}

impl Agenda for Portfolio<'_> {
    type Purpose = ();

    fn next(&mut self) -> Option<Obligation<()>> {
        let Slice { strategy, time } = self.slices.next().filter(|_| self.answer.is_none())?;
        let goal = Goal::Horn(Arc::clone(self.system), strategy);
        Some(Obligation { goal, purpose: (), slice: time, title: strategy.to_string() })
    }

    fn record(&mut self, (): (), reply: Reply) {
        match horn_outcome(reply) {
            Outcome::Unknown(cause) => self.cause = Some(graver(self.cause.take(), cause)),
            answer => self.answer = Some(answer),
        }
    }

    fn wants(&self, (): &()) -> bool {
        self.answer.is_none()
    }
}
