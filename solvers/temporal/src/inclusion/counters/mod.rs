//! Proves sequents with counters, by a graph with one node for each shape.
//!
//! An exponent that unfolding has changed becomes a register of the node, so a shape is met again
//! after finitely many events. The guard of a node is an invariant of its registers. It is guessed
//! from concrete values that are run through the graph, and Z3 supplies values that escape it until
//! there are none.

mod assemble;
mod invariant;
mod shape;

use std::collections::{BTreeSet, VecDeque};

use hornpipe_logic::effect::{
    Case, Events, Graph, Rewriting, Rule, Sequent, Substitution, conjoin, lookup,
};
use hornpipe_logic::{Int, Sort, Term, Var};
use hornpipe_rewrite::effects::Theory;
use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};

use self::invariant::Invariant;
use self::shape::{SMALL, Shapes};
use super::explore::{Explored, Explorer};
use super::sample::{constants, holds_at};
use super::threads::{binds, has_counters, rebase, separate};

/// What a graph may cost at the least effort, where running a point through a node costs 1.
const BUDGET: usize = 3_000;
/// What a question to Z3 costs.
const QUESTION: usize = 4;
/// What a new node costs.
const NODE: usize = 20;

/// The most registers of a node.
const MOST_REGISTERS: usize = 10;

/// The choices that make one graph differ from another.
#[derive(Clone, Copy)]
pub(super) struct Policy {
    pub(super) keep: Keep,
    /// Whether paths that have learnt different things about the goal's variables stay apart.
    pub(super) remembers: bool,
    /// Whether shapes are matched modulo the laws.
    pub(super) uses_laws: bool,
}

impl Policy {
    pub(super) const PLAIN: Self = Self { keep: Keep::All, remembers: false, uses_laws: false };
}

/// Which to keep of the threads that differ only in their exponents. They can grow without bound.
#[derive(Clone, Copy)]
pub(super) enum Keep {
    All,
    Least,
    Greatest,
}

/// The valuation at which an attempt failed, if it did so at one.
type Stuck = Option<Substitution>;

/// Whether `goal` has a variable or a large constant for an exponent.
pub(super) fn apply_to(goal: &Sequent) -> bool {
    has_counters(goal) || constants(goal).last().is_some_and(|it| *it > Int::from(SMALL))
}

/// Proves `goal`, whose guard the `samples` meet.
pub(super) fn prove(
    goal: &Sequent,
    samples: &[Substitution],
    policy: Policy,
    explorer: Explorer,
    effort: usize,
) -> Result<Graph, Stuck> {
    let mut builder = Builder::new(goal, policy, explorer, BUDGET * effort);
    samples.iter().try_for_each(|point| builder.run(Place::Entry, point.clone()))?;
    while let Some(place) = builder.unchecked.pop_first() {
        builder.spend(QUESTION)?;
        if let Some(point) = builder.escape(place) {
            builder.unchecked.insert(place);
            builder.run(place, point)?;
        }
    }
    builder.assemble().ok_or(None)
}

/// Where some moves start.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Place {
    /// At the goal, whose one move takes no event.
    Entry,
    Node(usize),
}

struct Node {
    registers: Vec<Var>,
    invariant: Invariant,
    /// One for each first event and each derivative of the left side by it.
    moves: Vec<Move>,
    sources: BTreeSet<Place>,
}

/// A premise of an unfolding.
struct Move {
    /// Its guard is only that of the left side's derivative.
    after: Sequent,
    /// How each thread is rebased.
    choices: Vec<(usize, Substitution)>,
    /// The threads then, each with the condition under which it is there.
    threads: Vec<(Term, Case)>,
    branches: Vec<Branch>,
}

/// A case of a [`Move`], in which it is known which threads are there.
struct Branch {
    condition: Term,
    threads: Vec<Case>,
    /// The laws that are applied to the left side and to each thread.
    laws: (Vec<Rewriting>, Vec<Vec<Rewriting>>),
    /// What comes of that.
    rewritten: Sequent,
    end: End,
}

enum End {
    /// It has a proof of its own.
    Closed(Graph),
    /// It is an instance of a node.
    Link(usize, Substitution),
}

struct Builder<'a> {
    goal: &'a Sequent,
    policy: Policy,
    explorer: Explorer<'a>,
    budget: usize,
    shapes: Shapes,
    vars: Vec<Var>,
    /// The exponents of the goal that have free variables and no others.
    exponents: Vec<Term>,
    thresholds: Vec<Int>,
    entry: Vec<Move>,
    nodes: IndexMap<Sequent, Node, FxBuildHasher>,
    /// The places from which a value may still escape the invariants.
    unchecked: BTreeSet<Place>,
    smallest: FxHashMap<Events, (Events, Vec<Rewriting>)>,
}

