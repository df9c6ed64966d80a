//! The descent condition against examples, a plain reference, and Cyclist's graphs.

use std::collections::BTreeSet;
use std::path::Path;

use hornpipe_check::{TraceEdge, descends};
use hornpipe_logic::TracePair;
use itertools::Itertools;

type Graph = Vec<(usize, usize, Vec<TracePair>)>;

fn decide(graph: &Graph) -> bool {
    let edges = graph.iter().map(|(from, to, trace)| TraceEdge { from: *from, to: *to, trace });
    descends(&edges.collect_vec())
}

/// The size-change principle as first stated: every idempotent loop shrinks some tag.
fn reference(graph: &Graph) -> bool {
    let compose = |first: &[TracePair], second: &[TracePair]| {
        let joined = first.iter().cartesian_product(second).filter(|(a, b)| a.to == b.from);
        let all: BTreeSet<_> = joined
            .map(|(a, b)| TracePair { from: a.from, to: b.to, progress: a.progress || b.progress })
            .collect();
        let is_best =
            |p: &&TracePair| p.progress || !all.contains(&TracePair::shrinks(p.from, p.to));
        all.iter().filter(is_best).copied().collect_vec()
    };
    let (mut paths, mut pending) = (BTreeSet::new(), graph.clone());
    while let Some((from, middle, trace)) = pending.pop() {
        if paths.insert((from, middle, trace.clone())) {
            let onward = graph.iter().filter(|edge| edge.0 == middle);
            pending.extend(onward.map(|(_, to, step)| (from, *to, compose(&trace, step))));
        }
    }
    let mut loops =
        paths.iter().filter(|(from, to, trace)| from == to && compose(trace, trace) == *trace);
    loops.all(|(_, _, trace)| trace.iter().any(|pair| pair.progress && pair.from == pair.to))
}

#[test]
fn loops_that_descend_alone_need_not_descend_together() {
    let first = (0, 0, vec![TracePair::shrinks(0, 0)]);
    let second = (0, 0, vec![TracePair::shrinks(1, 1)]);
    assert!(!decide(&vec![first.clone(), second]));
    let lexicographic = (0, 0, vec![TracePair::keeps(0, 0), TracePair::shrinks(1, 1)]);
    assert!(decide(&vec![first, lexicographic]));
}

#[test]
fn a_trace_may_pass_through_more_tags_than_a_word_has_bits() {
    let mut rotation = (0..150).map(|tag| TracePair::keeps(tag, (tag + 1) % 150)).collect_vec();
    rotation[100].progress = true;
    assert!(decide(&vec![(0, 0, rotation.clone())]));
    rotation.remove(70);
    assert!(!decide(&vec![(0, 0, rotation)]));
}

#[test]
fn agrees_with_the_reference_on_random_graphs() {
    let mut random = fastrand::Rng::with_seed(5);
    let mut verdicts = [0; 2];
    for _ in 0..1500 {
        let (nodes, tags) = (random.usize(1..5), random.u32(1..4));
        let mut graph = Graph::new();
        for _ in 0..random.usize(1..7) {
            let pairs = (0..tags).cartesian_product(0..tags).filter_map(|(from, to)| {
                let slope = random.u8(..5);
                (slope < 2).then_some(TracePair { from, to, progress: slope == 0 })
            });
            let trace = pairs.collect();
            graph.push((random.usize(..nodes), random.usize(..nodes), trace));
        }
        let verdict = decide(&graph);
        assert_eq!(verdict, reference(&graph), "{graph:?}");
        verdicts[usize::from(verdict)] += 1;
    }
    assert!(verdicts.iter().all(|&count| count > 300), "{verdicts:?}");
}

fn read_json(text: &str) -> Graph {
    type Edges = Vec<((usize, usize), Vec<(u32, u32, u8)>)>;
    let file: serde_json::Value = serde_json::from_str(text).unwrap();
    let edges: Edges = serde_json::from_value(file["Edge"].clone()).unwrap();
    let pair = |(from, to, slope)| TracePair { from, to, progress: slope == 1 };
    edges.into_iter().map(|((a, b), trace)| (a, b, trace.into_iter().map(pair).collect())).collect()
}

fn read_prf(text: &str) -> Graph {
    fn numbers(text: &str) -> impl Iterator<Item = u32> {
        text.split(|c: char| !c.is_ascii_digit()).filter_map(|digits| digits.parse().ok())
    }
    let edges = text.lines().filter_map(|line| {
        let (ends, shrinking, others) = line.split('{').collect_tuple()?;
        let (from, to) = numbers(ends).collect_tuple()?;
        let shrinking = numbers(shrinking).tuples().map(|(a, b)| TracePair::shrinks(a, b));
        let others = numbers(others).tuples().map(|(a, b)| TracePair::keeps(a, b));
        Some((from as usize, to as usize, shrinking.chain(others).collect()))
    });
    edges.collect()
}

/// Runs where `HORNPIPE_CORPUS` names the public corpus, or it lies beside the project.
#[test]
fn decides_the_graphs_of_the_corpus() {
    let beside = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../shared/corpus");
    let corpus = std::env::var("HORNPIPE_CORPUS").unwrap_or(beside.into());
    let folder = Path::new(&corpus).join("trace-graphs");
    let Ok(table) = std::fs::read_to_string(folder.join("expected.tsv")) else {
        return hornpipe_test_tools::skip(&format!("there is no {}", folder.display()));
    };
    for (name, expected) in table.lines().filter_map(|line| line.split_once('\t')) {
        let text = std::fs::read_to_string(folder.join(name)).unwrap();
        let graph = if name.ends_with(".json") { read_json(&text) } else { read_prf(&text) };
        assert!(!graph.is_empty() || name.ends_with(".json"), "{name}");
        assert_eq!(decide(&graph), expected == "descent-holds", "{name}");
    }
}

#[test]
fn the_numbers_of_nodes_cost_nothing() {
    let (near, far) = (7, usize::MAX / 2);
    for (pair, expected) in [(TracePair::shrinks(0, 0), true), (TracePair::keeps(0, 0), false)] {
        let there = TraceEdge { from: near, to: far, trace: &[pair] };
        let back = TraceEdge { from: far, to: near, trace: &[TracePair::keeps(0, 0)] };
        assert_eq!(descends(&[there, back]), expected);
    }
}
