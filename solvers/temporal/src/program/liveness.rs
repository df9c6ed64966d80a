//! Ranks the graph of a product by the measures that its guards suggest.
//!
//! A product has many locations over the same few variables, which makes samples a slow way to learn
//! measures. Here the measure that one guard bounds is carried backwards to the other locations.
//! What that leaves open goes to the Horn engine: that a counter which is only tested for equality
//! stays on the right side, that a result or a stride makes a measure fall, and that the cycles
//! without a measure are never reached.

use std::collections::BTreeSet;
use std::time::Instant;

use hornpipe_logic::ranking::{Graph, Ranking};
use hornpipe_logic::{
    Cause, Comparison, HornSolver, Int, Linear, Model, Outcome, Relation, Term, Var, cyclic_parts,
};
use hornpipe_ranking::heights;
use itertools::Itertools;

use super::places::{Edge, Places};
use super::simplify::Simplifier;

/// A ranking of `graph`, which has yet to be checked.
pub(super) fn rank(graph: &Graph, deadline: Instant, horn: HornSolver) -> Result<Ranking, Cause> {
    let graph = graph.by_size();
    let invariants = Model::anything(&graph.system);
    if graph.transitions.is_empty() {
        let measures = vec![Vec::new(); graph.locations.len()];
        return Ok(Ranking { measures, invariants, ..Ranking::default() });
    }
    let mut simplifier = Simplifier::new(deadline);
    let mut places = Places::of(&graph, &mut simplifier);
    let mut lessons = Lessons::default();
    let stuck = Plan::new(&places, &[], &lessons, &mut simplifier).stuck;
    if !stuck.is_empty() {
        places = places.divided(&stuck, &mut simplifier);
    }
    while Instant::now() < deadline {
        let mut plan = Plan::new(&places, &[], &lessons, &mut simplifier);
        let doubted =
            plan.stuck.iter().copied().filter(|it| !lessons.taken.contains(it)).collect_vec();
        if !doubted.is_empty() {
            plan = Plan::new(&places, &doubted, &lessons, &mut simplifier);
        }
        if !plan.stuck.is_empty() {
            return Err(Cause::GaveUp("no ranking function was found".into()));
        }
        let measures = places.assemble(&plan.measures);
        let never = doubted.iter().map(|edge| (*edge, false.into()));
        let claims = never.chain(plan.assumed).collect_vec();
        if claims.is_empty() {
            return Ok(Ranking { measures, invariants, ..Ranking::default() });
        }
        let mut system = graph.system.clone();
        system.clauses.extend(claims.iter().map(|(edge, claim)| {
            let edge = &places.edges[*edge];
            let step = &graph.transitions[edge.transition];
            step.query(
                &places
                    .condition(edge, step)
                    .implies(&claim.instantiate(&[&step.source[..], &step.target].concat())),
            )
        }));
        let derivation = match horn(&system, deadline) {
            Outcome::Proved(invariants) => {
                return Ok(Ranking { measures, invariants, ..Ranking::default() });
            }
            Outcome::Refuted(derivation) => derivation,
            Outcome::Unknown(cause) => return Err(cause),
        };
        let last = derivation.steps.last().map(|step| step.clause.index());
        let broken = last.and_then(|id| claims.get(id.checked_sub(graph.system.clauses.len())?));
        let broken = broken.ok_or(Cause::Unconfirmed("a derivation ends in no query".into()))?;
        lessons.taken.insert(broken.0);
        lessons.false_claims.insert(broken.clone());
    }
    Err(Cause::Timeout)
}

/// A formula over the state that the edge at some position leaves, and then the one that it enters.
type Assumption = (usize, Term);

/// What the Horn engine has refuted.
#[derive(Default)]
struct Lessons {
    /// The edges that some run takes.
    taken: BTreeSet<usize>,
    false_claims: BTreeSet<Assumption>,
}

/// Lexicographic measures, as far as there are any.
struct Plan {
    /// Those of each place.
    measures: Vec<Vec<Term>>,
    /// What they need that the guards do not say.
    assumed: Vec<Assumption>,
    /// The edges of the parts that have a marked cycle and no measure.
    stuck: Vec<usize>,
}

/// A measure for each place of a strongly connected part, on whose edges it does not rise.
struct Level {
    measures: Vec<Option<Term>>,
    /// The edges on which it falls, and is not negative.
    falls: Vec<usize>,
    assumed: Vec<Assumption>,
}

impl Plan {
    fn new(
        graph: &Places,
        left_out: &[usize],
        lessons: &Lessons,
        simplifier: &mut Simplifier,
    ) -> Self {
        let measures = vec![Vec::new(); graph.places.len()];
        let mut plan = Self { measures, assumed: Vec::new(), stuck: Vec::new() };
        let ends = |edges: &[usize]| {
            edges.iter().map(|id| (graph.edges[*id].from, graph.edges[*id].to)).collect_vec()
        };
        let edges = (0..graph.edges.len()).filter(|id| !left_out.contains(id)).collect_vec();
        let mut pending = vec![((0..graph.places.len()).collect_vec(), edges)];
        while let Some((places, edges)) = pending.pop() {
            let parts = cyclic_parts(&ends(&edges));
            plan.order(&places, &ends(&edges), &parts);
            let parts = parts.into_iter().zip(edges).filter_map(|(part, edge)| Some((part?, edge)));
            for mut part in parts.into_group_map().into_values().sorted() {
                if part.iter().all(|id| !graph.edges[*id].is_marked) {
                    continue;
                }
                let Some(level) = Level::find(graph, &part, lessons, simplifier) else {
                    plan.stuck.extend(part);
                    continue;
                };
                let places = level.measures.iter().positions(Option::is_some).collect();
                plan.measures.iter_mut().zip(level.measures).for_each(|(all, new)| all.extend(new));
                plan.assumed.extend(level.assumed);
                part.retain(|edge| !level.falls.contains(edge));
                pending.push((places, part));
            }
        }
        plan
    }

