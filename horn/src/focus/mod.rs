//! The little of a large system that bears on one check.
//!
//! A [`Focus`] leaves out premises, conjuncts and parameters, and changes nothing else. Whatever is
//! left out, its clauses derive at least the same facts, so its model is one of the system's rules
//! and of that check's queries. Only the choice of what to keep is a heuristic.

mod relevance;

use hornpipe_logic::{
    Atom, CheckId, Clause, ClauseId, Derivation, Head, Model, Predicate, PredicateId, System, Term,
};
use index_vec::{IndexVec, index_vec};
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashSet};

use self::relevance::Selection;
pub use self::relevance::{Lens, Sharpness};

/// Where the clauses of a [`Focus`] come from.
#[derive(Clone, Debug)]
pub struct Focus {
    /// For each predicate, the system's, and the positions of the parameters that it keeps.
    predicates: IndexMap<PredicateId, Vec<usize>, FxBuildHasher>,
    origins: IndexVec<ClauseId, ClauseId>,
}

impl Lens {
    /// The clauses for `check` of `system`, for which this lens was made.
    ///
    /// Their numbering depends on nothing that is left out, and their queries carry check 0.
    pub fn focus(&self, system: &System, check: CheckId, sharpness: &Sharpness) -> (System, Focus) {
        project(system, check, self.select(check, sharpness))
    }
}

/// It takes every query of `check` and every rule of a kept predicate, whatever was selected.
fn project(
    system: &System,
    check: CheckId,
    Selection { parameters, mut clauses }: Selection,
) -> (System, Focus) {
    let narrow = |atom: &Atom| {
        let (id, _, kept) = parameters.get_full(&atom.predicate)?;
        let arguments = kept.iter().map(|position| atom.arguments[*position].clone()).collect();
        Some(Atom { predicate: PredicateId::new(id), arguments })
    };
    let mut focused = System { datatypes: system.datatypes.clone(), ..System::default() };
    let (mut origins, mut seen) = (IndexVec::new(), FxHashSet::default());
    for (id, Clause { variables, body, constraint, head }) in system.clauses.iter_enumerated() {
        let head = match head {
            Head::Atom(atom) if let Some(atom) = narrow(atom) => Head::Atom(atom),
            Head::False(failing) if *failing == check => Head::False(CheckId::new(0)),
            _ => continue,
        };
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
    (focused, Focus { predicates: parameters, origins })
}

impl Focus {
    /// A model of the focused clauses, as one of `system`. `None` if it has more than formulas and
    /// functions.
    pub fn model(&self, system: &System, model: &Model) -> Option<Model> {
        let mut formulas = index_vec![true.into(); system.predicates.len()];
        for ((id, kept), formula) in self.predicates.iter().zip(&model.formulas) {
            let parameters = &system.predicates[*id].parameters;
            let variable = |at: &usize| Term::var(*at as u32, parameters[*at].sort.clone());
            formulas[*id] = formula.instantiate(&kept.iter().map(variable).collect::<Vec<_>>());
        }
        let is_plain = model.joint.is_empty() && model.reasons.is_none();
        is_plain.then(|| Model { formulas, ..model.clone() })
    }

    /// The system's clauses that a derivation in the focused ones has used.
    pub fn origins(&self, derivation: &Derivation) -> Vec<ClauseId> {
        derivation.steps.iter().map(|step| self.origins[step.clause]).collect()
    }
}
