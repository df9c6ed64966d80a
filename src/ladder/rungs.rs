//! The rungs of the ladder, and how time is divided among them.

use std::time::Duration;

use hornpipe_core::Encoding::{self, Combined, Exact, Measured, Refined, Sized};
use hornpipe_horn::higher::Policy::{self, Modular, Specialised, Summarised};

use self::Method::{Defunctionalise, Refine};
use crate::queue::Account;

/// One way from a program to first-order clauses.
#[derive(Debug)]
pub(super) struct Recipe {
    pub(super) name: &'static str,
    pub(super) encoding: Encoding,
    pub(super) method: Method,
    pub(super) account: Account,
}

/// How higher-order clauses become first-order ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Method {
    Refine(Policy),
    Defunctionalise,
}

/// A rung waits until the clocks of the others show its delay, in milliseconds, and from then on
/// gets time in proportion to its weight. A clock shows time used, divided by weight.
pub(super) const RECIPES: &[Recipe] = &[
    // name, encoding, method, delay, weight
    recipe("sized", Sized, Refine(Specialised), 0, 4),
    recipe("specialised", Refined, Refine(Specialised), 5, 4),
    recipe("summarised", Refined, Refine(Summarised), 30, 2),
    recipe("modular", Refined, Refine(Modular), 50, 1),
    recipe("measured-specialised", Measured, Refine(Specialised), 20, 3),
    recipe("measured-summarised", Measured, Refine(Summarised), 60, 1),
    recipe("combined-specialised", Combined, Refine(Specialised), 100, 1),
    recipe("combined-modular", Combined, Refine(Modular), 150, 1),
    recipe("exact-specialised", Exact, Refine(Specialised), 40, 2),
    recipe("exact-summarised", Exact, Refine(Summarised), 80, 1),
    recipe("exact-modular", Exact, Refine(Modular), 150, 1),
    recipe("defunctionalised", Exact, Defunctionalise, 200, 1),
];

/// The search for failing runs, which takes its turns beside the rungs.
pub(crate) const SEARCH: Account = Account::new(millis(10), 2);
/// How long that search waits for its first turn at most, as the attempts on large rungs are long.
pub(crate) const FIRST_SEARCH_DUE: Duration = millis(100);
/// A later turn is due once the proofs have run for this many times its length, or for just its
/// length if a failure is suspected.
pub(crate) const SEARCH_DUE: u32 = 4;
/// The first slice of that search.
pub(crate) const FIRST_SEARCH: Duration = millis(50);

/// That search has its slices and its weight once for every so many expressions of a program.
pub(crate) const SEARCH_SIZE: usize = 2000;

/// How long the replay of a run that it finds may go on past the deadline.
pub(crate) const LATE_REPLAY: Duration = millis(200);

/// The first slice for making a rung's clauses.
pub(super) const FIRST_TRANSLATION: Duration = millis(1000);

/// The time for the first round of strategies on a rung's clauses, and more for each clause.
pub(super) const FIRST_ROUND: Duration = millis(200);
pub(super) const PER_CLAUSE: Duration = millis(3);

/// By how much each slice or round is longer than the one before.
pub(crate) const GROWTH: u32 = 4;

/// A rung's checks are also tried in parts once its first round has failed. The parts get time
/// with this weight.
pub(super) const PARTS_WEIGHT: u32 = 1;

/// A rung with this many clauses and checks is also tried one check at a time, with this many
/// times its weight.
pub(super) const SWEEP_CLAUSES: usize = 64;
pub(super) const SWEEP_CHECKS: usize = 4;
pub(super) const SWEEP_WEIGHT: u32 = 4;
/// That goes first, unless the clauses of the checks are together this many times the rung's size,
/// at first or once they have been sharpened.
pub(super) const SWEEP_REPETITION: u64 = 6;
/// They are taken to be, once those made so far have used up their share and that of this many more.
pub(super) const SWEEP_SAMPLE: u64 = 64;
/// How often a check gets more of the clauses when its own are too weak.
pub(super) const SWEEP_SHARPENINGS: u32 = 6;

/// How long the checks that are left may take once one has failed.
pub(crate) const AFTER_FAILURE: Duration = millis(500);

/// How long the rungs that give every function a type run alone, when types are asked for.
/// Also how long to look for a model of a program that its only run has proved.
pub(crate) const TYPES_FIRST: Duration = millis(2000);
/// They have no more than the time limit divided by this.
pub(super) const TYPES_PART: u32 = 3;

const fn millis(count: u64) -> Duration {
    Duration::from_millis(count)
}

const fn recipe(
    name: &'static str,
    encoding: Encoding,
    method: Method,
    delay: u64,
    weight: u32,
) -> Recipe {
    Recipe { name, encoding, method, account: Account::new(millis(delay), weight) }
}
