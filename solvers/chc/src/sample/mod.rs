//! Derives ground facts by running the clauses forwards, without a solver.
//!
//! The facts are what invariants are guessed from, and one that satisfies a query is a refutation.

mod chance;
mod instance;

use std::rc::Rc;
use std::time::Instant;

use dashu_int::ops::{BitTest, UnsignedAbs};
use hornpipe_logic::{
    Atom, Clause, ClauseId, Derivation, PredicateId, Sort, Step, System, Term, Value, reached,
};
use index_vec::{IndexVec, index_vec};
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::graph::Graph;
use chance::Chance;
use instance::Instance;

/// The arguments of a ground atom.
pub(crate) type Point = Rc<[Value]>;

/// How often to try a clause on a fact, if chance plays a part.
const ATTEMPTS: usize = 3;
/// How many of the latest facts are searched for one that fits a partly known premise.
const JOIN_WINDOW: usize = 256;
/// A clause with more premises takes them in order, and is tried on only some of their facts.
const MANY_PREMISES: usize = 12;
const SURVEY_RUNS: usize = 6;
/// Every level of guessing reads all facts, so it is given about this many at most.
const ENOUGH_FACTS: usize = 20_000;
/// Bounds the memory of a long search.
const MAX_FACTS: usize = 400_000;

/// A ground atom that was derived or assumed.
#[derive(Clone)]
pub(crate) struct Fact {
    pub(crate) predicate: PredicateId,
    pub(crate) point: Point,
    /// Absent if the fact was assumed, or rests on one that was.
    reason: Option<Rc<Reason>>,
}

struct Reason {
    clause: ClauseId,
    values: Vec<Value>,
    premises: Vec<usize>,
}

/// A growing set of facts.
#[derive(Clone)]
pub(crate) struct Sampler<'a> {
    pub(crate) system: &'a System,
    pub(crate) graph: &'a Graph,
    deadline: Instant,
    chance: Chance<'a>,
    facts: Vec<Fact>,
    known: IndexVec<PredicateId, IndexMap<Point, usize, FxBuildHasher>>,
    /// Facts whose consequences were not followed.
    frontier: Vec<usize>,
    rounds: usize,
    /// Queries that hold of facts which rest on assumptions.
    violated: FxHashSet<ClauseId>,
    refutation: Option<Derivation>,
}

/// Whether every sort in `system` has [`Value`]s.
pub(crate) fn can_evaluate(system: &System) -> bool {
    fn has_values(sort: &Sort) -> bool {
        match sort {
            Sort::Bool | Sort::Int | Sort::Data(_) => true,
            Sort::Real | Sort::BitVec(_) => false,
            Sort::Array(sorts) => sorts.0 == Sort::Int && has_values(&sorts.1),
        }
    }
    let fields = system.datatypes.iter().flat_map(|d| &d.constructors).flat_map(|c| &c.fields);
    system.predicates.iter().flat_map(|p| &p.parameters).chain(fields).all(|b| has_values(&b.sort))
}

impl<'a> Sampler<'a> {
    pub(crate) fn new(system: &'a System, graph: &'a Graph, deadline: Instant) -> Self {
        Sampler {
            system,
            graph,
            deadline,
            chance: Chance::new(system),
            facts: Vec::new(),
            known: index_vec![IndexMap::default(); system.predicates.len()],
            frontier: Vec::new(),
            rounds: 0,
            violated: FxHashSet::default(),
            refutation: None,
        }
    }

    /// All facts, oldest first.
    pub(crate) fn facts(&self) -> &[Fact] {
        &self.facts
    }

    pub(crate) fn points(&self, predicate: PredicateId) -> impl Iterator<Item = &Point> {
        self.known[predicate].keys()
    }

    pub(crate) fn refutation(&self) -> Option<&Derivation> {
        self.refutation.as_ref()
    }

    /// Whether `query` would be refuted if the assumed facts were true.
    pub(crate) fn violates(&self, query: ClauseId) -> bool {
        self.violated.contains(&query)
    }

    fn is_done(&self) -> bool {
        self.refutation.is_some() || self.facts.len() > MAX_FACTS || self.deadline <= Instant::now()
    }

    /// Starts `runs` times from the clauses without premises, and follows up to `length` new facts
    /// of each predicate each time.
    fn explore(&mut self, runs: usize, length: usize) {
        // Short runs reach the base cases of recursions; wide ones discredit accidental bounds.
        const SPREADS: [i16; 6] = [4, 2, 6, 9, 40, 300];
        let clauses = self.system.clauses.iter_enumerated();
        let starts: Vec<_> = clauses.filter(|(_, c)| c.body.is_empty()).map(|(id, _)| id).collect();
        for _ in 0..runs {
            self.chance.spread = SPREADS[self.rounds % SPREADS.len()];
            self.rounds += 1;
            let first = self.facts.len();
            starts.iter().for_each(|&clause| self.fire(clause, None));
            let mut pending: Vec<_> = (first..self.facts.len()).collect();
            // Where every run starts alike, the new ones branch off from the old or prolong them.
            if first > 0 {
                pending.insert(0, self.chance.below(first));
            }
            if self.facts.len() == first {
                pending.extend(self.frontier.pop());
            }
            self.follow(pending, length);
            if self.is_done() {
                return;
            }
        }
    }

