//! Structural recursion, which size change shows without a solver.

use std::collections::BTreeMap;

use hornpipe_check::{TraceEdge, descends};
use hornpipe_core::Program;
use hornpipe_core::termination::{Calls, Obligations};
use hornpipe_logic::ranking::Graph;
use hornpipe_logic::{Predicate, Tag, TracePair};
use itertools::Itertools;

use super::{Argument, Method};

/// The recursions that are used and are structural, by their position.
pub(super) fn arguments(program: &Program, obligations: &Obligations) -> BTreeMap<usize, Argument> {
    let (ids, used): (Vec<_>, Vec<_>) =
        obligations.recursions.iter().enumerate().filter(|it| it.1.is_used).unzip();
    let argument = |(id, Calls { graph, parts, yields })| {
        let ways = [(Method::Structure, parts), (Method::Yield, yields)];
        let (method, traces) =
            ways.into_iter().find(|(_, traces)| shrinks(&graph, traces, &|_| true))?;
        Some((id, Argument { method, measures: describe(&graph, &traces) }))
    };
    ids.into_iter().zip(Calls::of(program, &used)).filter_map(argument).collect()
}

/// Whether the data at the positions that are `kept` shrinks along every infinite chain.
fn shrinks(graph: &Graph, traces: &[Vec<TracePair>], kept: &dyn Fn((usize, Tag)) -> bool) -> bool {
    let steps = || graph.transitions.iter().zip(traces);
    let traces = steps().map(|(step, trace)| {
        trace.iter().copied().filter(|pair| kept((step.from, pair.from))).collect_vec()
    });
    let traces = traces.collect_vec();
    let edges = steps().zip(&traces).map(|((step, _), trace)| TraceEdge {
        from: step.from,
        to: step.to,
        trace,
    });
    descends(&edges.collect_vec())
}

/// Names the data that the argument cannot do without.
fn describe(graph: &Graph, traces: &[Vec<TracePair>]) -> Vec<(hornpipe_logic::Name, String)> {
    let steps = graph.transitions.iter().zip(traces);
    let all = steps.flat_map(|(step, trace)| trace.iter().map(|pair| (step.from, pair.from)));
    let mut needed = all.sorted().dedup().collect_vec();
    for position in (0..needed.len()).rev() {
        let tag = needed[position];
        if shrinks(graph, traces, &|other| other != tag && needed.contains(&other)) {
            needed.remove(position);
        }
    }
    let describe = |(id, location): (usize, &Predicate)| {
        let names = needed
            .iter()
            .filter(|tag| tag.0 == id)
            .map(|tag| &location.parameters[tag.1 as usize].name);
        let data = names.map(|name| name.rsplit(' ').next().unwrap_or(name)).join(", ");
        (location.name.clone(), format!("the structure of {data}"))
    };
    graph.locations.iter().enumerate().map(describe).collect()
}
