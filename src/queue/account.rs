//! Fair division of time among lines of attack.

use std::time::{Duration, Instant};

/// The time that one line of attack has had, scaled by its weight.
///
/// Whichever would finish its next slice earliest on its own clock goes next. So every line gets
/// its cheap slices before any gets a long one, and in the long run time follows the weights.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Account {
    clock: Duration,
    weight: u32,
}

/// A slice that has been paid for in advance.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Receipt {
    ends: Instant,
}

impl Receipt {
    /// For a slice that begins now, and is paid for when it is over.
    pub(crate) fn unpaid(slice: Duration) -> Self {
        Self { ends: Instant::now() + slice }
    }

    /// What is left of the slice.
    pub(crate) fn unused(self) -> Duration {
        self.ends.saturating_duration_since(Instant::now())
    }
}

impl Account {
    /// An account that lets others run until their clocks reach `delay`.
    pub(crate) const fn new(delay: Duration, weight: u32) -> Self {
        Self { clock: delay, weight }
    }

    /// An account for a new line of attack that starts level with this one.
    pub(crate) fn branch(&self, weight: u32) -> Self {
        Self { clock: self.clock, weight }
    }

    /// The same, with `factor` times the weight of this one.
    pub(crate) fn heavier(&self, factor: u32) -> Self {
        self.branch(self.weight * factor)
    }

    /// What its clock would show after `slice`. The lowest bid wins a slot.
    pub(crate) fn bid(&self, slice: Duration) -> Duration {
        self.clock + slice / self.weight
    }

    pub(crate) fn charge(&mut self, slice: Duration) -> Receipt {
        self.clock = self.bid(slice);
        Receipt::unpaid(slice)
    }

    /// Gives back what is left of a slice, and says how much that is.
    pub(crate) fn refund(&mut self, receipt: Receipt) -> Duration {
        let unused = receipt.unused();
        self.clock = self.clock.saturating_sub(unused / self.weight);
        unused
    }
}
