//! Cyclic proof search that knows no logic, after Brotherston, Gorogiannis and Rowe's Cyclist.
//!
//! A [`Logic`] offers [`Inference`]s, whose premises say how tags carry over. [`prove`] deepens
//! iteratively, tries back-links before anything that opens new goals, and drops each link that
//! would break the descent condition.

mod draft;
mod search;

use std::hash::Hash;
use std::sync::Arc;
use std::time::Instant;

use hornpipe_logic::{Cause, Proof, TracePair};

pub use search::prove;

/// The rules of a logic. At each goal they are consulted in the order in which they stand here.
pub trait Logic {
    /// What is proved. Equal sequents share their successes and failures, so it pays to name
    /// variables and tags in a canonical way.
    type Sequent: Clone + Eq + Hash;
    /// What a proof records of a step, for its checker.
    type Rule: Clone;

    /// No inference of [`Logic::expand`] costs less, so with less depth left it is not asked.
    const LEAST_COST: u32 = 0;

    /// An axiom or an invertible rule, to which search commits whatever depth is left.
    fn forced(&mut self, goal: &Self::Sequent) -> Option<Inference<Self::Sequent, Self::Rule>>;

    /// Whether `goal` is not worth trying, say because it has a small counter-model. This is asked
    /// once for each sequent.
    fn is_hopeless(&mut self, _goal: &Self::Sequent) -> bool {
        false
    }

    /// The ways to use `companion`, an ancestor of `goal`, as a [premise](Premise::companion):
    /// alone, which is a plain back-link, or beside new goals, which makes it a lemma in a cut.
    fn link(
        &mut self,
        goal: &Self::Sequent,
        companion: &Self::Sequent,
    ) -> Vec<Inference<Self::Sequent, Self::Rule>>;

    /// The other rules that apply, best first. They are tried after links of the same cost.
    fn expand(&mut self, goal: &Self::Sequent) -> Vec<Inference<Self::Sequent, Self::Rule>>;

    /// Whether later goals may link to a node with this sequent and rule. Usually only case
    /// analyses need be companions, and the fewer there are, the faster search is.
    fn is_companion(&self, _sequent: &Self::Sequent, _rule: &Self::Rule) -> bool {
        true
    }
}

/// A rule applied backwards.
#[derive(Clone, Debug)]
pub struct Inference<S, R> {
    /// What the proof records.
    pub rule: R,
    /// What remains to be shown. Goals are tried in this order.
    pub premises: Vec<Premise<S, R>>,
    /// The depth that it uses up. Steps that cost nothing must not go on for ever.
    pub cost: u32,
    /// Whether the goal's other inferences are given up if this one is tried and fails.
    pub commits: bool,
}

impl<S, R> Inference<S, R> {
    /// An inference of cost 1 that does not commit.
    pub fn new(rule: R, premises: Vec<Premise<S, R>>) -> Self {
        Self { rule, premises, cost: 1, commits: false }
    }

    /// An inference with no premises.
    pub fn axiom(rule: R) -> Self {
        Self::new(rule, Vec::new())
    }

    /// The same with another cost.
    pub fn costing(self, cost: u32) -> Self {
        Self { cost, ..self }
    }

    /// The same, ruling out the inferences that follow it.
    pub fn committing(self) -> Self {
        Self { commits: true, ..self }
    }

    fn opens_goals(&self) -> bool {
        self.premises.iter().any(|premise| matches!(premise.source, Source::Goal(_)))
    }
}

/// A premise of an [`Inference`].
#[derive(Clone, Debug)]
pub struct Premise<S, R> {
    source: Source<S, R>,
    trace: Vec<TracePair>,
}

#[derive(Clone, Debug)]
enum Source<S, R> {
    Goal(S),
    Companion,
    Lemma(Arc<Proof<S, R>>),
}

impl<S, R> Premise<S, R> {
    /// A new goal.
    pub fn goal(sequent: S, trace: Vec<TracePair>) -> Self {
        Self { source: Source::Goal(sequent), trace }
    }

    /// The companion that was given to [`Logic::link`]; the trace leads to its tags.
    pub fn companion(trace: Vec<TracePair>) -> Self {
        Self { source: Source::Companion, trace }
    }

    /// A sequent that has a proof already, which is copied once however often it is used.
    pub fn lemma(proof: Arc<Proof<S, R>>) -> Self {
        Self { source: Source::Lemma(proof), trace: Vec::new() }
    }
}

/// How much search may do.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// The cost allowed along one branch in the first round.
    pub first_depth: u32,
    /// The cost allowed along one branch in the last round.
    pub depth: u32,
    /// The goals visited in all rounds together.
    pub goals: u64,
    /// When to stop.
    pub deadline: Option<Instant>,
}

impl Default for Limits {
    fn default() -> Self {
        Self { first_depth: 1, depth: u32::MAX, goals: u64::MAX, deadline: None }
    }
}

/// Why no proof was found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    /// Every inference failed, and more depth would not help.
    Exhausted,
    /// [`Limits::depth`] was reached.
    Depth,
    /// [`Limits::goals`] was reached.
    Goals,
    /// [`Limits::deadline`] passed.
    Deadline,
}

impl From<Stop> for Cause {
    fn from(stop: Stop) -> Self {
        match stop {
            Stop::Exhausted => Self::GaveUp("no rule leads to a cyclic proof".into()),
            Stop::Depth | Stop::Goals => Self::GaveUp("no small cyclic proof was found".into()),
            Stop::Deadline => Self::Timeout,
        }
    }
}
