//! Graphs whose infinite paths are in question, and the rankings that rule such paths out.

mod pointer;
mod sizes;
mod words;

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

pub use self::pointer::Repetition;
pub use self::words::{as_code, magnitude, show};
use crate::{Atom, Binder, CheckId, Clause, Head, Model, Predicate, Sort, System, Term, TracePair};

/// Locations, and the steps between their states. It *terminates* if no infinite path takes marked
/// transitions infinitely often.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Graph {
    /// The rules that define the atoms of transitions, if they have any. Queries are ignored.
    pub system: System,
    /// The name of each location, and what a state there consists of.
    pub locations: Vec<Predicate>,
    /// The steps.
    pub transitions: Vec<Transition>,
}

/// A set of steps from one location to another.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Transition {
    /// The location that it leaves.
    pub from: usize,
    /// The location that it enters.
    pub to: usize,
    /// The state before.
    pub source: Vec<Term>,
    /// The state after.
    pub target: Vec<Term>,
    /// Variable number `i` of its terms is `variables[i]`.
    pub variables: Vec<Binder>,
    /// Facts that must be derivable for it to be taken, such as invariants and summaries of calls.
    pub body: Vec<Atom>,
    /// What must also hold.
    pub constraint: Term,
    /// Whether it may be taken only finitely often.
    pub marked: bool,
}

/// Shows that a [`Graph`] terminates.
///
/// A measure is an integer term, and all its negative values count as one least value. In each
/// part of the graph the measures fall in lexicographic order, or else by size change. As a measure
/// may stay negative, the first of these takes in linear and multiphase ranking functions.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ranking {
    /// For each location, terms over its state, in which data stands for its size.
    pub measures: Vec<Vec<Term>>,
    /// For each transition of a part that is ranked by size change, how the measures of its source
    /// bound those of its target.
    pub traces: BTreeMap<usize, Vec<TracePair>>,
    /// A model of the rules of [`Graph::by_size`] under which the measures fall.
    pub invariants: Model,
}

/// Whether the measures `after` come earlier than `before` in lexicographic order or, unless that
/// is to be `strict`, are level with them. There are as many of each.
pub fn falls(before: &[Term], after: &[Term], strict: bool) -> Term {
    let zero = Term::int(0);
    before.iter().rev().zip_eq(after.iter().rev()).fold(
        (!strict).into(),
        |rest, (before, after)| {
            let shrinks = Term::and([zero.le(before), after.lt(before)]);
            Term::or([shrinks, Term::and([Term::or([after.le(before), after.lt(&zero)]), rest])])
        },
    )
}

impl Transition {
    /// The measures of its source, and those of its target.
    pub fn measured(&self, measures: &[Vec<Term>]) -> (Vec<Term>, Vec<Term>) {
        let at = |location: usize, state: &[Term]| {
            measures[location].iter().map(|measure| measure.instantiate(state)).collect()
        };
        (at(self.from, &self.source), at(self.to, &self.target))
    }

    /// What it must keep to: the lexicographic order, or else its `trace`.
    pub fn descent(&self, measures: &[Vec<Term>], trace: Option<&[TracePair]>) -> Term {
        let (before, after) = self.measured(measures);
        let Some(trace) = trace else { return falls(&before, &after, self.marked) };
        Term::and(trace.iter().map(|&TracePair { from, to, progress }| {
            falls(&before[from as usize..][..1], &after[to as usize..][..1], progress)
        }))
    }

    /// The query which says that `claim` holds whenever it is taken.
    pub fn query(&self, claim: &Term) -> Clause {
        Clause {
            variables: self.variables.clone(),
            body: self.body.clone(),
            constraint: Term::and([self.constraint.clone(), claim.not()]),
            head: Head::False(CheckId::new(0)),
        }
    }
}

impl Ranking {
    /// The name of each location of `graph` that has measures, with them in OCaml's notation.
    pub fn describe(&self, graph: &Graph) -> Vec<(String, String)> {
        let locations = graph.locations.iter().enumerate();
        let described =
            locations.map(|(id, at)| Some((at.name.to_string(), self.describe_at(graph, id)?)));
        described.flatten().collect()
    }

    /// The measures of one location in OCaml's notation, if it has any.
    pub fn describe_at(&self, graph: &Graph, location: usize) -> Option<String> {
        let name = |parameter: &Binder| match parameter.sort {
            Sort::Data(_) => format!("size {}", parameter.name),
            _ => parameter.name.to_string(),
        };
        let variables = graph.locations[location].parameters.iter().map(name).collect_vec();
        let by_size_change = self.traces.keys().any(|id| graph.transitions[*id].from == location);
        let measures = &self.measures[location];
        (!measures.is_empty()).then(|| show(measures, &variables, by_size_change))
    }
}
