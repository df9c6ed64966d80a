//! What all methods share while they work on one goal.

use std::cell::RefCell;
use std::hash::Hash;
use std::sync::Arc;

use hornpipe_check::entailment::Calculus;
use hornpipe_logic::heap::{Instance, Sequent, SequentProof, Tactic};
use hornpipe_logic::{Kind, Term};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::generalise::General;
use crate::matching::Match;
use crate::models::Test;
use crate::summaries::Knowledge;

pub(crate) type Inference = hornpipe_cyclic::Inference<Sequent, Option<Tactic>>;
pub(crate) type Lemma = Arc<SequentProof>;

/// The results of a function that is dear to compute.
pub(crate) struct Memo<K, V>(RefCell<FxHashMap<K, V>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(RefCell::default())
    }
}

impl<K: Clone + Eq + Hash, V: Clone> Memo<K, V> {
    pub(crate) fn get(&self, key: &K, compute: impl FnOnce() -> V) -> V {
        let known = self.0.borrow().get(key).cloned();
        known.unwrap_or_else(|| {
            let value = compute();
            self.0.borrow_mut().insert(key.clone(), value.clone());
            value
        })
    }
}

pub(crate) struct Prover<'a> {
    pub(crate) calculus: Calculus<'a>,
    pub(crate) knowledge: &'a Knowledge,
    /// Proved lemmas that compose two segments into one.
    pub(crate) library: Vec<Lemma>,
    /// The models on which a conjecture is tested, for each instance on its left.
    pub(crate) thoroughness: usize,
    /// Sequents that came from generalising, and are not generalised again.
    pub(crate) most_general: RefCell<FxHashSet<Sequent>>,
    pub(crate) tests: Memo<Sequent, Test>,
    /// The side condition for each sequent whose numbers are all distinct variables.
    pub(crate) side_conditions: Memo<Sequent, Option<Vec<Term>>>,
    /// The conjectures for each sequent whose right side is one instance of unknowns.
    pub(crate) conjectures: Memo<Sequent, Vec<General>>,
}

impl<'a> Prover<'a> {
    pub(crate) fn new(
        calculus: Calculus<'a>,
        knowledge: &'a Knowledge,
        thoroughness: usize,
    ) -> Self {
        Prover {
            calculus,
            knowledge,
            library: Vec::new(),
            thoroughness,
            most_general: RefCell::default(),
            tests: Memo::default(),
            side_conditions: Memo::default(),
            conjectures: Memo::default(),
        }
    }

    /// The arguments of `instance` at which it may have a cell.
    pub(crate) fn roots<'i>(&self, instance: &'i Instance) -> impl Iterator<Item = &'i Term> {
        let owned =
            self.calculus.summaries[instance.shape].iter().flat_map(|summary| &summary.owns);
        owned.filter_map(Term::as_var).map(|var| &instance.arguments[var.id as usize])
    }

    /// Nothing if the conditions of `found` follow from its state. Otherwise the first that does
    /// not, if a case split on it could help.
    pub(crate) fn first_missing(&self, found: &Match) -> Option<Option<Term>> {
        let (facts, conditions) = (found.state.facts(), found.conditions());
        let follow = |conditions: &[Term]| facts.entail(conditions, self.calculus.arithmetic);
        if conditions.iter().any(|fact| facts.truth(fact) == Some(false)) {
            return Some(None);
        }
        if follow(&conditions) {
            return None;
        }
        let numbers = conditions.iter().filter(|fact| !facts.is_about_locations(fact)).cloned();
        let is_impossible = follow(&[Term::and(numbers).not()]);
        let is_plain = |fact: &Term| !matches!(fact.kind(), Kind::Quantified(..));
        let first = conditions.into_iter().find(|fact| !follow(std::slice::from_ref(fact)));
        Some(first.filter(|fact| !is_impossible && is_plain(fact)))
    }
}
