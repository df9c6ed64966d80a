//! Looks for a refutation by unrolling the clauses backwards from the queries.
//!
//! One formula describes all derivation trees that stay within the nodes expanded so far. When it
//! is unsatisfiable, its core says which leaves to expand. A place in the tree has one node for
//! each predicate, shared by all the clauses that could lead there, so that on linear clauses this
//! is bounded model checking.

mod accelerate;

use std::time::Instant;

use hornpipe_logic::{
    Atom, Cause, ClauseId, Derivation, HornOutcome, Outcome, PredicateId, Sort, Step, System, Term,
};
use hornpipe_smt::{Answer, Solver};
use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::graph::Graph;
use accelerate::Accelerated;

/// Bounds the memory that the formula takes.
const MAX_VARIABLES: u32 = 400_000;

/// Searches for a derivation of `false`.
pub(crate) fn refute(system: &System, deadline: Instant) -> HornOutcome {
    let accelerated = Accelerated::new(system);
    let found = Tree::new(&accelerated.system, deadline).search().and_then(|derivation| {
        accelerated.expand(derivation).ok_or(Cause::GaveUp("the refutation is too long".into()))
    });
    found.map_or_else(Outcome::Unknown, Outcome::Refuted)
}

struct Tree<'a> {
    system: &'a System,
    graph: Graph,
    solver: Solver,
    variables: u32,
    /// Each place but the root is a premise, by position, of an earlier place.
    places: IndexSet<(usize, usize), FxBuildHasher>,
    nodes: Vec<Node>,
    node_at: FxHashMap<(usize, PredicateId), usize>,
    leaves: Vec<usize>,
}

/// A fact that may be derived at some place, or at the root `false`.
struct Node {
    place: usize,
    predicate: Option<PredicateId>,
    arguments: Vec<Term>,
    used: Term,
    choices: Vec<Choice>,
}

/// One way to derive a node.
struct Choice {
    taken: Term,
    clause: ClauseId,
    variables: Vec<Term>,
    premises: Vec<usize>,
}

impl<'a> Tree<'a> {
    fn new(system: &'a System, deadline: Instant) -> Self {
        let mut solver = Solver::new(&system.datatypes);
        solver.set_deadline(deadline);
        let root = Node {
            place: 0,
            predicate: None,
            arguments: vec![],
            used: true.into(),
            choices: vec![],
        };
        Tree {
            system,
            graph: Graph::new(system),
            solver,
            variables: 0,
            places: IndexSet::default(),
            nodes: vec![root],
            node_at: FxHashMap::default(),
            leaves: Vec::new(),
        }
    }

    fn search(mut self) -> Result<Derivation, Cause> {
        let gave_up = |reason: &str| Cause::GaveUp(reason.into());
        self.expand(0);
        while self.variables < MAX_VARIABLES {
            let unused = self.leaves.iter().map(|&leaf| self.nodes[leaf].used.not()).collect_vec();
            match self.solver.check_assuming(&unused) {
                Answer::Unknown(cause) => return Err(cause),
                Answer::Sat => {
                    let mut derivation = Derivation::default();
                    self.read(0, &mut derivation.steps, &mut FxHashMap::default())
                        .ok_or_else(|| gave_up("a value in the refutation cannot be written"))?;
                    return Ok(derivation);
                }
                Answer::Unsat => {
                    let core = self.solver.core();
                    if core.is_empty() {
                        return Err(gave_up(
                            "there is no refutation, and unrolling gives no model",
                        ));
                    }
                    let needed = core.iter().rev().map(|&leaf| self.leaves.remove(leaf));
                    needed.collect_vec().into_iter().for_each(|node| self.expand(node));
                }
            }
        }
        Err(gave_up("the unrolling has grown too large"))
    }

    fn fresh(&mut self, sort: &Sort) -> Term {
        self.variables += 1;
        Term::var(self.variables - 1, sort.clone())
    }

    fn premise(&mut self, parent: usize, position: usize, predicate: PredicateId) -> usize {
        let place = self.places.insert_full((self.nodes[parent].place, position)).0 + 1;
        let node = *self.node_at.entry((place, predicate)).or_insert(self.nodes.len());
        if node == self.nodes.len() {
            let parameters = &self.system.predicates[predicate].parameters;
            let arguments = parameters.iter().map(|p| self.fresh(&p.sort)).collect();
            let (predicate, used) = (Some(predicate), self.fresh(&Sort::Bool));
            self.nodes.push(Node { place, predicate, arguments, used, choices: Vec::new() });
            self.leaves.push(node);
        }
        node
    }

    fn expand(&mut self, node: usize) {
        let predicate = self.nodes[node].predicate;
        let clauses = predicate.map_or(&self.graph.queries, |p| &self.graph.rules[p]).clone();
        let choices = clauses.into_iter().map(|clause| self.choice(node, clause)).collect_vec();
        let some = Term::or(choices.iter().map(|choice| choice.taken.clone()));
        self.solver.assert(&self.nodes[node].used.implies(&some));
        self.nodes[node].choices = choices;
    }

    fn choice(&mut self, node: usize, id: ClauseId) -> Choice {
        let clause = &self.system.clauses[id];
        let body = clause.body.iter().enumerate();
        let premises = body.map(|(i, atom)| self.premise(node, i, atom.predicate)).collect_vec();
        let ends = clause.atoms().zip(premises.iter().chain([&node]));
        let links = |(atom, &node): (&'a Atom, &usize)| {
            atom.arguments.iter().zip(self.nodes[node].arguments.clone())
        };
        let links = ends.flat_map(links).collect_vec();
        // A variable that is an argument needs no copy of its own.
        let mut named = vec![None; clause.variables.len()];
        for (argument, actual) in &links {
            if let Some(var) = argument.as_var() {
                named[var.id as usize].get_or_insert_with(|| actual.clone());
            }
        }
        let variables = named.into_iter().zip(&clause.variables);
        let variables = variables.map(|(name, v)| name.unwrap_or_else(|| self.fresh(&v.sort)));
        let variables = variables.collect_vec();
        let taken = self.fresh(&Sort::Bool);
        let linked = links.iter().map(|(term, actual)| term.instantiate(&variables).equals(actual));
        let used = premises.iter().map(|&premise| self.nodes[premise].used.clone());
        let applies = linked.chain(used).chain([clause.constraint.instantiate(&variables)]);
        self.solver.assert(&taken.implies(&Term::and(applies)));
        Choice { taken, clause: id, variables, premises }
    }

    /// Appends the steps that derive `node` in the solver's model, and returns the last.
    fn read(
        &mut self,
        node: usize,
        steps: &mut Vec<Step>,
        derived: &mut FxHashMap<(Option<PredicateId>, Vec<Term>), usize>,
    ) -> Option<usize> {
        let Node { predicate, arguments, choices, .. } = &self.nodes[node];
        let fact = (*predicate, self.solver.values(arguments)?);
        if let Some(&step) = derived.get(&fact) {
            return Some(step);
        }
        let choice = choices.iter().find(|c| self.solver.value(&c.taken) == Some(true.into()))?;
        let (clause, values) = (choice.clause, self.solver.values(&choice.variables)?);
        let premises = choice.premises.clone().into_iter().map(|p| self.read(p, steps, derived));
        let premises = premises.collect::<Option<_>>()?;
        steps.push(Step { clause, values, premises });
        derived.insert(fact, steps.len() - 1);
        Some(steps.len() - 1)
    }
}
