//! The turns of the search for failing runs, which it takes beside the attempts at a proof.

use std::time::{Duration, Instant};

use crate::ladder::rungs::{FIRST_SEARCH, GROWTH, SEARCH, SEARCH_DUE};
use crate::queue::{Account, Goal, Obligation, Receipt};

#[derive(Debug)]
pub(crate) struct Hunt {
    account: Account,
    /// The next slice; `None` while one runs, and once more are of no use.
    slice: Option<Duration>,
    /// When the attempts at a proof began.
    rivals_began: Option<Instant>,
}

/// A slice that is running.
#[derive(Debug)]
pub(crate) struct Turn(Receipt, Duration);

impl Hunt {
    pub(crate) fn new() -> Self {
        Self { account: SEARCH, slice: Some(FIRST_SEARCH), rivals_began: None }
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
            slice => self.account.bid(slice),
        })
    }

    /// Takes up the latest bid.
    pub(crate) fn accept(&mut self, goal: Goal) -> Option<Obligation<Turn>> {
        let slice = self.slice.take()?;
        let purpose = Turn(self.account.charge(slice), slice);
        Some(Obligation { goal, purpose, slice, title: "search for failing runs".into() })
    }

    pub(crate) fn record(&mut self, Turn(receipt, slice): Turn, is_unfinished: bool) {
        self.account.refund(receipt);
        self.slice = is_unfinished.then_some(slice * GROWTH);
    }
}
