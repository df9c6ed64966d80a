//! The strategies, and the order in which to try them.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use hornpipe_logic::System;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

/// A way to attack a system, on one thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Strategy {
    /// Spacer.
    Spacer,
    /// .
    Auto,
    /// .
    Guess,
    /// .
    Unroll,
    /// .
    Sample,
}

impl Strategy {
    /// Every strategy.
    pub const ALL: &[Strategy] =
        &[Strategy::Auto, Strategy::Spacer, Strategy::Guess, Strategy::Unroll, Strategy::Sample];

    /// Its name on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Strategy::Spacer => "spacer",
            Strategy::Auto => "auto",
            Strategy::Guess => "guess",
            Strategy::Unroll => "unroll",
            Strategy::Sample => "sample",
        }
    }
}

impl fmt::Display for Strategy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl FromStr for Strategy {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let found = Self::ALL.iter().copied().find(|strategy| strategy.name() == name);
        found.ok_or_else(|| format!("expected one of {}", Self::ALL.iter().join(", ")))
    }
}

/// A strategy, and the most time that it may take.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slice {
    /// What to run.
    pub strategy: Strategy,
    /// For how long.
    pub time: Duration,
}

/// What to try within `time` on `jobs` cores. Each slice starts, in order, when a core is free.
pub fn schedule(_system: &System, _jobs: usize, time: Duration) -> Vec<Slice> {
    [(Strategy::Auto, 1), (Strategy::Guess, 2), (Strategy::Unroll, 1)]
        .map(|(strategy, share)| Slice { strategy, time: time / share })
        .into()
}
