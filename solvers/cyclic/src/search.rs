//! Depth-first search under a growing bound.
//!
//! At each goal it takes the first of these that succeeds:
//!
//! 1. An axiom, or a rule that loses nothing. It is never undone.
//! 2. Failure, if the logic finds the goal hopeless.
//! 3. A back-link to an ancestor that leaves nothing to prove.
//! 4. The other inferences, among them those that use an ancestor as a lemma.
//!
//! Inferences have costs, and the cost allowed along a branch grows by one in each round. A
//! subproof that links to nothing outside itself is kept and shared. A failure is remembered
//! together with the traces above it, and the goals there that it could link to.

use std::hash::BuildHasher;
use std::time::Instant;

use hornpipe_logic::Proof;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::draft::{Draft, Node, PartId, Target};
use crate::{Inference, Limits, Logic, Source, Stop};

/// A guard against free steps that never end.
const LONGEST_BRANCH: usize = 4096;
/// A memo that reaches this size is emptied, so that long searches stay small.
const MEMO_SIZE: usize = 1 << 20;

/// Searches for a proof of `goal`. The result meets the descent condition; whether its steps are
/// right is up to `logic`.
pub fn prove<L: Logic>(
    logic: &mut L,
    goal: &L::Sequent,
    limits: Limits,
) -> Result<Proof<L::Sequent, L::Rule>, Stop> {
    let mut search = Search {
        logic,
        limits,
        draft: Draft::new(),
        companions: Vec::new(),
        context: 0,
        branch: 0,
        proved: FxHashMap::default(),
        failed: FxHashMap::default(),
        hopeless: FxHashMap::default(),
    };
    for depth in limits.first_depth.min(limits.depth)..=limits.depth {
        match search.solve(goal, depth)? {
            Ok(Target::Part(root)) => return Ok(search.draft.finish(root)),
            Ok(_) => unreachable!("nothing precedes the root, so its proof is set aside"),
            Err(Failure::Final) => return Err(Stop::Exhausted),
            Err(Failure::TooShallow) => {}
        }
    }
    Err(Stop::Depth)
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Failure {
    Final,
    TooShallow,
}

/// The outer error ends the search; the inner one makes it backtrack.
type Attempt<T> = Result<Result<T, Failure>, Stop>;

/// An inference, and the position of the companion that it uses.
type Choice<L> = (Inference<<L as Logic>::Sequent, <L as Logic>::Rule>, Option<usize>);

struct Search<'a, L: Logic> {
    logic: &'a mut L,
    /// Its count of goals is what remains.
    limits: Limits,
    draft: Draft<L::Sequent, L::Rule>,
    /// The positions of those on the current branch, outermost first.
    companions: Vec<usize>,
    /// A hash of what links depend on: the companions, and the traces that lead from them.
    context: u64,
    /// The length of the current branch.
    branch: usize,
    proved: FxHashMap<L::Sequent, PartId>,
    /// The greatest depth at which a sequent failed in a context. Hashes stand for both: a
    /// collision can lose a proof, but cannot make one.
    failed: FxHashMap<(u64, u64), u32>,
    hopeless: FxHashMap<u64, bool>,
}

