//! Checks that a ranking rules out the infinite paths of a graph.

use std::time::Instant;

use hornpipe_logic::ranking::{Graph, Ranking, Transition};
use hornpipe_logic::{Cause, Sort, TracePair, cyclic_parts};
use itertools::Itertools;

use crate::well_formed::Sorts;
use crate::{TraceEdge, check_model, descends};

/// The transitions of each strongly connected part that has a marked one. An infinite path that
/// takes marked transitions infinitely often ends up in one of these.
pub fn marked_parts(graph: &Graph) -> Vec<Vec<usize>> {
    let edges = graph.transitions.iter().map(|step| (step.from, step.to)).collect_vec();
    let numbered = cyclic_parts(&edges).into_iter().enumerate();
    let parts = numbered.filter_map(|(step, part)| Some((part?, step))).into_group_map();
    let has_mark = |part: &Vec<usize>| part.iter().any(|step| graph.transitions[*step].marked);
    parts.into_values().filter(has_mark).sorted().collect()
}

/// Checks that no infinite path of `graph` takes marked transitions infinitely often.
pub fn check_ranking(graph: &Graph, ranking: &Ranking, deadline: Instant) -> Result<(), Cause> {
    let require =
        |holds: bool, fault: &str| holds.then_some(()).ok_or(Cause::Unconfirmed(fault.into()));
    let graph = graph.by_size();
    let Ranking { measures, traces, invariants } = ranking;
    let sorts = Sorts { system: &graph.system, functions: &[] };
    let is_sorted = measures.len() == graph.locations.len()
        && graph.locations.iter().zip(measures).all(|(location, measures)| {
            measures.iter().all(|measure| sorts.has(measure, &location.parameters, &Sort::Int))
        });
    require(is_sorted, "a measure is not an integer term over the state of its location")?;

    let mut system = graph.system.clone();
    for part in marked_parts(&graph) {
        let by_size_change = traces.contains_key(&part[0]);
        let mut edges = Vec::new();
        for id in part {
            let step @ &Transition { from, to, .. } = &graph.transitions[id];
            let trace = by_size_change.then(|| traces.get(&id).map_or(&[][..], Vec::as_slice));
            let (before, after) = (measures[from].len(), measures[to].len());
            let exists =
                |pair: &TracePair| (pair.from as usize) < before && (pair.to as usize) < after;
            let fits = trace.map_or(before == after, |trace| trace.iter().all(exists));
            require(fits, "the measures of two locations do not match")?;
            system.clauses.push(step.query(&step.descent(measures, trace)));
            edges.extend(trace.map(|trace| TraceEdge { from, to, trace }));
        }
        require(descends(&edges), "some infinite path has no measure that keeps shrinking")?;
    }
    check_model(&system, invariants, deadline)
}
