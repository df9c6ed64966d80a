//! The strategies, and the order in which to try them.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use hornpipe_logic::{Sort, System};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

/// A way to attack a system, on one thread. Each simplifies it first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Strategy {
    /// A little guess and check, then Spacer with global guidance and the lemmas that were proved.
    Auto,
    /// Guess and check, to the end of its ladder.
    Guess,
    /// Random runs of the clauses. It only refutes.
    Sample,
    /// Unrolling with loop acceleration. It only refutes.
    Unroll,
    /// Spacer.
    Spacer,
    /// Spacer with global guidance.
    SpacerGlobal,
    /// Spacer with lemmas that are quantified over array indices.
    SpacerQuantified,
}

impl Strategy {
    /// Every strategy.
    pub const ALL: &[Strategy] = {
        use Strategy::*;
        &[Auto, Guess, Sample, Unroll, Spacer, SpacerGlobal, SpacerQuantified]
    };

    /// Its name on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Strategy::Auto => "auto",
            Strategy::Guess => "guess",
            Strategy::Sample => "sample",
            Strategy::Unroll => "unroll",
            Strategy::Spacer => "spacer",
            Strategy::SpacerGlobal => "spacer-global",
            Strategy::SpacerQuantified => "spacer-quantified",
        }
    }

    fn applies_to(self, system: &System) -> bool {
        let mut sorts = system.predicates.iter().flat_map(|p| &p.parameters).map(|p| &p.sort);
        match self {
            Strategy::Guess | Strategy::Sample => crate::sample::can_evaluate(system),
            Strategy::SpacerQuantified => sorts.any(|sort| matches!(sort, Sort::Array(_))),
            Strategy::Auto | Strategy::Unroll | Strategy::Spacer | Strategy::SpacerGlobal => true,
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

/// Short turns, in milliseconds, which answer most of what a strategy ever answers.
const OPENING: &[(Strategy, u64)] =
    &[(Strategy::Unroll, 50), (Strategy::Spacer, 250), (Strategy::Guess, 400)];

/// Long turns, by weight.
const MAIN: &[(Strategy, u32)] = &[
    (Strategy::Guess, 6),
    (Strategy::Unroll, 2),
    (Strategy::Sample, 1),
    (Strategy::SpacerQuantified, 2),
    (Strategy::Spacer, 6),
    (Strategy::SpacerGlobal, 4),
];

/// What to try within `time` on `jobs` cores. Each slice starts, in order, when a core is free.
pub fn schedule(system: &System, jobs: usize, time: Duration) -> Vec<Slice> {
    let main = MAIN.iter().filter(|(strategy, _)| strategy.applies_to(system)).collect_vec();
    let weights: u32 = main.iter().map(|(_, weight)| weight).sum();
    // `Auto` gets a third of the processor time, and the others share what it leaves.
    let cores = jobs.clamp(1, main.len()) as u32;
    let third = (time / 3).saturating_mul(cores);
    let brief = |milliseconds| Duration::from_millis(milliseconds).min(time / 8);
    let first = if cores == 1 { brief(400) } else { third };
    let opening = OPENING.iter().filter(|(strategy, _)| cores < 4 && strategy.applies_to(system));
    let mut turns = vec![(Strategy::Auto, first)];
    turns.extend(opening.map(|&(strategy, milliseconds)| (strategy, brief(milliseconds))));
    turns.extend((cores == 1).then_some((Strategy::Auto, third)));
    let spent = turns.iter().fold(Duration::ZERO, |sum, (_, turn)| sum.saturating_add(*turn));
    let unit = time.saturating_mul(cores).saturating_sub(spent) / weights;
    turns.extend(main.iter().map(|&&(strategy, weight)| (strategy, unit * weight)));
    // The last turns take whatever time the others did not need.
    turns.iter_mut().rev().take(cores as usize).for_each(|(_, turn)| *turn = time);
    turns.into_iter().map(|(strategy, turn)| Slice { strategy, time: turn.min(time) }).collect()
}
