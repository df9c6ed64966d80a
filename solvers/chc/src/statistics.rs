//! Where the time went.

use std::collections::BTreeSet;
use std::fmt;
use std::time::{Duration, Instant};

use hornpipe_logic::CheckId;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

/// An account of one call to [`solve`](crate::solve).
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Statistics {
    /// The part of the engine that found the answer, if there is one.
    pub answered_by: Option<String>,
    /// Without an answer: the only checks that the invariants found do not prove. The clauses are
    /// likely to be easy without their queries.
    pub hard_checks: Option<BTreeSet<CheckId>>,
    /// The parts that ran, in order.
    pub phases: Vec<Phase>,
}

/// One part of the engine.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Phase {
    /// The part.
    pub name: String,
    /// How long it took, over all its turns.
    pub time: Duration,
}

impl Statistics {
    /// Does `work`, and counts its time towards the part with this name.
    pub fn timed<T>(&mut self, name: &str, work: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let result = work();
        match self.phases.iter_mut().find(|phase| phase.name == name) {
            Some(phase) => phase.time += start.elapsed(),
            None => self.phases.push(Phase { name: name.into(), time: start.elapsed() }),
        }
        result
    }
}

impl fmt::Display for Statistics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(part) = &self.answered_by {
            write!(f, "answered by {part}; ")?;
        }
        let phases = self.phases.iter().format_with(", ", |phase, f| {
            f(&format_args!("{} {:.1} ms", phase.name, phase.time.as_secs_f64() * 1e3))
        });
        write!(f, "{phases}")
    }
}
