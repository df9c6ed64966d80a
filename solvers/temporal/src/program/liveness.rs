//! Ranks the graph of a product by the measures that its guards suggest.
//!
//! A product has many locations over the same few variables, which makes samples a slow way to learn
//! measures. Here the measure that one guard bounds is carried backwards to the other locations.
//! What that leaves open goes to the Horn engine: that a counter which is only tested for equality
//! stays on the right side, and that the cycles without a measure are never reached.

use std::collections::BTreeSet;
use std::time::Instant;

use hornpipe_check::cyclic_parts;
use hornpipe_logic::ranking::{Graph, Ranking};
use hornpipe_logic::{Cause, Comparison, Int, Linear, Outcome, Relation, Term};
use hornpipe_ranking::HornSolver;
use itertools::Itertools;

use super::places::{Edge, Places};
use super::prove::anything;
use super::simplify::Simplifier;

/// A ranking of `graph`, which has yet to be checked.
pub(super) fn rank(graph: &Graph, deadline: Instant, horn: HornSolver) -> Result<Ranking, Cause> {
    let graph = graph.by_size();
    let invariants = anything(&graph.system);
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
            step.query(&places.condition(edge, step).implies(&claim.instantiate(&step.source)))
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

/// A formula over the state that the edge at some position leaves.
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
        let mut heights = vec![0; self.measures.len()];
        for _ in places {
            for (&(from, to), part) in edges.iter().zip(parts) {
                heights[from] = heights[from].max(heights[to] + usize::from(part.is_none()));
            }
        }
        if parts.contains(&None) {
            places.iter().for_each(|place| self.measures[*place].push(Term::int(heights[*place])));
        }
    }
}

impl Level {
    /// The first level for `part` that assumes nothing, or else the first of any.
    fn find(
        graph: &Places,
        part: &[usize],
        lessons: &Lessons,
        simplifier: &mut Simplifier,
    ) -> Option<Self> {
        let edges = part.iter().map(|id| (*id, &graph.edges[*id])).collect_vec();
        let hints =
            edges.iter().flat_map(|(_, edge)| hints(edge).into_iter().map(|it| (edge.from, it)));
        let mut fallback = None;
        for (origin, hint) in hints.unique() {
            let Some(measures) = carry_back(graph.places.len(), &edges, origin, hint) else {
                continue;
            };
            let Some(falling) = falling(&measures, &edges, simplifier) else { continue };
            let bound = |id: usize| Some(Term::int(0).le(measures[graph.edges[id].from].as_ref()?));
            let bounds = falling.into_iter().filter_map(|id| Some((id, bound(id)?)));
            let (known, mut assumed): (Vec<_>, Vec<_>) =
                bounds.partition(|(id, bound)| simplifier.implies(&graph.edges[*id].guard, bound));
            assumed.retain(|claim| !lessons.false_claims.contains(claim));
            let falls = |edges: &[Assumption]| edges.iter().map(|it| it.0).collect();
            if !known.is_empty() {
                return Some(Self { measures, falls: falls(&known), assumed: Vec::new() });
            } else if !assumed.is_empty() {
                fallback.get_or_insert(Self { measures, falls: falls(&assumed), assumed });
            }
        }
        fallback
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

/// The edges on which `measures` fall, if they rise on none.
fn falling(
    measures: &[Option<Term>],
    edges: &[(usize, &Edge)],
    simplifier: &mut Simplifier,
) -> Option<Vec<usize>> {
    let mut found = Vec::new();
    for (id, edge) in edges {
        let after = measures[edge.to].as_ref()?.instantiate(&edge.target);
        let fall = Linear::of(&measures[edge.from].as_ref()?.minus(&after)).to_term();
        let mut is_at_least = |least: u8| {
            let claim = Term::int(least).le(&fall);
            claim.as_bool().unwrap_or_else(|| simplifier.implies(&edge.guard, &claim))
        };
        if !is_at_least(0) {
            return None;
        }
        found.extend(is_at_least(1).then_some(*id));
    }
    Some(found)
}
