//! Finds the strongest inductive invariants that the templates can express.
//!
//! Each predicate starts as the abstraction of its samples. While some rule leads out of the
//! current formulas, the point that it leads to is added. This is Houdini's algorithm, with the
//! surviving candidates recomputed from the points instead of listed.

use std::collections::BTreeSet;

use hornpipe_logic::{Atom, ClauseId, Int, PredicateId, System, Term, Value};
use index_vec::IndexVec;
use indexmap::IndexMap;
use indexmap::map::Entry;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;

use super::prover::{Prover, Stop, Verdict};
use super::region::{Reading, Region};
use super::template::{Template, is_tame};
use crate::graph::Graph;
use crate::sample::{Point, Sampler};

/// How far the consequences of a counterexample are followed natively, which saves checks.
const FOLLOW: usize = 3;
/// After this many counterexamples, the queries are tried to see whether to go on.
const QUERY_INTERVAL: u64 = 24;

/// The regions of one predicate.
pub(super) struct Abstraction {
    template: Template,
    /// For each partition, the region of each inhabited case, and its formula once that is known.
    partitions: Vec<IndexMap<Vec<bool>, (Region, Option<Term>), FxBuildHasher>>,
}

impl Abstraction {
    pub(super) fn new(template: Template) -> Self {
        Abstraction { partitions: vec![IndexMap::default(); template.partitions.len()], template }
    }

    /// The abstraction that says nothing.
    pub(super) fn trivial() -> Self {
        Abstraction::new(Template::default())
    }

    /// Grows to contain `point`, and says whether it had to.
    fn add(&mut self, point: &[Value]) -> bool {
        let Some(reading) = Reading::new(&self.template, point) else { return false };
        let mut grew = false;
        for (cases, tests) in self.partitions.iter_mut().zip(&self.template.partitions) {
            let outcomes = tests.iter().map(|test| test.evaluate(point) == Some(Value::Bool(true)));
            match cases.entry(outcomes.collect()) {
                Entry::Vacant(case) => {
                    _ = case.insert((Region::new(&self.template, &reading), None))
                }
                Entry::Occupied(case) => {
                    let (region, formula) = case.into_mut();
                    if !region.add(&self.template, &reading) {
                        continue;
                    }
                    *formula = None;
                }
            }
            grew = true;
        }
        grew
    }

    /// Gives up what the solver finds hardest: non-linear lemmas, or failing those, everything.
    fn weaken(&mut self) {
        let mut dropped = false;
        for (region, formula) in self.partitions.iter_mut().flat_map(IndexMap::values_mut) {
            dropped |= region.drop_flags(&self.template, |flag| !is_tame(flag));
            *formula = None;
        }
        if !dropped {
            *self = Abstraction::trivial();
        }
    }

    pub(super) fn formula(&mut self) -> Term {
        let template = &self.template;
        Term::and(self.partitions.iter_mut().map(|cases| {
            Term::or(cases.values_mut().map(|(region, formula)| {
                formula.get_or_insert_with(|| Term::and(region.lemmas(template))).clone()
            }))
        }))
    }

    /// The features with both bounds, if there is just one case.
    pub(super) fn intervals(&self) -> Vec<(Term, Int, Int)> {
        let only = self.partitions.iter().flat_map(IndexMap::values).exactly_one();
        only.map(|(region, _)| region.intervals(&self.template)).unwrap_or_default()
    }
}

/// One attempt.
pub(super) struct Fixpoint<'a, 'b> {
    pub(super) system: &'a System,
    pub(super) graph: &'a Graph,
    pub(super) prover: &'b mut Prover,
    /// Invariants that are already proved.
    pub(super) proved: &'b IndexVec<PredicateId, Term>,
    pub(super) abstractions: IndexVec<PredicateId, Abstraction>,
    pub(super) sampler: Sampler<'a>,
    /// The queries that the abstractions have not been seen to violate.
    pub(super) hopeful: Vec<ClauseId>,
}

/// Rules that may not hold, the earliest component first, and within one the fewest premises.
type Worklist = BTreeSet<(usize, usize, ClauseId)>;

impl Fixpoint<'_, '_> {
    /// Makes the abstractions inductive, and leaves in `hopeful` the queries that they exclude.
    /// Returns false if it stopped early, which it does when no query is left, unless `thorough`.
    pub(super) fn run(&mut self, thorough: bool) -> Result<bool, Stop> {
        let mut worklist = Worklist::new();
        self.absorb(0, &mut worklist);
        self.system.clauses.indices().for_each(|clause| self.enqueue(clause, &mut worklist));
        let mut next_review = self.prover.checks() + QUERY_INTERVAL;
        while let Some((.., clause)) = worklist.pop_first() {
            self.enforce(clause, &mut worklist)?;
            if !thorough && self.prover.checks() >= next_review {
                self.review_queries()?;
                next_review =
                    self.prover.checks() + QUERY_INTERVAL.max(4 * self.hopeful.len() as u64);
            }
            if !thorough && self.hopeful.iter().all(|query| self.sampler.violates(*query)) {
                return Ok(false);
            }
        }
        self.review_queries()?;
        Ok(true)
    }