impl<L: Logic> Search<'_, L> {
    fn solve(&mut self, goal: &L::Sequent, depth: u32) -> Attempt<Target<L::Sequent, L::Rule>> {
        if let Some(&part) = self.proved.get(goal) {
            return Ok(Ok(Target::Part(part)));
        }
        let hash = FxBuildHasher.hash_one(goal);
        let key = (hash, self.context);
        match self.failed.get(&key) {
            Some(&u32::MAX) => return Ok(Err(Failure::Final)),
            Some(&tried) if tried >= depth => return Ok(Err(Failure::TooShallow)),
            _ => self.spend()?,
        }
        let start = self.draft.nodes.len();
        self.branch += 1;
        let result = self.try_rules(goal, hash, depth)?;
        self.branch -= 1;
        if let Err(failure) = result {
            if self.failed.len() >= MEMO_SIZE {
                self.failed.clear();
                self.hopeless.clear();
            }
            self.failed.insert(key, if failure == Failure::Final { u32::MAX } else { depth });
            return Ok(Err(failure));
        }
        let Some(part) = self.draft.set_aside(start) else { return Ok(Ok(Target::Node(start))) };
        self.proved.insert(goal.clone(), part);
        Ok(Ok(Target::Part(part)))
    }

    fn spend(&mut self) -> Result<(), Stop> {
        self.limits.goals = self.limits.goals.checked_sub(1).ok_or(Stop::Goals)?;
        match self.limits.deadline {
            Some(deadline) if Instant::now() >= deadline => Err(Stop::Deadline),
            _ => Ok(()),
        }
    }

    fn try_rules(&mut self, goal: &L::Sequent, hash: u64, depth: u32) -> Attempt<()> {
        if self.branch > LONGEST_BRANCH {
            return Ok(Err(Failure::Final));
        }
        if let Some(inference) = self.logic.forced(goal) {
            return self.apply(goal, hash, (inference, None), depth);
        }
        if *self.hopeless.entry(hash).or_insert_with(|| self.logic.is_hopeless(goal)) {
            return Ok(Err(Failure::Final));
        }
        let mut links: Vec<Choice<L>> = Vec::new();
        for index in 0..self.companions.len() {
            let node = self.companions[index];
            for inference in self.logic.link(goal, &self.draft.nodes[node].sequent) {
                if inference.opens_goals() {
                    links.push((inference, Some(node)));
                } else if self.apply(goal, hash, (inference, Some(node)), depth)?.is_ok() {
                    return Ok(Ok(()));
                }
            }
        }
        links.sort_by_key(|(link, _)| link.cost);
        if depth < L::LEAST_COST {
            return Ok(self.try_choices(goal, hash, links, depth)?.or(Err(Failure::TooShallow)));
        }
        // A link that costs more than some other rule waits its turn; otherwise the order stands.
        let mut choices = Vec::new();
        let mut links = links.into_iter().peekable();
        for inference in self.logic.expand(goal) {
            choices.extend(std::iter::from_fn(|| links.next_if(|l| l.0.cost <= inference.cost)));
            choices.push((inference, None));
        }
        choices.extend(links);
        self.try_choices(goal, hash, choices, depth)
    }

    fn try_choices(
        &mut self,
        goal: &L::Sequent,
        hash: u64,
        choices: Vec<Choice<L>>,
        depth: u32,
    ) -> Attempt<()> {
        let mut failure = Failure::Final;
        for choice in choices {
            let commits = choice.0.commits;
            let cost = if choice.0.opens_goals() { choice.0.cost } else { 0 };
            let result = match depth.checked_sub(cost) {
                Some(rest) => self.apply(goal, hash, choice, rest)?,
                None => Err(Failure::TooShallow),
            };
            match result {
                Ok(()) => return Ok(Ok(())),
                Err(reason) => failure = failure.max(reason),
            }
            if commits {
                break;
            }
        }
        Ok(Err(failure))
    }

    /// Adds a node and proves its premises within `depth`, or leaves the draft as it was.
    fn apply(
        &mut self,
        goal: &L::Sequent,
        hash: u64,
        choice: Choice<L>,
        depth: u32,
    ) -> Attempt<()> {
        let (Inference { rule, premises, .. }, companion) = choice;
        let node = self.draft.nodes.len();
        let mut goals = Vec::new();
        let premises = premises.into_iter().enumerate().map(|(slot, premise)| {
            let target = match premise.source {
                Source::Goal(sequent) => {
                    goals.push((slot, sequent));
                    Target::Open
                }
                Source::Companion => Target::Node(companion.expect("only links have a companion")),
                Source::Lemma(proof) => Target::Lemma(proof),
            };
            (target, premise.trace)
        });
        let premises = premises.collect();
        let (outer, context) = (self.companions.len(), self.context);
        if self.logic.is_companion(goal, &rule) {
            self.context = FxBuildHasher.hash_one((context, hash));
            self.companions.push(node);
        }
        self.draft.nodes.push(Node { sequent: goal.clone(), rule, premises });
        let result = if companion.is_some() && !self.draft.descends() {
            Err(Failure::Final)
        } else {
            self.solve_premises(node, goals, depth)?
        };
        self.companions.truncate(outer);
        self.context = context;
        if result.is_err() {
            self.draft.nodes.truncate(node);
        }
        Ok(result)
    }

    fn solve_premises(
        &mut self,
        node: usize,
        goals: Vec<(usize, L::Sequent)>,
        depth: u32,
    ) -> Attempt<()> {
        let context = self.context;
        for (slot, goal) in goals {
            // Steps that leave tags as they are may come in any order, and share their failures.
            let trace = &self.draft.nodes[node].premises[slot].1;
            let is_idle = !trace.is_empty()
                && trace.iter().all(|pair| pair.from == pair.to && !pair.progress);
            self.context = if is_idle { context } else { FxBuildHasher.hash_one((context, trace)) };
            // The edge is there beforehand, since links from above close cycles through it.
            self.draft.nodes[node].premises[slot].0 = Target::Node(self.draft.nodes.len());
            match self.solve(&goal, depth)? {
                Ok(target) => self.draft.nodes[node].premises[slot].0 = target,
                Err(failure) => return Ok(Err(failure)),
            }
        }
        Ok(Ok(()))
    }
}
