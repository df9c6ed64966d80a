//! The predicates of a program, and the lemmas that have been proved of them.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use hornpipe_check::entailment::{Calculus, State};
use hornpipe_logic::Term;
use hornpipe_logic::heap::{Instance, RecordId, Sequent, SequentProof, Shape, ShapeId, Step};
use hornpipe_logic::pointer::Program;
use index_vec::IndexVec;
use itertools::Itertools;

use super::holders::is_empty_list;
use super::lemmas::Conjecture;
use super::profile::Profile;
use crate::prover::{Memo, Prover};
use crate::summaries::reachable;

pub(super) struct Theory<'a> {
    pub(super) prover: Prover<'a>,
    pub(super) calculus: Calculus<'a>,
    /// The definitions, with those that were invented.
    pub(super) vocabulary: &'a Program,
    /// How many predicates the program has itself.
    written: usize,
    pub(super) profiles: IndexVec<ShapeId, Profile>,
    /// The kinds of cell that each predicate can own.
    pub(super) kinds: IndexVec<ShapeId, BTreeSet<RecordId>>,
    pub(super) lemmas: RefCell<Vec<SequentProof>>,
    pub(super) conjectures: Memo<Conjecture, Option<Lemma>>,
    /// The sequents that the general search was asked for.
    pub(super) searched: Memo<Sequent, Option<Lemma>>,
}

/// A proved sequent, with its position among the lemmas.
#[derive(Clone)]
pub(super) struct Lemma {
    pub(super) premise: usize,
    pub(super) sequent: Rc<Sequent>,
}

impl<'a> Theory<'a> {
    pub(super) fn new(prover: Prover<'a>, vocabulary: &'a Program, written: usize) -> Self {
        let profiles =
            vocabulary.definitions.shapes.indices().map(|id| Profile::of(id, vocabulary));
        let definitions = &vocabulary.definitions;
        let kinds = |id| {
            let shapes = reachable(definitions, [id]).into_iter();
            let rules = shapes.flat_map(|it| &definitions.shapes[it].rules);
            rules.flat_map(|rule| &rule.body.cells).map(|cell| cell.record).collect()
        };
        let (lemmas, conjectures, searched) = Default::default();
        Theory {
            calculus: prover.calculus,
            prover,
            vocabulary,
            written,
            profiles: profiles.collect(),
            kinds: definitions.shapes.indices().map(kinds).collect(),
            lemmas,
            conjectures,
            searched,
        }
    }

    pub(super) fn shape(&self, id: ShapeId) -> &'a Shape {
        &self.vocabulary.definitions.shapes[id]
    }

    pub(super) fn is_recursive(&self, id: ShapeId) -> bool {
        self.prover.knowledge.recursive[id]
    }

    /// Whether an instance of `part` could be inside one of `whole`, going by their kinds of cell.
    pub(super) fn may_fold(&self, part: ShapeId, whole: ShapeId) -> bool {
        self.kinds[part].is_empty() || !self.kinds[part].is_disjoint(&self.kinds[whole])
    }

    pub(super) fn is_invented_segment(&self, id: ShapeId) -> bool {
        id >= self.written && self.profiles[id].segment.is_some()
    }

    pub(super) fn head<'i>(&self, instance: &'i Instance) -> Option<&'i Term> {
        Some(&instance.arguments[self.profiles[instance.shape].head?])
    }

    pub(super) fn record(&self, proof: SequentProof) -> Lemma {
        let (mut lemmas, sequent) =
            (self.lemmas.borrow_mut(), Rc::new(proof.nodes[0].sequent.clone()));
        lemmas.push(proof);
        Lemma { premise: lemmas.len() - 1, sequent }
    }

    /// The cases after `step`, if it applies. A `hypothesis` stands in for the lemmas.
    pub(super) fn step(
        &self,
        state: State,
        step: &Step,
        hypothesis: Option<&Sequent>,
    ) -> Option<Vec<State>> {
        let lemmas = self.lemmas.borrow();
        let premises = match hypothesis {
            Some(hypothesis) => vec![hypothesis],
            None => lemmas.iter().map(|proof| &proof.nodes[0].sequent).collect(),
        };
        self.calculus.step(state, step, &premises, &mut |_, _| {}).ok()
    }

    /// An unfolding that loses nothing and has one case: that of an instance that is evidently
    /// empty, or of a predicate that only abbreviates.
    pub(super) fn simplification(&self, state: &State) -> Option<(Step, Vec<State>)> {
        state.parts().iter().enumerate().find_map(|(index, part)| {
            let shape = part.instance().shape;
            let is_narrowed = part.open().len() == 1 && self.calculus.summaries[shape].len() > 1;
            let is_worth_trying = match self.is_recursive(shape) {
                true => {
                    is_narrowed && part.owns().is_empty()
                        || self
                            .described_list(state, part.instance())
                            .as_ref()
                            .is_some_and(is_empty_list)
                }
                false => is_narrowed || self.shape(shape).rules.len() == 1,
            };
            let step = is_worth_trying.then_some(Step::Unfold(index))?;
            let cases = self.step(state.clone(), &step, None)?;
            let is_simpler = |case: &State| {
                !self.is_recursive(shape) || case.parts().len() < state.parts().len()
            };
            (cases.len() <= 1 && cases.iter().all(is_simpler)).then_some((step, cases))
        })
    }

    /// The unfolding of an instance, if a test of its head has told its case. That passes on what
    /// the test says of its contents and its label.
    pub(super) fn revelation(&self, state: &State, tested: &[Term]) -> Option<Step> {
        let position = state.parts().iter().position(|part| {
            let shape = part.instance().shape;
            part.open().len() == 1
                && self.calculus.summaries[shape].len() > 1
                && self.head(part.instance()).is_some_and(|head| state.is_among(head, tested))
        });
        position.map(Step::Unfold)
    }

    /// A step on one of `parts` towards making the cell at `address` explicit.
    pub(super) fn exposure(
        &self,
        state: &State,
        parts: &[usize],
        address: &Term,
        uses_lemmas: bool,
    ) -> Option<Step> {
        let instance = |index: &usize| state.parts()[*index].instance();
        let mut owners = parts
            .iter()
            .filter(|it| state.is_among(address, self.prover.roots(instance(it))))
            .collect_vec();
        owners.sort_by_key(|it| !state.is_among(address, state.parts()[**it].owns()));
        let at_head = owners.iter().find(|it| {
            state.is_among(address, self.head(instance(it)))
                && !self.profiles[instance(it).shape].grows_backwards()
        });
        let from_the_end = || {
            owners.iter().filter(|_| uses_lemmas).find_map(|index| {
                let Lemma { premise, .. } =
                    self.lemma(Conjecture::LastStep(instance(index).shape))?;
                Some(Step::Apply { premise, values: instance(index).terms().cloned().collect() })
            })
        };
        let unfold = |index: &&usize| Step::Unfold(**index);
        (at_head.map(unfold).or_else(from_the_end))
            .or_else(|| owners.first().map(unfold))
            .or_else(|| self.holding(state, parts, address).map(Step::Unfold))
    }
}
