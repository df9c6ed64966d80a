//! The little of a large system that bears on some checks.
//!
//! A [`Focus`] leaves out premises, conjuncts and parameters, and changes nothing else. Whatever is
//! left out, its clauses derive at least the same facts, so its model is one of the system's rules
//! and of that check's queries. Only the choice of what to keep is a heuristic.

mod index;
mod relevance;
mod union;

use std::collections::BTreeSet;
use std::sync::Arc;

use hornpipe_logic::{
    Atom, CheckId, Clause, ClauseId, Derivation, Head, Predicate, PredicateId, System, Term,
};
use index_vec::IndexVec;
use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashSet};

use self::index::Index;
pub use self::relevance::Sharpness;
use self::relevance::{Flows, Selection};
pub use self::union::Union;

/// Finds the clauses for a check in time that depends on their size, and not on the system's.
#[derive(Debug)]
pub struct Lens {
    index: Index,
    flows: Flows,
}

/// Where the clauses for one check come from.
#[derive(Clone, Debug)]
pub struct Focus {
    check: CheckId,
    /// For each predicate, the system's, and the positions of the parameters that it keeps.
    predicates: IndexMap<PredicateId, Vec<usize>, FxBuildHasher>,
    origins: IndexVec<ClauseId, ClauseId>,
}

impl Lens {
    /// The lens for `system`.
    pub fn new(system: Arc<System>) -> Self {
        Self { flows: Flows::new(&system), index: Index::new(system) }
    }

    /// The clauses for `check`.
    ///
    /// Their numbering depends on nothing that is left out, and their queries carry check 0.
    pub fn focus(&self, check: CheckId, sharpness: &Sharpness) -> (System, Focus) {
        project(&self.index, check, self.flows.select(&self.index, check, sharpness))
    }

    /// The queries of `checks` and every rule that can lead to one, as they stand. These have a
    /// model exactly if the queries have one together with all rules.
    pub fn cone(&self, checks: &[CheckId]) -> System {
        let Index { system, rules, .. } = &self.index;
        let mut pending = checks.iter().flat_map(|check| self.index.queries(*check)).collect_vec();
        let (mut kept, mut reached) = (BTreeSet::new(), FxHashSet::default());
        while let Some(id) = pending.pop() {
            kept.insert(*id);
            let premises = system.clauses[*id].body.iter().map(|atom| atom.predicate);
            pending.extend(premises.filter(|it| reached.insert(*it)).flat_map(|it| &rules[it]));
        }
        System {
            datatypes: system.datatypes.clone(),
            predicates: system.predicates.clone(),
            clauses: kept.into_iter().map(|id| system.clauses[id].clone()).collect(),
        }
    }
}

/// It takes every query of `check` and every rule of a kept predicate, whatever was selected.
fn project(
    index: &Index,
    check: CheckId,
    Selection { parameters, mut clauses }: Selection,
) -> (System, Focus) {
    let system = &index.system;
    let narrow = |atom: &Atom| {
        let (id, _, kept) = parameters.get_full(&atom.predicate)?;
        let arguments = kept.iter().map(|position| atom.arguments[*position].clone()).collect();
        Some(Atom { predicate: PredicateId::new(id), arguments })
    };
    let mut focused = System { datatypes: system.datatypes.clone(), ..System::default() };
    let (mut origins, mut seen) = (IndexVec::new(), FxHashSet::default());
    let rules = parameters.keys().flat_map(|predicate| &index.rules[*predicate]);
    for &id in rules.chain(index.queries(check)).sorted() {
        let Clause { variables, body, constraint, head } = &system.clauses[id];
        let head = head.atom().and_then(narrow).map_or(Head::False(CheckId::new(0)), Head::Atom);
        let kept = clauses.remove(&id).unwrap_or_default();
        let body: Vec<_> = kept.atoms.iter().filter_map(|at| narrow(&body[*at])).collect();
        let conjuncts = kept.conjuncts.iter().map(|at| constraint.conjuncts()[*at].clone());

        let name = |var: &hornpipe_logic::Var| variables[var.id as usize].name.clone();
        let (clause, _) = Clause::close(&body, &Term::and(conjuncts), &head, name);
        if seen.insert(clause.clone()) {
            focused.clauses.push(clause);
            origins.push(id);
        }
    }
    for (id, kept) in &parameters {
        let Predicate { name, parameters } = &system.predicates[*id];
        let parameters = kept.iter().map(|position| parameters[*position].clone()).collect();
        focused.predicates.push(Predicate { name: name.clone(), parameters });
    }
    (focused, Focus { check, predicates: parameters, origins })
}

impl Focus {
    /// The system's clauses that a derivation in the focused ones has used.
    pub fn origins(&self, derivation: &Derivation) -> Vec<ClauseId> {
        derivation.steps.iter().map(|step| self.origins[step.clause]).collect()
    }
}
