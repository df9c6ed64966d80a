//! Hands an entailment that folding does not show to the general cyclic search.
//!
//! Only goals without contents are handed over. A triple for which that has failed several times
//! gets only short searches.

use hornpipe_check::entailment::State;
use hornpipe_cyclic::Limits;
use hornpipe_logic::heap::{Role, Sequent, SequentProof, Step};

use super::consequence::{Goal, Leftover, Plan, Search};
use super::theory::Theory;
use crate::engine::THOROUGHNESS;
use crate::matching::Match;
use crate::prover::Prover;
use crate::search::Manner;

/// The goals that the search may look at, in each of its manners.
const GOAL_LIMIT: u64 = 300;

impl Theory<'_> {
    /// Proves the whole entailment as a lemma without labels, if it has no contents.
    pub(super) fn by_search(&self, goals: &[Goal], state: &State) -> Option<Plan> {
        let is_plain = |role: &Role| matches!(role, Role::Location | Role::Label);
        let definitions = self.calculus.definitions;
        let slots = definitions.shapes.iter().flat_map(|it| &it.parameters);
        let mut slots = slots.chain(definitions.records.iter().flat_map(|it| &it.fields));
        if !slots.all(|it| is_plain(&it.role)) || !state.facts().roles().iter().all(is_plain) {
            return None;
        }
        goals
            .iter()
            .filter(|it| matches!(it.leftover, Leftover::Nothing) && it.roles.iter().all(is_plain))
            .find_map(|goal| {
                let wanted = Match::new(state, goal.heap, &goal.given, &goal.roles)?;
                let restated =
                    self.prover.restate(state, (&wanted.cells, &wanted.parts), &[&wanted]);
                let plain = self.prover.canonical(&without_labels(restated.sequent))?;
                let lemma = self
                    .searched
                    .get(&plain.sequent, || Some(self.record(self.search(&plain.sequent)?)))?;
                let values =
                    plain.values.iter().map(|it| it.instantiate(&restated.values)).collect();
                let step = Step::Apply { premise: lemma.premise, values };
                let cases = self.step(state.clone(), &step, None)?;
                let plans = cases.into_iter().map(|case| self.measured(goals, case, 0));
                Some(Plan::Cases(step, plans.collect::<Option<_>>()?))
            })
    }

    /// Gives labels to the instances from position `next` on, and meets one of `goals`.
    fn measured(&self, goals: &[Goal], state: State, next: usize) -> Option<Plan> {
        if next == state.parts().len() {
            return Search::new(self, goals).establish(&state, 0);
        }
        let rest = self.measured(goals, self.calculus.measure(&state, next), next + 1)?;
        Some(Plan::Cases(Step::Measure(next), vec![rest]))
    }

    fn search(&self, sequent: &Sequent) -> Option<SequentProof> {
        let mut prover = Prover::new(self.calculus, self.prover.knowledge, THOROUGHNESS);
        if !prover.is_plausible(sequent) {
            return None;
        }
        let deadline = self.calculus.arithmetic.deadline();
        prover.stock_library(sequent, deadline);
        let limits = Limits { goals: GOAL_LIMIT, deadline: Some(deadline), ..Limits::default() };
        [Manner::Bold, Manner::Careful]
            .into_iter()
            .find_map(|it| prover.search(sequent, it, limits).ok())
    }
}

fn without_labels(mut sequent: Sequent) -> Sequent {
    let roles = [&sequent.free[..], &sequent.bound].concat();
    for heap in [&mut sequent.left].into_iter().chain(&mut sequent.right) {
        heap.drop_labels(|var| roles[var.id as usize]);
    }
    sequent
}
