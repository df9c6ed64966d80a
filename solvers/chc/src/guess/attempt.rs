//! Finds the strongest inductive invariants that some templates can express.
//!
//! Each predicate starts as the abstraction of its samples. While some rule leads out of the
//! current formulas, the point that it leads to is added. This is Houdini's algorithm, with the
//! surviving candidates recomputed from the points instead of listed.

use std::collections::BTreeSet;

use hornpipe_logic::{Atom, Clause, ClauseId, Model, PredicateId, System, Term};
use index_vec::{IndexVec, index_vec};

use super::abstraction::Abstraction;
use super::prover::{Prover, Stop, Verdict};
use crate::graph::Graph;
use crate::sample::{Point, Sampler};

/// How far the consequences of a counterexample are followed natively, which saves checks.
const FOLLOW: usize = 3;
/// How many random tries at a counterexample may fail before the solver is asked for one.
const MISSES: usize = 4;
/// Random tries seldom satisfy larger premises.
const MAX_RANDOM_SIZE: u32 = 400;
/// With more clauses, a system is large.
const MANY_CLAUSES: usize = 100;
/// After this many checks the queries are tried, to see whether to go on.
const REVIEW_INTERVAL: u64 = 16;

/// A search with fixed templates, which can be stopped and resumed.
pub(super) struct Attempt<'a> {
    system: &'a System,
    graph: &'a Graph,
    pub(super) abstractions: IndexVec<PredicateId, Abstraction>,
    sampler: Sampler<'a>,
    /// How many of the sampler's facts the abstractions contain.
    absorbed: usize,
    /// Rules that may not hold: the earliest component first, and within it the fewest premises.
    /// In a large system they also take turns, or each change would check the first ones again.
    worklist: BTreeSet<(usize, usize, usize, ClauseId)>,
    /// How many turns each rule of a large system has had.
    turns: IndexVec<ClauseId, usize>,
    /// The queries that the abstractions have not been seen to violate, in order.
    pub(super) hopeful: Vec<ClauseId>,
}

impl<'a> Attempt<'a> {
    pub(super) fn new(
        sampler: Sampler<'a>,
        abstractions: IndexVec<PredicateId, Abstraction>,
        hopeful: Vec<ClauseId>,
    ) -> Self {
        let (system, graph, worklist) = (sampler.system, sampler.graph, BTreeSet::new());
        let turns = index_vec![0; system.clauses.len()];
        let mut attempt =
            Attempt { system, graph, abstractions, sampler, absorbed: 0, worklist, turns, hopeful };
        system.clauses.indices().for_each(|clause| attempt.enqueue(clause));
        attempt
    }

    /// Makes the abstractions inductive relative to `proved`, and leaves in `hopeful` the queries
    /// that they exclude. Unless `thorough`, it stops as soon as none is left.
    pub(super) fn run(
        &mut self,
        prover: &mut Prover,
        proved: &Model,
        thorough: bool,
    ) -> Result<(), Stop> {
        let mut last_review = prover.checks();
        loop {
            self.absorb(prover)?;
            self.hopeful.retain(|query| !self.sampler.violates(*query));
            if !thorough && self.hopeful.is_empty() {
                return Ok(());
            }
            let Some((.., rule)) = self.worklist.pop_first() else {
                return self.review_queries(prover, proved);
            };
            self.turns[rule] += usize::from(self.system.clauses.len() > MANY_CLAUSES);
            self.enforce(&self.system.clauses[rule], prover, proved)
                .inspect_err(|_| self.enqueue(rule))?;
            let interval =
                REVIEW_INTERVAL.max(self.abstractions.len() as u64) + 4 * self.hopeful.len() as u64;
            if !thorough && prover.checks() >= last_review + interval {
                self.review_queries(prover, proved)?;
                last_review = prover.checks();
            }
        }
    }

    fn enqueue(&mut self, id: ClauseId) {
        let clause = &self.system.clauses[id];
        if let Some(head) = clause.head.atom() {
            let component = self.graph.component[head.predicate];
            self.worklist.insert((component, self.turns[id], clause.body.len(), id));
        }
    }

    fn grew(&mut self, predicate: PredicateId) {
        self.graph.users[predicate].iter().for_each(|&user| self.enqueue(user));
    }

    fn absorb(&mut self, prover: &mut Prover) -> Result<(), Stop> {
        while let Some(fact) = self.sampler.facts().get(self.absorbed) {
            let abstraction = &mut self.abstractions[fact.predicate];
            prover.spend(abstraction.cost())?;
            if abstraction.add(&fact.point) {
                self.grew(fact.predicate);
            }
            self.absorbed += 1;
        }
        Ok(())
    }

    /// Adds a point and some of its consequences, and says whether it was outside the formula.
    fn learn(
        &mut self,
        predicate: PredicateId,
        point: Point,
        prover: &mut Prover,
    ) -> Result<bool, Stop> {
        let new = self.abstractions[predicate].add(&point);
        if new {
            self.grew(predicate);
            self.sampler.assume(predicate, point, FOLLOW);
            self.absorb(prover)?;
        }
        Ok(new)
    }

    fn meaning(&mut self, atom: &Atom) -> Term {
        self.abstractions[atom.predicate].formula().instantiate(&atom.arguments)
    }

    fn premises(&mut self, clause: &Clause, proved: &Model) -> Term {
        let known = clause.body.iter().map(|atom| proved.meaning(atom));
        let guessed = clause.body.iter().map(|atom| self.meaning(atom));
        Term::and(guessed.chain(known).chain([clause.constraint.clone()]))
    }

    /// Grows the head of a rule until the rule holds, or until its own premises have changed.
    fn enforce(&mut self, rule: &Clause, prover: &mut Prover, proved: &Model) -> Result<(), Stop> {
        let Some(head) = rule.head.atom() else { return Ok(()) };
        if self.abstractions[head.predicate].formula().as_bool() == Some(true) {
            return Ok(());
        }
        let premises = self.premises(rule, proved);
        let recursive = rule.body.iter().any(|atom| atom.predicate == head.predicate);
        if self.try_at_random(rule, head.predicate, &premises, prover)? && recursive {
            return Ok(());
        }
        prover.assume(&premises);
        loop {
            let learnt = match prover.prove(&self.meaning(head), &head.arguments)? {
                Verdict::Holds => return Ok(()),
                Verdict::Fails(point) => self.learn(head.predicate, point, prover)?,
                Verdict::Undecided => false,
            };
            if !learnt {
                self.abstractions[head.predicate].weaken();
                self.grew(head.predicate);
            }
            if recursive {
                return Ok(());
            }
        }
    }

    /// Looks for counterexamples without the solver, and says whether it found any.
    fn try_at_random(
        &mut self,
        rule: &Clause,
        head: PredicateId,
        premises: &Term,
        prover: &mut Prover,
    ) -> Result<bool, Stop> {
        let (mut misses, mut found) = (0, false);
        while misses < MISSES && premises.size() <= MAX_RANDOM_SIZE {
            prover.spend(premises.size() / 8)?;
            misses += 1;
            if let Some(point) = self.sampler.imagine(rule, premises)
                && self.learn(head, point, prover)?
            {
                (misses, found) = (0, true);
            }
        }
        Ok(found)
    }

    fn review_queries(&mut self, prover: &mut Prover, proved: &Model) -> Result<(), Stop> {
        for position in (0..self.hopeful.len()).rev() {
            prover.assume(&self.premises(&self.system.clauses[self.hopeful[position]], proved));
            if !matches!(prover.prove(&false.into(), &[])?, Verdict::Holds) {
                self.hopeful.remove(position);
            }
        }
        Ok(())
    }
}
