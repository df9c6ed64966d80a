//! Walks of a directed graph that is given by its edges.

use std::collections::BTreeSet;

use petgraph::algo::kosaraju_scc;
use petgraph::graphmap::{DiGraphMap, NodeTrait};
use rustc_hash::{FxBuildHasher, FxHashMap};

/// The `starts`, and all that `next` leads to from there.
pub fn reached<Node: Copy + Ord, Next: IntoIterator<Item = Node>>(
    starts: impl IntoIterator<Item = Node>,
    next: impl Fn(Node) -> Next,
) -> BTreeSet<Node> {
    let (mut seen, mut pending) = (BTreeSet::new(), Vec::from_iter(starts));
    while let Some(node) = pending.pop() {
        if seen.insert(node) {
            pending.extend(next(node));
        }
    }
    seen
}

/// The largest sets of nodes that all lead to each other, by at least one edge. A set comes after
/// those that it leads to.
pub fn cycles<Node: NodeTrait>(edges: impl IntoIterator<Item = (Node, Node)>) -> Vec<Vec<Node>> {
    let graph = DiGraphMap::<Node, (), FxBuildHasher>::from_edges(edges);
    let mut parts = kosaraju_scc(&graph);
    parts.retain(|nodes| nodes.len() > 1 || graph.contains_edge(nodes[0], nodes[0]));
    parts
}

/// For each of these edges, the number of its set among the [`cycles`], if it lies on one.
pub fn cyclic_parts(edges: &[(usize, usize)]) -> Vec<Option<usize>> {
    let parts = cycles(edges.iter().copied()).into_iter().enumerate();
    let part: FxHashMap<_, _> =
        parts.flat_map(|(id, nodes)| nodes.into_iter().map(move |node| (node, id))).collect();
    let within = |(from, to)| part.get(from).copied().filter(|id| part.get(to) == Some(id));
    edges.iter().map(|(from, to)| within((from, to))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edge_between_cycles_lies_on_none() {
        let edges = [(0, 1), (1, 0), (1, 2), (2, 3), (3, 3)];
        assert_eq!(cyclic_parts(&edges), [Some(1), Some(1), None, None, Some(0)]);
    }
}