impl<'a> Builder<'a> {
    fn new(goal: &'a Sequent, policy: Policy, explorer: Explorer<'a>, budget: usize) -> Self {
        let threads = goal
            .right
            .iter()
            .flat_map(|it| it.events.terms().into_iter().filter(|term| !binds(it, term)));
        let exponents = goal.left.terms().into_iter().chain(threads);
        let near =
            constants(goal).into_iter().chain([Int::ONE]).flat_map(|it| [&it - 1, &it + 1, it]);
        let mut builder = Self {
            goal,
            policy,
            explorer,
            budget,
            shapes: Shapes::new(goal),
            vars: goal.vars(),
            exponents: exponents
                .filter(|it| *it.sort() == Sort::Int && it.fresh_id() > 0)
                .unique()
                .collect(),
            thresholds: near.flat_map(|it: Int| [-&it, it]).sorted().dedup().collect(),
            entry: Vec::new(),
            nodes: IndexMap::default(),
            unchecked: [Place::Entry].into(),
            smallest: FxHashMap::default(),
        };
        builder.entry = vec![builder.arrive(Sequent { guard: true.into(), ..goal.clone() })];
        builder
    }

    fn spend(&mut self, cost: usize) -> Result<(), Stuck> {
        self.budget = self
            .budget
            .checked_sub(cost)
            .filter(|_| !self.explorer.guards.is_late())
            .ok_or(None)?;
        Ok(())
    }

    fn arrive(&self, after: Sequent) -> Move {
        let choices = after.right.iter().map(rebase).enumerate().collect_vec();
        let chosen =
            choices.iter().map(|(position, values)| after.right[*position].specialise(values));
        let threads = chosen.map(|case| separate(&case, self.explorer.guards)).collect();
        Move { after, choices, threads, branches: Vec::new() }
    }

    fn moves(&mut self, place: Place) -> &mut Vec<Move> {
        match place {
            Place::Entry => &mut self.entry,
            Place::Node(node) => &mut self.nodes[node].moves,
        }
    }

    /// What is known at `node`, apart from the guard of the goal.
    fn invariant(&self, node: usize) -> Term {
        let (shape, Node { invariant, .. }) =
            self.nodes.get_index(node).expect("links lead to nodes");
        Term::and([shape.guard.clone(), invariant.formula().clone()])
    }

    /// The formula under which only the left side may end at `place`.
    fn ends_early(&self, place: Place) -> Term {
        let Place::Node(node) = place else { return false.into() };
        let (shape, _) = self.nodes.get_index(node).expect("a place is a node");
        Term::and([shape.left.nullable(), Term::or(shape.right.iter().map(Case::nullable)).not()])
    }

    /// A value at `place` that fails there, takes no branch, or breaks the invariant that it meets.
    fn escape(&self, place: Place) -> Option<Substitution> {
        let (known, registers, moves) = match place {
            Place::Entry => (true.into(), &[][..], &self.entry),
            Place::Node(it) => {
                (self.invariant(it), &self.nodes[it].registers[..], &self.nodes[it].moves)
            }
        };
        let escapes = moves.iter().map(|step| {
            let uncovered = Term::and(step.branches.iter().map(|it| it.condition.not()));
            let broken = step.branches.iter().filter_map(|branch| {
                let End::Link(target, values) = &branch.end else { return None };
                let invariant = self.invariant(*target).substitute(&lookup(values));
                Some(Term::and([branch.condition.clone(), invariant.not()]))
            });
            Term::and([step.after.guard.clone(), Term::or(broken.chain([uncovered]))])
        });
        let escapes = Term::or(escapes.unique().chain([self.ends_early(place)]));
        let formula = Term::and([self.goal.guard.clone(), known, escapes]);
        self.explorer.guards.model(&formula, &[&self.vars, registers].concat())
    }

    /// Runs `point` through the graph from `place`, for as long as it changes invariants.
    fn run(&mut self, place: Place, point: Substitution) -> Result<(), Stuck> {
        let guards = self.explorer.guards;
        let mut pending = VecDeque::from([(place, point)]);
        while let Some((place, point)) = pending.pop_front() {
            self.spend(1)?;
            if holds_at(&self.ends_early(place), &point, guards) {
                return Err(Some(point));
            }
            for position in 0..self.moves(place).len() {
                for (target, values) in self.take(place, position, &point)? {
                    let registers =
                        values.into_iter().map(|(var, it)| (var, it.substitute(&lookup(&point))));
                    let next: Substitution =
                        point[..self.vars.len()].iter().cloned().chain(registers).collect();
                    let node = &mut self.nodes[target];
                    node.sources.insert(place);
                    if node.invariant.add(&next, &self.thresholds).ok_or(None)? {
                        self.unchecked.extend(node.sources.iter().chain([&Place::Node(target)]));
                        pending.push_back((Place::Node(target), next));
                    }
                }
            }
        }
        Ok(())
    }

    /// The links that `point` follows on a move, which gets a new branch if it needs one.
    fn take(
        &mut self,
        place: Place,
        position: usize,
        point: &Substitution,
    ) -> Result<Vec<(usize, Substitution)>, Stuck> {
        let guards = self.explorer.guards;
        let holds = |formula: &Term| holds_at(formula, point, guards);
        let step = &self.moves(place)[position];
        if !holds(&step.after.guard) {
            return Ok(Vec::new());
        }
        if !step.branches.iter().any(|it| holds(&it.condition)) {
            let (after, threads) = (step.after.clone(), step.threads.clone());
            let branch = self.branch(place, after, threads, point)?;
            // Otherwise the same point would escape again.
            holds(&branch.condition).then_some(()).ok_or(None)?;
            self.moves(place)[position].branches.push(branch);
            self.unchecked.insert(place);
        }
        let taken = self.moves(place)[position].branches.iter().filter(|it| holds(&it.condition));
        let links = taken.filter_map(|branch| match &branch.end {
            End::Link(target, values) => Some((*target, values.clone())),
            End::Closed(_) => None,
        });
        Ok(links.collect())
    }

