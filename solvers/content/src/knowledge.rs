//! The facts that are proved of each predicate, and how guesses come to be among them.

use std::collections::BTreeSet;

use hornpipe_logic::{Atom, Clause, ClauseId, Instance, PredicateId, System, Term};
use hornpipe_rewrite::lists::Signature;
use index_vec::IndexVec;
use itertools::Itertools;

use crate::prover::{Prover, Stage, Task};
use crate::sample::Sampler;

/// Formulas over the parameters of each predicate.
pub(crate) type Formulas = IndexVec<PredicateId, Vec<Term>>;

/// Facts that every rule keeps.
pub(crate) struct Knowledge<'a> {
    pub(crate) system: &'a System,
    /// Each use starts from a copy, so none depends on those before.
    pub(crate) sampler: Sampler<'a>,
    pub(crate) facts: Formulas,
    /// The instances that suffice for what has been proved of each clause.
    pub(crate) used: IndexVec<ClauseId, Vec<Instance>>,
    /// Further instances that the next proofs may need.
    pub(crate) hints: IndexVec<ClauseId, Vec<Instance>>,
}

/// What `formulas` say of `atom`.
pub(crate) fn said_of(formulas: &Formulas, atom: &Atom) -> Vec<Term> {
    formulas[atom.predicate].iter().map(|formula| formula.instantiate(&atom.arguments)).collect()
}

impl<'a> Knowledge<'a> {
    pub(crate) fn new(system: &'a System, signature: &'a Signature) -> Self {
        let none = IndexVec::from(vec![Vec::new(); system.clauses.len()]);
        Self {
            system,
            sampler: Sampler::new(system, signature),
            facts: vec![Vec::new(); system.predicates.len()].into(),
            used: none.clone(),
            hints: none,
        }
    }

    /// All that is known when `clause` applies.
    pub(crate) fn premises(&self, clause: &Clause) -> Term {
        let facts = clause.body.iter().flat_map(|atom| said_of(&self.facts, atom));
        Term::and(facts.chain([clause.constraint.clone()]))
    }

    /// The same, if `guesses` hold too.
    pub(crate) fn supposing(&self, guesses: &Formulas, clause: &Clause) -> Term {
        let supposed = clause.body.iter().flat_map(|atom| said_of(guesses, atom));
        Term::and(supposed.chain([self.premises(clause)]))
    }

    /// Whether the facts exclude a query.
    pub(crate) fn excludes(&mut self, prover: &mut Prover, query: ClauseId, stage: Stage) -> bool {
        let clause = &self.system.clauses[query];
        let premises = self.premises(clause);
        if self.sampler.clone().finds_example(clause, &premises) {
            return false;
        }
        let instances = prover.refute(&premises, &self.hints[query], stage);
        instances.map(|instances| self.used[query] = instances).is_some()
    }

    /// Adds the largest part of `guesses` that is inductive, and says whether there is any.
    pub(crate) fn strengthen(&mut self, prover: &mut Prover, mut guesses: Formulas) -> bool {
        for (guesses, facts) in guesses.iter_mut().zip(&self.facts) {
            *guesses = guesses.drain(..).filter(|it| !facts.contains(it)).unique().collect();
        }
        let clauses = &self.system.clauses;
        let mut pending: BTreeSet<_> = clauses.indices().collect();
        let mut used = IndexVec::<ClauseId, _>::from(vec![Vec::new(); clauses.len()]);
        while let Some(id) = pending.pop_first() {
            let clause = &clauses[id];
            let Some(head) = clause.head.atom().filter(|it| !guesses[it.predicate].is_empty())
            else {
                continue;
            };
            let facts = &self.supposing(&guesses, clause);
            let goals = &said_of(&guesses, head);
            let hints = &[&used[id][..], &self.hints[id]].concat();
            let sifted = prover.sift(Task { facts, goals, hints, stage: Stage::Unfold }, None);
            used[id] = sifted.instances;
            if sifted.proved.len() < goals.len() {
                let kept =
                    sifted.proved.iter().sorted().map(|at| guesses[head.predicate][*at].clone());
                guesses[head.predicate] = kept.collect();
                let rests_on_it = |id: &ClauseId| {
                    clauses[*id].body.iter().any(|it| it.predicate == head.predicate)
                };
                pending.extend(clauses.indices().filter(rests_on_it));
            }
        }
        self.used.iter_mut().zip(used).for_each(|(all, new)| all.extend(new));
        let is_news = guesses.iter().any(|kept| !kept.is_empty());
        self.facts.iter_mut().zip(guesses).for_each(|(facts, kept)| facts.extend(kept));
        is_news
    }
}