    /// Explores just enough for a first guess.
    pub(crate) fn survey(&mut self) {
        self.explore(SURVEY_RUNS, 8);
    }

    /// Explores enough to tell polynomial equations from accidents, unless it has done so.
    pub(crate) fn explore_widely(&mut self) {
        let lengths = std::iter::repeat_n(12, 18).chain(std::iter::repeat_n(60, 10));
        for length in lengths.skip(self.rounds.saturating_sub(SURVEY_RUNS)) {
            if self.facts.len() < ENOUGH_FACTS && !self.is_done() {
                self.explore(1, length);
            }
        }
    }

    /// Explores ever longer runs, until one refutes the system or a limit is reached.
    pub(crate) fn search(&mut self) {
        for length in (4..20).map(|doublings| 1 << doublings) {
            self.explore(24.max(4096 / length), length);
            let resumed = self.frontier.split_off(self.frontier.len().saturating_sub(8));
            resumed.into_iter().for_each(|fact| self.follow(vec![fact], length));
            if self.is_done() {
                return;
            }
        }
    }

    /// Adds a fact without a reason, and up to `length` of its consequences for each predicate.
    pub(crate) fn assume(&mut self, predicate: PredicateId, point: Point, length: usize) {
        let first = self.facts.len();
        self.add(Fact { predicate, point, reason: None });
        self.chance.spread = 20;
        self.follow((first..self.facts.len()).collect(), length);
    }

    /// One random try at the head of a rule, with `premises` in place of its body and constraint.
    pub(crate) fn imagine(&mut self, rule: &Clause, premises: &Term) -> Option<Point> {
        self.chance.spread = [3, 12, 200][self.chance.below(3)];
        let mut instance = Instance::new(rule);
        instance.require(premises, Value::Bool(true))?;
        instance.propagate()?;
        let values = instance.finish(&mut self.chance)?;
        (premises.evaluate(&values)? == Value::Bool(true)).then_some(())?;
        point(rule.head.atom()?, &values)
    }

    /// Follows consequences depth first.
    fn follow(&mut self, mut pending: Vec<usize>, length: usize) {
        let mut followed = FxHashMap::<PredicateId, usize>::default();
        let (system, graph) = (self.system, self.graph);
        let assumed = pending.first().filter(|&&fact| self.facts[fact].reason.is_none());
        let component = assumed.map(|&fact| graph.component[self.facts[fact].predicate]);
        while let Some(fact) = pending.pop().filter(|_| !self.is_done()) {
            let predicate = self.facts[fact].predicate;
            let count = followed.entry(predicate).or_default();
            // Following each assumption to the end of a long chain would take quadratic time.
            if *count >= length || component.is_some_and(|own| graph.component[predicate] > own + 4)
            {
                self.frontier.push(fact);
                continue;
            }
            *count += 1;
            let first = self.facts.len();
            for &clause in &graph.users[predicate] {
                let body = &system.clauses[clause].body;
                for (position, atom) in body.iter().enumerate() {
                    if atom.predicate == predicate
                        && (body.len() <= MANY_PREMISES || self.chance.below(body.len()) < 2)
                    {
                        self.fire(clause, Some((position, fact)));
                    }
                }
            }
            pending.extend(first..self.facts.len());
            if self.facts.len() > first {
                let (next, last) = (self.chance.below(self.facts.len() - first), pending.len() - 1);
                pending.swap(last - next, last);
            }
        }
    }

    /// Tries to apply `clause`, with the given fact at the given place in its body.
    fn fire(&mut self, clause: ClauseId, trigger: Option<(usize, usize)>) {
        for _ in 0..ATTEMPTS {
            let (throws, facts) = (self.chance.throws, self.facts.len());
            if let Some(reason) = self.instantiate(clause, trigger) {
                self.conclude(reason);
            }
            if self.chance.throws == throws || self.facts.len() > facts {
                return;
            }
        }
    }