    /// Adds a level of constants to `places` that falls on the edges which are on no cycle.
    fn order(&mut self, places: &[usize], edges: &[(usize, usize)], parts: &[Option<usize>]) {
        if let Some(heights) = heights(self.measures.len(), edges, parts) {
            places.iter().for_each(|place| self.measures[*place].push(Term::int(heights[*place])));
        }
    }
}

impl Level {
    /// The first level for `part` that assumes nothing, or else one that assumes least.
    fn find(
        graph: &Places,
        part: &[usize],
        lessons: &Lessons,
        simplifier: &mut Simplifier,
    ) -> Option<Self> {
        let edges = part.iter().map(|id| (*id, &graph.edges[*id])).collect_vec();
        let hints =
            edges.iter().flat_map(|(_, edge)| hints(edge).into_iter().map(|it| (edge.from, it)));
        let mut others = Vec::new();
        for (origin, hint) in hints.unique() {
            let measures = carry_back(graph.places.len(), &edges, origin, hint);
            match measures.and_then(|it| Self::of(it, &edges, lessons, simplifier)) {
                Some(level) if level.assumed.is_empty() => return Some(level),
                level => others.extend(level),
            }
        }
        others.into_iter().min_by_key(|level| level.assumed.len())
    }

    /// The level of `measures`, unless they are known to rise on some edge, or fall on none.
    fn of(
        measures: Vec<Option<Term>>,
        edges: &[(usize, &Edge)],
        lessons: &Lessons,
        simplifier: &mut Simplifier,
    ) -> Option<Self> {
        // The edges on which they fall for sure, fall but may be negative, and may rise.
        let (mut sure, mut unbounded, mut needed) = (Vec::new(), Vec::new(), Vec::new());
        for &(id, edge) in edges {
            let (before, after) = (measures[edge.from].as_ref()?, measures[edge.to].as_ref()?);
            let fall = Linear::of(&before.minus(&after.instantiate(&edge.target))).to_term();
            let (is_bounded, falls) = (Term::int(0).le(before), Term::int(1).le(&fall));
            let mut holds = |claim: &Term| {
                claim.as_bool().unwrap_or_else(|| simplifier.implies(&edge.guard, claim))
            };
            if holds(&falls) {
                let kind = if holds(&is_bounded) { &mut sure } else { &mut unbounded };
                kind.push((id, is_bounded));
            } else if !holds(&Term::int(0).le(&fall)) {
                let later =
                    |var: &Var| Some(Term::var(edge.width as u32 + var.id, var.sort.clone()));
                let claim = (id, Term::and([is_bounded, after.substitute(&later).lt(before)]));
                if holds(&falls.not()) || lessons.false_claims.contains(&claim) {
                    return None;
                }
                needed.push(claim);
            }
        }
        unbounded.retain(|claim| sure.is_empty() && !lessons.false_claims.contains(claim));
        let assumed = if needed.is_empty() { unbounded } else { needed };
        let falls = sure.iter().chain(&assumed).map(|(edge, _)| *edge).collect_vec();
        (!falls.is_empty()).then_some(Self { measures, falls, assumed })
    }
}

/// The forms over its state that the guard of `edge` keeps from being negative, or from being zero.
fn hints(edge: &Edge) -> Vec<Term> {
    let mut forms = Vec::new();
    for test in edge.guard.conjuncts().iter().flat_map(Term::disjuncts).flat_map(Term::conjuncts) {
        let Some(test) = Comparison::of(test) else { continue };
        forms.extend((test.relation() != Relation::Eq).then(|| -test.form().clone()));
        forms.extend((test.relation() == Relation::Ne).then(|| test.form().clone()));
    }
    let over_state = |form: &Term| (1..=edge.width).contains(&(form.fresh_id() as usize));
    forms.iter().map(Linear::to_term).filter(over_state).collect()
}

/// Gives each place of `edges` the value that `measure` will have on the way to `origin`. Of values
/// that differ by a constant, it takes the greatest.
fn carry_back(
    places: usize,
    edges: &[(usize, &Edge)],
    origin: usize,
    measure: Term,
) -> Option<Vec<Option<Term>>> {
    let mut measures = vec![None; places];
    measures[origin] = Some(measure);
    for _ in 0..places {
        let before = measures.clone();
        for (_, edge) in
            edges.iter().filter(|(_, edge)| edge.from != origin && edge.from != edge.to)
        {
            let Some(later) = measures[edge.to].as_ref().map(|it| it.instantiate(&edge.target))
            else {
                continue;
            };
            let is_better = measures[edge.from].as_ref().is_none_or(|known: &Term| {
                let gain = Linear::of(&later.minus(known));
                later.fresh_id() > 0 && known.fresh_id() == 0
                    || gain.parts().is_empty() && gain.constant > Int::ZERO
            });
            if is_better && later.fresh_id() as usize <= edge.width {
                measures[edge.from] = Some(Linear::of(&later).to_term());
            }
        }
        if measures == before {
            break;
        }
    }
    edges.iter().all(|(_, edge)| measures[edge.from].is_some()).then_some(measures)
}
