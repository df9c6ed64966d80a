//! The turns of the search for failing runs, which it takes beside the attempts at a proof.

use std::time::{Duration, Instant};

use crate::ladder::rungs::{FIRST_SEARCH, GROWTH, SEARCH, SEARCH_DUE, SEARCH_SIZE};
use crate::queue::{Account, Goal, Obligation, Receipt};

#[derive(Debug)]
pub(crate) struct Hunt {
    account: Account,
    /// The next slice; `None` while one runs, and once more are of no use.
    slice: Option<Duration>,
    /// How many times longer each slice lasts than it counts for.
    stretch: u32,
    /// When the attempts at a proof began.
    rivals_began: Option<Instant>,
}

/// A slice that is running.
#[derive(Debug)]
pub(crate) struct Turn(Receipt, Duration);

impl Hunt {
    pub(crate) fn new() -> Self {
        Self { account: SEARCH, slice: Some(FIRST_SEARCH), stretch: 1, rivals_began: None }
    }

    /// For a program of so many `expressions`. A search has to get through all of them, while the
    /// proof of one check does not, so it has more time in a large program.
    pub(crate) fn stretched(expressions: usize) -> Self {
        let stretch = (expressions / SEARCH_SIZE).max(1) as u32;
        Self { account: SEARCH.heavier(stretch), stretch, ..Self::new() }
    }

    /// Notes that a slot has gone to an attempt at a proof.
    pub(crate) fn pass_over(&mut self) {
        self.rivals_began.get_or_insert_with(Instant::now);
    }

    pub(crate) fn give_up(&mut self) {
        self.slice = None;
    }

    pub(crate) fn bid(&self) -> Option<Duration> {
        let is_overdue = self.rivals_began.is_some_and(|began| began.elapsed() > SEARCH_DUE);
        Some(match self.slice? {
            // It still yields to first attempts, which bid nothing.
            FIRST_SEARCH if is_overdue => Duration::from_nanos(1),
            slice => self.account.bid(slice * self.stretch),
        })
    }

    /// Takes up the latest bid.
    pub(crate) fn accept(&mut self, goal: Goal) -> Option<Obligation<Turn>> {
        let nominal = self.slice.take()?;
        let slice = nominal * self.stretch;
        let purpose = Turn(self.account.charge(slice), nominal);
        Some(Obligation { goal, purpose, slice, title: "search for failing runs".into() })
    }

    pub(crate) fn record(&mut self, Turn(receipt, slice): Turn, is_unfinished: bool) {
        self.account.refund(receipt);
        self.slice = is_unfinished.then_some(slice * GROWTH);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_large_program_gets_longer_turns_for_the_same_bid() {
        let turn = |expressions| {
            let mut hunt = Hunt::stretched(expressions);
            (hunt.bid(), hunt.accept(Goal::Failures(Default::default(), vec![])).map(|it| it.slice))
        };
        let bid = Hunt::new().bid();
        assert_eq!(turn(10), (bid, Some(FIRST_SEARCH)));
        assert_eq!(turn(5 * SEARCH_SIZE), (bid, Some(5 * FIRST_SEARCH)));
    }
}
