//! The graph of a product, with each location divided into cases by the tests that are made there.

use hornpipe_logic::effect::{Events, conjoin};
use hornpipe_logic::pointer::Exit;
use hornpipe_logic::ranking::{Graph, Transition};
use hornpipe_logic::{Comparison, Relation, Term, Var};
use itertools::Itertools;

use super::rule::{Fate, Rule};
use super::simplify::{Simplifier, without_locals};

/// The most cases of one location.
const MOST_CASES: usize = 12;

/// A part of a transition.
#[derive(Clone, Debug)]
pub(super) struct Edge {
    pub(super) transition: usize,
    pub(super) from: usize,
    pub(super) to: usize,
    pub(super) is_marked: bool,
    /// The number of variables in the state that it leaves, which are the first of its terms.
    pub(super) width: usize,
    pub(super) guard: Term,
    /// The state that it enters.
    pub(super) target: Vec<Term>,
}

pub(super) struct Places {
    /// Each is a location and a formula over its state. Those of one location cover all its states.
    pub(super) places: Vec<(usize, Term)>,
    pub(super) edges: Vec<Edge>,
}

impl Places {
    /// One place for each location.
    pub(super) fn of(graph: &Graph, simplifier: &mut Simplifier) -> Self {
        let mut edges = graph.transitions.iter().enumerate().map(edge).collect_vec();
        edges.retain(|edge| !simplifier.implies(&edge.guard, &false.into()));
        Self { places: (0..graph.locations.len()).map(|at| (at, true.into())).collect(), edges }
    }

    /// The same graph, with the locations that the edges at these positions leave divided.
    pub(super) fn divided(&self, wanted: &[usize], simplifier: &mut Simplifier) -> Self {
        let mut places = Vec::new();
        for (location, _) in &self.places {
            let leaving =
                wanted.iter().map(|id| &self.edges[*id]).filter(|it| it.from == *location);
            places.extend(cases(leaving).into_iter().map(|case| (*location, case)));
        }
        let within = |location| places.iter().enumerate().filter(move |it| it.1.0 == location);
        let mut edges = Vec::new();
        for edge in &self.edges {
            for ((from, (_, before)), (to, (_, after))) in
                within(edge.from).cartesian_product(within(edge.to))
            {
                let guard =
                    conjoin([edge.guard.clone(), before.clone(), after.instantiate(&edge.target)]);
                if guard.as_bool() != Some(false) && !simplifier.implies(&guard, &false.into()) {
                    edges.push(Edge { from, to, guard, ..edge.clone() });
                }
            }
        }
        Self { places, edges }
    }

    /// When a step of its `transition` is one of `edge`.
    pub(super) fn condition(&self, edge: &Edge, transition: &Transition) -> Term {
        let ends = [(edge.from, &transition.source), (edge.to, &transition.target)];
        Term::and(ends.map(|(place, state)| self.places[place].1.instantiate(state)))
    }

    /// For each location, measures that are those of its places. All get the same number.
    pub(super) fn assemble(&self, measures: &[Vec<Term>]) -> Vec<Vec<Term>> {
        let depth = measures.iter().map(Vec::len).max().unwrap_or(0);
        let locations = self.places.iter().zip(measures).chunk_by(|((location, _), _)| *location);
        let assembled = locations.into_iter().map(|(_, cases)| {
            let cases = cases.collect_vec();
            let level = |level: usize| {
                let at = |measures: &[Term]| measures.get(level).cloned().unwrap_or(Term::int(0));
                let last = at(cases[cases.len() - 1].1);
                cases
                    .iter()
                    .rfold(last, |rest, ((_, case), measures)| case.ite(&at(measures), &rest))
            };
            (0..depth).map(level).collect()
        });
        assembled.collect()
    }
}

/// The edge for a whole transition, with as much as possible stated over the state that it leaves.
fn edge((transition, step): (usize, &Transition)) -> Edge {
    let width = step.source.len();
    let renumber = |var: &Var| {
        let position = step.source.iter().position(|it| it.as_var() == Some(var));
        Some(Term::var(position.unwrap_or(width + var.id as usize) as u32, var.sort.clone()))
    };
    let fate = Fate::Leave(Exit::RETURN, step.target.clone());
    let rule = Rule::new(step.constraint.clone(), Events::emp(), fate).substitute(&renumber);
    let Rule { guard, fate: Fate::Leave(_, target), .. } = without_locals(rule, width) else {
        unreachable!("solving for locals leaves the fate as it is")
    };
    Edge { transition, from: step.from, to: step.to, is_marked: step.marked, width, guard, target }
}

/// Divides a state by the tests of `edges`: flags and equations first, as they tell states apart.
fn cases<'a>(edges: impl Iterator<Item = &'a Edge>) -> Vec<Term> {
    let tests = edges.flat_map(|edge| {
        let tests =
            edge.guard.conjuncts().iter().flat_map(Term::disjuncts).flat_map(Term::conjuncts);
        tests.filter(|test| test.fresh_id() as usize <= edge.width)
    });
    let is_bound =
        |test: &Term| Comparison::of(test).is_some_and(|it| it.relation() == Relation::Le);
    let mut cases = vec![Term::from(true)];
    for test in tests.unique().sorted_by_key(|test| (test.vars().len(), is_bound(test))) {
        let both = cases.iter().cartesian_product([test.clone(), test.not()]);
        let finer = both.map(|(case, test)| conjoin([case.clone(), test]));
        let finer = finer.filter(|case| case.as_bool() != Some(false)).collect_vec();
        if finer.len() <= MOST_CASES {
            cases = finer;
        }
    }
    cases
}