    fn branch(
        &mut self,
        place: Place,
        after: Sequent,
        all: Vec<(Term, Case)>,
        point: &Substitution,
    ) -> Result<Branch, Stuck> {
        let (mut conditions, mut threads) = (Vec::new(), Vec::new());
        for (condition, case) in all {
            let is_there = holds_at(&condition, point, self.explorer.guards);
            conditions.push(if is_there { condition } else { condition.not() });
            threads.extend(is_there.then_some(case));
        }
        let (left, steps) = self.normalise(&after.left, point);
        let (right, more): (Vec<_>, Vec<_>) = (threads.iter())
            .map(|case| match case.bound.is_empty() {
                true => self.normalise(&case.events, point),
                false => (case.events.clone(), Vec::new()),
            })
            .unzip();
        conditions
            .extend(steps.iter().chain(more.iter().flatten()).map(|it| it.equation().condition));
        let right = threads.iter().zip(right).map(|(case, events)| Case { events, ..case.clone() });
        let right = self.shapes.arrange(right.collect(), self.policy.keep, point).ok_or(None)?;
        let condition = conjoin(conditions);
        let guard = self.remembered(place, &Term::and([after.guard, condition.clone()]));
        let rewritten = Sequent { guard, left, right };
        let end = self.end(&rewritten).ok_or_else(|| point.clone())?;
        Ok(Branch { condition, threads, laws: (steps, more), rewritten, end })
    }

    /// What the shape keeps of the conditions on the way to it.
    fn remembered(&self, place: Place, condition: &Term) -> Term {
        let earlier = match place {
            _ if !self.policy.remembers => return true.into(),
            Place::Entry => None,
            Place::Node(node) => self.nodes.get_index(node).map(|(shape, _)| shape.guard.clone()),
        };
        conjoin(
            condition
                .conjuncts()
                .iter()
                .filter(|it| !self.shapes.has_register(it))
                .cloned()
                .chain(earlier),
        )
    }

    /// The smallest form of `events` by the laws that apply at `point` and move no round.
    fn normalise(&mut self, events: &Events, point: &Substitution) -> (Events, Vec<Rewriting>) {
        if !self.policy.uses_laws || events.fresh_id() == 0 {
            return (events.clone(), Vec::new());
        }
        let holds = |condition: &Term| holds_at(condition, point, self.explorer.guards);
        let applies = |known: &&(Events, Vec<Rewriting>)| {
            known.1.iter().all(|it| holds(&it.equation().condition))
        };
        if let Some(known) = self.smallest.get(events).filter(applies) {
            return known.clone();
        }
        let found = Theory { holds: &holds, opens_omegas: false }.smallest(events);
        self.smallest.insert(events.clone(), found.clone());
        found
    }

    /// Closes `sequent`, or links it to the node of its shape. It fails if `sequent` is false or too large.
    fn end(&mut self, sequent: &Sequent) -> Option<End> {
        let same = Case::from(sequent.left.clone());
        if sequent.right.contains(&same) {
            let identity =
                Sequent { guard: true.into(), left: same.events.clone(), right: vec![same] };
            return Some(End::Closed(super::derive(&identity, Rule::Identity, Vec::new())));
        }
        let (shape, values) = self.shapes.of(sequent);
        if let Some(node) = self.nodes.get_index_of(&shape) {
            return Some(End::Link(node, values));
        }
        if values.len() > MOST_REGISTERS {
            return None;
        }
        if !apply_to(&shape) {
            match self.explorer.explore(&Sequent { guard: true.into(), ..shape.clone() }) {
                Explored::Proved(graph) => return Some(End::Closed(graph)),
                Explored::Refuted(_) => return None,
                Explored::Unfinished => {}
            }
        }
        let registers = values.iter().map(|(register, _)| register.clone()).collect_vec();
        let invariant = Invariant::new(&shape, &registers, &self.exponents);
        let node =
            Node { registers, invariant, moves: self.unfold(&shape), sources: BTreeSet::new() };
        self.spend(NODE).ok()?;
        Some(End::Link(self.nodes.insert_full(shape, node).0, values))
    }

    fn unfold(&self, shape: &Sequent) -> Vec<Move> {
        let mut moves = Vec::new();
        for letter in shape.letters() {
            let threads = shape.right.iter().flat_map(|case| case.derivatives(&letter));
            let right = threads.map(|(case, _)| case).unique().collect_vec();
            moves.extend(shape.left.derivatives(&letter).into_iter().map(|step| {
                self.arrive(Sequent { guard: step.guard, left: step.rest, right: right.clone() })
            }));
        }
        moves
    }
}