    fn instantiate(&mut self, id: ClauseId, trigger: Option<(usize, usize)>) -> Option<Reason> {
        let clause = &self.system.clauses[id];
        let mut instance = Instance::new(clause);
        let mut premises = vec![None; clause.body.len()];
        let bind = |instance: &mut Instance<'a>, position: usize, point: &Point| {
            let mut arguments = clause.body[position].arguments.iter().zip(&**point);
            arguments.try_for_each(|(argument, value)| instance.require(argument, value.clone()))
        };
        if let Some((position, fact)) = trigger {
            bind(&mut instance, position, &self.facts[fact].point)?;
            premises[position] = Some(fact);
        }
        instance.require(&clause.constraint, Value::Bool(true))?;
        instance.propagate()?;
        let candidates = if premises.len() > MANY_PREMISES { 1 } else { MANY_PREMISES };
        // The premise that is best known leaves the least to chance.
        while let Some((position, pattern)) = (0..premises.len())
            .filter(|&position| premises[position].is_none())
            .take(candidates)
            .map(|position| (position, pattern(&instance, &clause.body[position])))
            .min_by_key(|(_, pattern)| pattern.iter().filter(|value| value.is_none()).count())
        {
            let fact = self.matching(clause.body[position].predicate, &pattern)?;
            bind(&mut instance, position, &self.facts[fact].point)?;
            instance.propagate()?;
            premises[position] = Some(fact);
        }
        let values = instance.finish(&mut self.chance)?;
        Some(Reason { clause: id, values, premises: premises.into_iter().flatten().collect() })
    }

    /// A random fact that agrees with the known arguments.
    fn matching(&mut self, predicate: PredicateId, pattern: &[Option<Value>]) -> Option<usize> {
        let known = &self.known[predicate];
        if let Some(point) = pattern.iter().cloned().collect::<Option<Vec<_>>>() {
            return known.get(point.as_slice()).copied();
        }
        let fits = |point: &Point| {
            pattern.iter().zip(&**point).all(|(p, value)| p.as_ref().is_none_or(|p| p == value))
        };
        // The rows of a table come all at once, so the latest are no better than the others.
        let window = JOIN_WINDOW.max(self.graph.rules[predicate].len());
        let recent = known.iter().rev().take(window);
        let fitting = recent.filter(|(point, _)| fits(point));
        let fitting: Vec<_> = fitting.take(JOIN_WINDOW).collect();
        fitting.get(self.chance.below(fitting.len().max(1))).map(|(_, fact)| **fact)
    }

    fn conclude(&mut self, reason: Reason) {
        let clause = &self.system.clauses[reason.clause];
        // A demand that was left to an undefined operation, such as division by zero, is not met.
        if clause.constraint.evaluate(&reason.values) != Some(Value::Bool(true)) {
            return;
        }
        let derived = reason.premises.iter().all(|&premise| self.facts[premise].reason.is_some());
        match clause.head.atom() {
            None if derived => self.refutation = Some(self.derivation(&reason)),
            None => _ = self.violated.insert(reason.clause),
            Some(head) => {
                if let Some(point) = point(head, &reason.values) {
                    let reason = derived.then(|| Rc::new(reason));
                    self.add(Fact { predicate: head.predicate, point, reason });
                }
            }
        }
    }

    fn add(&mut self, fact: Fact) {
        let next = self.facts.len();
        if *self.known[fact.predicate].entry(fact.point.clone()).or_insert(next) == next {
            self.facts.push(fact);
        }
    }

    /// The derivation that ends in `last`, with each fact that it needs once.
    fn derivation(&self, last: &Reason) -> Derivation {
        let reason = |fact: usize| self.facts[fact].reason.as_deref();
        let premises = |fact| reason(fact).into_iter().flat_map(|it| it.premises.iter().copied());
        let needed = Vec::from_iter(reached(last.premises.iter().copied(), premises));
        let steps =
            needed.iter().filter_map(|&fact| reason(fact)).chain([last]).map(|reason| Step {
                clause: reason.clause,
                values: reason.values.iter().map(Value::to_term).collect(),
                premises: reason
                    .premises
                    .iter()
                    .map(|p| needed.partition_point(|f| f < p))
                    .collect(),
            });
        Derivation { steps: steps.collect() }
    }
}

fn point(atom: &Atom, values: &[Value]) -> Option<Point> {
    let arguments = atom.arguments.iter().map(|argument| argument.evaluate(values));
    arguments.map(|value| value.filter(|value| is_small(value, &mut 200))).collect()
}

fn pattern(instance: &Instance, atom: &Atom) -> Vec<Option<Value>> {
    atom.arguments.iter().map(|argument| instance.value(argument)).collect()
}

/// Values that double at each step are dropped before they fill the memory.
fn is_small(value: &Value, nodes: &mut u32) -> bool {
    match value {
        Value::Int(value) => value.unsigned_abs().bit_len() <= 120,
        Value::Data(_, fields) => {
            *nodes = nodes.saturating_sub(1);
            *nodes > 0 && fields.iter().all(|field| is_small(field, nodes))
        }
        Value::Bool(_) | Value::Array(_) => true,
    }
}
