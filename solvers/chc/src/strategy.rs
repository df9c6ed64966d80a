//! The strategies, and the order in which to try them.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use hornpipe_horn::Widening;
use hornpipe_logic::{List, Sort, System};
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
    /// Guess and check, and Spacer, with datatypes known by folds such as their length.
    Folds,
    /// The same with arrays known by arbitrary cells, which gives quantified invariants.
    Cells,
    /// The same with predicates that occur together followed in step.
    Pairs,
    /// Equations between lists, with lemmas by induction. The engine for contents runs this one.
    Equations,
}

impl Strategy {
    /// Every strategy.
    pub const ALL: &[Strategy] = {
        use Strategy::*;
        &[
            Auto,
            Guess,
            Sample,
            Unroll,
            Spacer,
            SpacerGlobal,
            SpacerQuantified,
            Folds,
            Cells,
            Pairs,
            Equations,
        ]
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
            Strategy::Folds => "folds",
            Strategy::Cells => "cells",
            Strategy::Pairs => "pairs",
            Strategy::Equations => "equations",
        }
    }

    /// For a strategy that widens the system: the widenings that are worth trying on this one.
    pub(crate) fn widenings(self, system: &System) -> Option<Vec<Widening>> {
        use Widening::*;
        let family: &[Widening] = match self {
            Strategy::Folds => &[DefinedFolds, AllFolds, Disequalities],
            Strategy::Cells => &[OneCell, TwoCells],
            Strategy::Pairs => &[Pairs],
            _ => return None,
        };
        Some(Widening::candidates(system).into_iter().filter(|w| family.contains(w)).collect())
    }

    /// Whether it is worth trying on `system`.
    pub fn applies_to(self, system: &System) -> bool {
        let mut sorts = system.predicates.iter().flat_map(|p| &p.parameters).map(|p| &p.sort);
        match self {
            Strategy::Guess | Strategy::Sample => crate::sample::can_evaluate(system),
            Strategy::SpacerQuantified => sorts.any(|sort| matches!(sort, Sort::Array(_))),
            Strategy::Equations => sorts.any(
                |sort| matches!(sort, Sort::Data(id) if List::of(*id, &system.datatypes).is_some()),
            ),
            _ => self.widenings(system).is_none_or(|widenings| !widenings.is_empty()),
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
const OPENING: &[(Strategy, u64)] = &[
    (Strategy::Unroll, 100),
    (Strategy::Equations, 300),
    (Strategy::Folds, 300),
    (Strategy::Spacer, 250),
    (Strategy::SpacerQuantified, 150),
    (Strategy::Cells, 300),
    (Strategy::Guess, 400),
];

/// Long turns, by weight.
const MAIN: &[(Strategy, u32)] = &[
    (Strategy::Guess, 6),
    (Strategy::Folds, 8),
    (Strategy::Equations, 3),
    (Strategy::Cells, 5),
    (Strategy::Unroll, 2),
    (Strategy::Pairs, 2),
    (Strategy::Sample, 1),
    (Strategy::SpacerQuantified, 2),
    (Strategy::SpacerGlobal, 3),
    (Strategy::Spacer, 6),
];

/// With less time than this there is only the opening.
const LONG_ENOUGH: Duration = Duration::from_millis(1500);

/// What to try within `time` on `jobs` cores. Each slice starts, in order, when a core is free.
pub fn schedule(system: &System, jobs: usize, time: Duration) -> Vec<Slice> {
    let applies = |strategy: &Strategy| strategy.applies_to(system);
    let cores = jobs.clamp(1, MAIN.len()) as u32;
    // `Auto` gets a third of the processor time; alone on a core, after a first short turn.
    let third = (time / 3).saturating_mul(cores).min(time);
    let first = if cores == 1 { Duration::from_millis(400).min(time / 2) } else { third };
    let mut turns = vec![(Strategy::Auto, first)];
    let opening = OPENING.iter().filter(|(strategy, _)| applies(strategy));
    turns.extend(opening.map(|&(s, millis)| (s, Duration::from_millis(millis).min(time / 4))));
    if time >= LONG_ENOUGH {
        turns.extend((cores == 1).then_some((Strategy::Auto, third)));
        let main = MAIN.iter().filter(|(strategy, _)| applies(strategy)).collect_vec();
        let spent = turns.iter().fold(Duration::ZERO, |sum, (_, turn)| sum.saturating_add(*turn));
        let weights: u32 = main.iter().map(|(_, weight)| weight).sum();
        let unit = time.saturating_mul(cores).saturating_sub(spent) / weights;
        turns.extend(main.iter().map(|&&(strategy, weight)| (strategy, unit * weight)));
        turns.retain(|(_, turn)| !turn.is_zero());
        // The last turns take whatever time the others did not need.
        turns.iter_mut().rev().take(cores as usize).for_each(|(_, turn)| *turn = time);
    }
    turns.into_iter().map(|(strategy, turn)| Slice { strategy, time: turn.min(time) }).collect()
}
