//! The turns of the search for failing runs, which it takes beside the attempts at a proof.

use std::time::{Duration, Instant};

use crate::ladder::rungs::{
    FIRST_SEARCH, FIRST_SEARCH_DUE, GROWTH, SEARCH, SEARCH_DUE, SEARCH_SIZE,
};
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
    /// The time that they get before a turn is due, as a multiple of its length.
    patience: u32,
}

/// A slice that is running.
#[derive(Debug)]
pub(crate) struct Turn(Receipt, Duration);

impl Hunt {
    pub(crate) fn new() -> Self {
        Self {
            account: SEARCH,
            slice: Some(FIRST_SEARCH),
            stretch: 1,
            rivals_began: None,
            patience: SEARCH_DUE,
        }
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

    /// Notes whether the attempts at a proof point to a failure.
    pub(crate) fn suspect(&mut self, is_suspected: bool) {
        self.patience = if is_suspected { 1 } else { SEARCH_DUE };
    }

    pub(crate) fn give_up(&mut self) {
        self.slice = None;
    }

    pub(crate) fn bid(&self) -> Option<Duration> {
        let slice = self.slice?;
        let wait = match slice {
            FIRST_SEARCH => FIRST_SEARCH_DUE,
            _ => slice * self.stretch * self.patience,
        };
        Some(match self.rivals_began {
            // It still yields to first attempts, which bid nothing.
            Some(began) if began.elapsed() > wait => Duration::from_nanos(1),
            _ => self.account.bid(slice * self.stretch),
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
    fn a_later_turn_is_due_once_the_proofs_have_had_their_share() {
        let bid_after = |waited| {
            let (slice, rivals_began) =
                (Some(FIRST_SEARCH * GROWTH), Some(Instant::now() - waited));
            Hunt { slice, rivals_began, ..Hunt::stretched(100 * SEARCH_SIZE) }.bid().unwrap()
        };
        let share = FIRST_SEARCH * GROWTH * 100 * SEARCH_DUE;
        assert!(bid_after(share * 2) < FIRST_SEARCH && FIRST_SEARCH < bid_after(Duration::ZERO));
    }

    #[test]
    fn a_turn_is_due_sooner_while_a_failure_is_suspected() {
        let slice = FIRST_SEARCH * GROWTH;
        let rivals_began = Some(Instant::now() - slice * 100 * 2);
        let mut hunt =
            Hunt { slice: Some(slice), rivals_began, ..Hunt::stretched(100 * SEARCH_SIZE) };
        let is_due = [true, false].map(|is_suspected| {
            hunt.suspect(is_suspected);
            hunt.bid().unwrap() < FIRST_SEARCH
        });
        assert_eq!(is_due, [true, false]);
    }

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
