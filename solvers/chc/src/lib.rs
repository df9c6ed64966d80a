//! The first-order Horn engine.
//!
//! [`schedule`] says which strategies to try and for how long, and [`solve`] runs one of them.

mod oracle;
mod statistics;
mod strategy;
mod tidy;

use std::time::Instant;

use hornpipe_logic::{HornOutcome, System};
use hornpipe_smt::SpacerSettings;

pub use oracle::SmtOracle;
pub use statistics::{Phase, Statistics};
pub use strategy::{Slice, Strategy, schedule};
pub use tidy::tidy;

/// Runs one strategy on this thread.
pub fn solve(system: &System, _strategy: Strategy, deadline: Instant) -> (HornOutcome, Statistics) {
    let mut statistics = Statistics::default();
    let outcome = statistics
        .timed("spacer", || hornpipe_smt::spacer(system, SpacerSettings::default(), deadline));
    (outcome, statistics)
}
