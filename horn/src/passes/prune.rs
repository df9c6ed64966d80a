//! Removes clauses that cannot contribute to a refutation.

use hornpipe_logic::{Clause, PredicateId, Term};
use index_vec::IndexVec;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use crate::draft::Draft;
use crate::way_back::Definition;

/// Whether the clause says that its predicate always holds.
fn is_total(clause: &Clause) -> bool {
    let distinct = |arguments: &[Term]| {
        arguments.iter().all(|a| a.as_var().is_some()) && arguments.iter().all_unique()
    };
    clause.body.is_empty()
        && clause.constraint.as_bool() == Some(true)
        && clause.head.atom().is_some_and(|atom| distinct(&atom.arguments))
}

impl Draft {
    /// Removes repeated and subsumed clauses, and predicates that have no facts or reach no query.
    pub(crate) fn prune(&mut self) -> bool {
        let before = self.rules.len();
        self.drop_redundant();
        self.keep_only(&self.derivable(), Definition::Strongest(Vec::new()));
        self.keep_only(&self.needed(), Definition::Weakest(Vec::new()));
        self.rules.len() < before
    }

    /// Removes the other predicates and all their clauses. They mean `otherwise`.
    pub(super) fn keep_only(&mut self, kept: &IndexVec<PredicateId, bool>, otherwise: Definition) {
        self.rules.retain(|rule| rule.clause.atoms().all(|atom| kept[atom.predicate]));
        for predicate in self.live().into_iter().filter(|predicate| !kept[*predicate]) {
            self.define(predicate, otherwise.clone());
        }
    }

    fn drop_redundant(&mut self) {
        let clauses = || self.rules.iter().map(|rule| &rule.clause);
        let mut total = self.table(false);
        clauses()
            .filter(|c| is_total(c))
            .filter_map(|c| c.head.atom())
            .for_each(|a| total[a.predicate] = true);
        let mut seen = FxHashSet::default();
        let useful = clauses().map(|clause| {
            let subsumed =
                clause.head.atom().is_some_and(|a| total[a.predicate]) && !is_total(clause);
            !subsumed && seen.insert((&clause.body, &clause.constraint, &clause.head))
        });
        let mut useful = useful.collect_vec().into_iter();
        self.rules.retain(|_| useful.next() == Some(true));
    }

    fn derivable(&self) -> IndexVec<PredicateId, bool> {
        let (occurrences, mut derivable) = (self.occurrences(), self.table(false));
        let mut pending = (0..self.rules.len()).collect_vec();
        while let Some(position) = pending.pop() {
            let clause = &self.rules[position].clause;
            if let Some(head) = clause.head.atom()
                && !derivable[head.predicate]
                && clause.body.iter().all(|atom| derivable[atom.predicate])
            {
                derivable[head.predicate] = true;
                pending.extend(&occurrences[head.predicate].bodies);
            }
        }
        derivable
    }

    fn needed(&self) -> IndexVec<PredicateId, bool> {
        let (occurrences, mut needed) = (self.occurrences(), self.table(false));
        let mut pending =
            self.rules.iter().positions(|r| r.clause.head.atom().is_none()).collect_vec();
        while let Some(position) = pending.pop() {
            for atom in &self.rules[position].clause.body {
                if !std::mem::replace(&mut needed[atom.predicate], true) {
                    pending.extend(&occurrences[atom.predicate].heads);
                }
            }
        }
        needed
    }
}