    fn enqueue(&self, id: ClauseId, worklist: &mut Worklist) {
        let clause = &self.system.clauses[id];
        if let Some(head) = clause.head.atom() {
            worklist.insert((self.graph.component[head.predicate], clause.body.len(), id));
        }
    }

    fn grew(&self, predicate: PredicateId, worklist: &mut Worklist) {
        self.graph.users[predicate].iter().for_each(|&user| self.enqueue(user, worklist));
    }

    /// Adds the sampler's facts from position `first` on.
    fn absorb(&mut self, first: usize, worklist: &mut Worklist) {
        let facts = self.sampler.facts()[first..].iter();
        let grown = facts.filter(|fact| self.abstractions[fact.predicate].add(&fact.point));
        let grown: BTreeSet<_> = grown.map(|fact| fact.predicate).collect();
        grown.into_iter().for_each(|predicate| self.grew(predicate, worklist));
    }

    /// Adds a point and some of its consequences, and says whether it was outside the formula.
    fn learn(&mut self, predicate: PredicateId, point: Point, worklist: &mut Worklist) -> bool {
        let new = self.abstractions[predicate].add(&point);
        if new {
            self.grew(predicate, worklist);
            let first = self.sampler.facts().len();
            self.sampler.assume(predicate, point, FOLLOW);
            self.absorb(first, worklist);
        }
        new
    }

    fn meaning(&mut self, atom: &Atom) -> Term {
        self.abstractions[atom.predicate].formula().instantiate(&atom.arguments)
    }

    fn premises(&mut self, clause: ClauseId) -> Term {
        let clause = &self.system.clauses[clause];
        let proved = self.proved;
        let known = clause.body.iter().map(|a| proved[a.predicate].instantiate(&a.arguments));
        let guessed = clause.body.iter().map(|atom| self.meaning(atom));
        Term::and(guessed.chain(known).chain([clause.constraint.clone()]))
    }

    /// Grows the head of a rule until it follows from the premises as they were at first.
    fn enforce(&mut self, id: ClauseId, worklist: &mut Worklist) -> Result<(), Stop> {
        let clause = &self.system.clauses[id];
        let Some(head) = clause.head.atom() else { return Ok(()) };
        if self.abstractions[head.predicate].formula() == true.into() {
            return Ok(());
        }
        let premises = self.premises(id);
        if premises == false.into() {
            return Ok(());
        }
        let recursive = clause.body.iter().any(|atom| atom.predicate == head.predicate);
        if self.imagine(id, &premises, worklist)? && recursive {
            return Ok(());
        }
        self.prover.assume(&premises);
        loop {
            let goal = self.meaning(head);
            match self.prover.prove(&goal, &head.arguments)? {
                Verdict::Holds => return Ok(()),
                Verdict::Fails(point) if self.learn(head.predicate, point.clone(), worklist) => {}
                _ => {
                    self.abstractions[head.predicate].weaken();
                    self.grew(head.predicate, worklist);
                }
            }
            if recursive {
                return Ok(());
            }
        }
    }

    /// Looks for counterexamples at random, which is cheaper than a check, and says whether it
    /// found any.
    fn imagine(
        &mut self,
        id: ClauseId,
        premises: &Term,
        worklist: &mut Worklist,
    ) -> Result<bool, Stop> {
        let clause = &self.system.clauses[id];
        let Some(head) = clause.head.atom().filter(|_| premises.size() < 400 as u32) else {
            return Ok(false);
        };
        let (mut misses, mut found) = (0, false);
        while misses < 4 {
            self.prover.spend(premises.size() / 8)?;
            let point = self.sampler.imagine(clause, premises);
            let hit = point.is_some_and(|point| self.learn(head.predicate, point, worklist));
            misses = if hit { 0 } else { misses + 1 };
            found |= hit;
        }
        Ok(found)
    }

    fn review_queries(&mut self) -> Result<(), Stop> {
        for query in std::mem::take(&mut self.hopeful) {
            if !self.sampler.violates(query) {
                let premises = self.premises(query);
                self.prover.assume(&premises);
                if let Verdict::Holds = self.prover.prove(&false.into(), &[])? {
                    self.hopeful.push(query);
                }
            }
        }
        Ok(())
    }
}
