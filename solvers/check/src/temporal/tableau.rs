//! The monitor of a formula of temporal logic: a tableau for its negation.

use std::collections::BTreeSet;

use hornpipe_logic::effect::Letter;
use hornpipe_logic::ltl::Ltl;
use hornpipe_logic::{Name, Term};
use indexmap::IndexSet;
use itertools::{Itertools, iproduct};
use rustc_hash::FxBuildHasher;

use super::monitor::{Ending, Monitor, Move, State};

/// A formula, and the truth value that it is to have.
type Demand<'a> = (&'a Ltl, bool);

/// What is asked of the rest of a trace.
#[derive(Clone, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
struct Future<'a> {
    /// What must be so at the next event, if there is one.
    demands: BTreeSet<Demand<'a>>,
    /// Whether there must be one.
    goes_on: bool,
    /// The demands that were put off, which must not happen for ever.
    postponed: BTreeSet<Demand<'a>>,
}

#[derive(PartialEq, Eq, Hash)]
struct Node<'a> {
    demands: BTreeSet<Demand<'a>>,
    goes_on: bool,
    /// The eventualities are awaited in turn. This is the first that has not come in this round.
    awaited: Option<Demand<'a>>,
}

pub(super) struct Tableau<'a> {
    names: Vec<Name>,
    nodes: IndexSet<Node<'a>, FxBuildHasher>,
}

impl<'a> Tableau<'a> {
    pub(super) fn new(formula: &'a Ltl) -> Self {
        let mut names = BTreeSet::new();
        formula.collect_events(&mut names);
        let goes_on = formula.holds_of_finite(&[] as &[Name]);
        let start = Node { demands: [(formula, false)].into(), goes_on, awaited: None };
        Self { names: names.into_iter().collect(), nodes: [start].into_iter().collect() }
    }
}

impl Monitor for Tableau<'_> {
    fn names(&self) -> &[Name] {
        &self.names
    }

    fn moves(&mut self, state: State, letter: &Letter) -> Vec<Move> {
        let Node { demands, awaited, .. } = &self.nodes[state];
        let awaited = *awaited;
        let futures = demands.iter().map(|demand| expand(*demand, letter)).fold(settled(true), all);
        let to_move = |Future { demands, goes_on, postponed }| {
            let awaited = postponed.into_iter().find(|demand| Some(*demand) >= awaited);
            let is_open = goes_on || !demands.is_empty();
            let target =
                is_open.then(|| self.nodes.insert_full(Node { demands, goes_on, awaited }).0);
            let priority = if awaited.is_none() { 1 } else { 2 };
            Move { guard: true.into(), target, counters: Vec::new(), priority }
        };
        futures.into_iter().map(to_move).collect()
    }

    fn rejects(&self, state: State, ending: Ending) -> Term {
        (ending != Ending::Failure && !self.nodes[state].goes_on).into()
    }
}

/// The ways to meet `demand` at a position whose event is `letter`.
fn expand<'a>(demand @ (formula, truth): Demand<'a>, letter: &Letter) -> Vec<Future<'a>> {
    let part = |formula: &'a Ltl| expand((formula, truth), letter);
    // Negation swaps the connectives, and a next event that must come with one that may.
    let and = |a, b| if truth { all(a, b) } else { any(a, b) };
    let or = |a, b| if truth { any(a, b) } else { all(a, b) };
    let again = |is_eventuality: bool| {
        let postponed = is_eventuality.then_some(demand).into_iter().collect();
        vec![Future { demands: [demand].into(), goes_on: is_eventuality, postponed }]
    };
    match formula {
        Ltl::Constant(value) => settled(*value == truth),
        Ltl::Event(name) => settled((letter.as_ref() == Some(name)) == truth),
        Ltl::Not(a) => expand((a, !truth), letter),
        Ltl::And(a, b) => and(part(a), part(b)),
        Ltl::Or(a, b) => or(part(a), part(b)),
        Ltl::Implies(a, b) => or(expand((a, !truth), letter), part(b)),
        Ltl::Next(a) => {
            vec![Future { demands: [(&**a, truth)].into(), goes_on: truth, ..Future::default() }]
        }
        Ltl::Always(a) => and(part(a), again(!truth)),
        Ltl::Eventually(a) => or(part(a), again(truth)),
        Ltl::Until(a, b) => or(part(b), and(part(a), again(truth))),
    }
}

fn settled<'a>(is_met: bool) -> Vec<Future<'a>> {
    is_met.then(Future::default).into_iter().collect()
}

fn all<'a>(left: Vec<Future<'a>>, right: Vec<Future<'a>>) -> Vec<Future<'a>> {
    let joined = iproduct!(&left, &right).map(|(a, b)| Future {
        demands: &a.demands | &b.demands,
        goes_on: a.goes_on || b.goes_on,
        postponed: &a.postponed | &b.postponed,
    });
    any(joined.collect(), Vec::new())
}

/// Leaves out each way that asks all that another does, and more.
fn any<'a>(left: Vec<Future<'a>>, right: Vec<Future<'a>>) -> Vec<Future<'a>> {
    let ways = left.into_iter().chain(right).sorted().dedup().collect_vec();
    let asks_less = |a: &Future, b: &Future| {
        a != b
            && a.demands.is_subset(&b.demands)
            && a.goes_on <= b.goes_on
            && a.postponed.is_subset(&b.postponed)
    };
    ways.iter().filter(|way| !ways.iter().any(|other| asks_less(other, way))).cloned().collect()
}
