//! The size-change principle, for descents that no one order of the measures shows.

use hornpipe_check::{TraceEdge, descends};
use hornpipe_logic::ranking::{Graph, Ranking};
use hornpipe_logic::{Binder, Sort, TracePair};
use hornpipe_smt::{Answer, Solver};
use itertools::Itertools;

/// The most pairs of integers, over all transitions, that are compared.
const MOST_PAIRS: usize = 400;

/// Ranks `part` by how the integers of its states bound each other, and says whether that worked.
pub(crate) fn rank(
    graph: &Graph,
    part: &[usize],
    solver: &mut Solver,
    ranking: &mut Ranking,
) -> bool {
    let integers = |parameters: &[Binder]| {
        Binder::vars(parameters, 0).into_iter().filter(|var| *var.sort() == Sort::Int).collect_vec()
    };
    let measures = graph.locations.iter().map(|it| integers(&it.parameters)).collect_vec();
    let steps = part.iter().map(|id| &graph.transitions[*id]).collect_vec();
    let tags = |location: usize| 0..measures[location].len() as u32;
    if steps.iter().map(|it| tags(it.from).len() * tags(it.to).len()).sum::<usize>() > MOST_PAIRS {
        return false;
    }
    let traces = steps.iter().map(|step| {
        solver.scoped(|solver| {
            solver.assert(&step.constraint);
            let mut holds = |pair: &TracePair| {
                let claim = step.descent(&measures, Some(&[*pair]));
                solver.check_assuming(&[claim.not()]) == Answer::Unsat
            };
            let strongest = |(from, to)| {
                let kept = Some(TracePair::keeps(from, to)).filter(&mut holds)?;
                Some(TracePair::shrinks(from, to)).filter(&mut holds).or(Some(kept))
            };
            tags(step.from).cartesian_product(tags(step.to)).filter_map(strongest).collect_vec()
        })
    });
    let traces = traces.collect_vec();
    let edges =
        steps.iter().zip(&traces).map(|(it, trace)| TraceEdge { from: it.from, to: it.to, trace });
    if !descends(&edges.collect_vec()) {
        return false;
    }
    steps.iter().for_each(|step| ranking.measures[step.from].clone_from(&measures[step.from]));
    ranking.traces.extend(part.iter().copied().zip(traces));
    true
}
