//! The clauses of a system, by what they conclude.

use std::sync::Arc;

use hornpipe_logic::{CheckId, ClauseId, Head, PredicateId, System};
use index_vec::{IndexVec, index_vec};
use rustc_hash::FxHashMap;

#[derive(Debug)]
pub(super) struct Index {
    pub(super) system: Arc<System>,
    pub(super) rules: IndexVec<PredicateId, Vec<ClauseId>>,
    queries: FxHashMap<CheckId, Vec<ClauseId>>,
}

impl Index {
    pub(super) fn new(system: Arc<System>) -> Self {
        let mut rules = index_vec![Vec::new(); system.predicates.len()];
        let mut queries = FxHashMap::<_, Vec<_>>::default();
        for (id, clause) in system.clauses.iter_enumerated() {
            match &clause.head {
                Head::Atom(atom) => rules[atom.predicate].push(id),
                Head::False(check) => queries.entry(*check).or_default().push(id),
            }
        }
        Self { system, rules, queries }
    }

    pub(super) fn queries(&self, check: CheckId) -> &[ClauseId] {
        self.queries.get(&check).map_or(&[], Vec::as_slice)
    }
}
