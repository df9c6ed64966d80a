//! How the clauses of a system depend on each other.

use hornpipe_logic::{ClauseId, PredicateId, System};
use index_vec::{IndexVec, index_vec};
use itertools::Itertools;
use petgraph::graph::{DiGraph, NodeIndex};

/// The clauses, indexed by the predicates in them.
pub(crate) struct Graph {
    /// The rules that conclude each predicate.
    pub(crate) rules: IndexVec<PredicateId, Vec<ClauseId>>,
    /// The clauses that have each predicate in their body.
    pub(crate) users: IndexVec<PredicateId, Vec<ClauseId>>,
    pub(crate) queries: Vec<ClauseId>,
    /// The strongly connected component of each predicate, numbered with premises first.
    pub(crate) component: IndexVec<PredicateId, usize>,
}

impl Graph {
    pub(crate) fn new(system: &System) -> Graph {
        let count = system.predicates.len();
        let mut graph = Graph {
            rules: index_vec![Vec::new(); count],
            users: index_vec![Vec::new(); count],
            queries: Vec::new(),
            component: index_vec![0; count],
        };
        let mut flow = DiGraph::<(), ()>::new();
        (0..count).for_each(|_| _ = flow.add_node(()));
        let node = |predicate: PredicateId| NodeIndex::new(predicate.index());
        for (id, clause) in system.clauses.iter_enumerated() {
            let head = clause.head.atom().map(|atom| atom.predicate);
            head.map_or(&mut graph.queries, |head| &mut graph.rules[head]).push(id);
            for premise in clause.body.iter().map(|atom| atom.predicate).unique() {
                graph.users[premise].push(id);
                flow.extend_with_edges(head.map(|head| (node(premise), node(head))));
            }
        }
        for (number, members) in petgraph::algo::kosaraju_scc(&flow).iter().rev().enumerate() {
            members.iter().for_each(|member| graph.component[member.index()] = number);
        }
        graph
    }

    /// Which predicates can take part in a derivation that ends in one of `queries`.
    pub(crate) fn cone(
        &self,
        system: &System,
        queries: &[ClauseId],
    ) -> IndexVec<PredicateId, bool> {
        let mut needed = index_vec![false; system.predicates.len()];
        let mut pending = queries.to_vec();
        while let Some(clause) = pending.pop() {
            for atom in &system.clauses[clause].body {
                if !std::mem::replace(&mut needed[atom.predicate], true) {
                    pending.extend(&self.rules[atom.predicate]);
                }
            }
        }
        needed
    }
}
