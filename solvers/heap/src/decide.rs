//! Proof by cases on the summaries of the instances, with no induction of its own.
//!
//! This decides satisfiability without arithmetic. With the lemma that composes list segments it
//! decides their entailments too, as in Navarro Pérez and Rybachenko's Asterix: once it is known
//! which segments are empty, either the match goes through, or it names two locations to compare,
//! or stretching one segment gives a counter-model.

use hornpipe_check::entailment::{Part, State};
use hornpipe_cyclic::{Limits, Logic};
use hornpipe_logic::heap::{Sequent, SequentProof, Step, Tactic};
use itertools::Itertools;

use crate::draft::Draft;
use crate::models::Branch;
use crate::prover::{Inference, Prover};

/// Why there is no proof by cases: one that resists, if there was time to find it.
pub(crate) type Stuck = Option<Box<Branch>>;

/// The logic with one axiom, whose premises are all proved. Search assembles its proof.
struct Axiom(Option<Inference>);

impl Logic for Axiom {
    type Sequent = Sequent;
    type Rule = Option<Tactic>;

    fn forced(&mut self, _: &Sequent) -> Option<Inference> {
        self.0.take()
    }

    fn link(&mut self, _: &Sequent, _: &Sequent) -> Vec<Inference> {
        Vec::new()
    }

    fn expand(&mut self, _: &Sequent) -> Vec<Inference> {
        Vec::new()
    }
}

/// The proof of `goal` by an inference that opens no goals.
pub(crate) fn conclude(goal: &Sequent, inference: Option<Inference>) -> Option<SequentProof> {
    hornpipe_cyclic::prove(&mut Axiom(inference), goal, Limits::default()).ok()
}

impl Prover<'_> {
    /// Proves `goal`, whose left side is `state`, in about `fuel` cases.
    pub(crate) fn decide(
        &self,
        goal: &Sequent,
        state: &State,
        fuel: usize,
    ) -> Result<SequentProof, Stuck> {
        let by_cases = |goal: &Sequent, state: &State| {
            let mut draft = Draft::new(self, goal);
            let tactic = draft.by_cases(Branch::new(state.clone()), &mut { fuel })?;
            conclude(goal, draft.finish(state, tactic)).ok_or(None)
        };
        let whole = self.by_parts(goal, state, fuel, &|part, state| by_cases(part, state).ok());
        whole.map_or_else(|| by_cases(goal, state), Ok)
    }
}

impl Draft<'_> {
    pub(crate) fn by_cases(&mut self, branch: Branch, fuel: &mut usize) -> Result<Tactic, Stuck> {
        let (calculus, state) = (self.prover.calculus, &branch.state);
        *fuel = fuel.checked_sub(1).filter(|_| !calculus.arithmetic.is_late()).ok_or(None)?;
        if calculus.is_absurd(state) {
            return Ok(Step::Absurd.into());
        }
        let (step, cases) = match self.empty_instance(&branch) {
            Some(unfolding) => unfolding,
            None => {
                let missing = match self.close(state) {
                    Ok(tactic) => return Ok(tactic),
                    Err(missing) => missing,
                };
                let (step, cases) = match (self.undecided(state), missing.into_iter().next()) {
                    (Some(index), _) => {
                        (Step::Cases(index), calculus.cases(state, index).collect())
                    }
                    (None, Some(fact)) => self.prover.split(state, fact),
                    (None, None) => return Err(Some(branch.into())),
                };
                (step, cases.into_iter().map(|case| branch.with(case)).collect())
            }
        };
        let then = cases.into_iter().map(|case| self.by_cases(case, fuel)).try_collect()?;
        Ok(Tactic { step, then })
    }

    /// The instance with the fewest cases. Of those, one that starts where a wanted segment ends
    /// comes first, as whether it is empty tells whether that end is outside the segment.
    fn undecided(&self, state: &State) -> Option<usize> {
        let wanted = self.goal.right.iter().flat_map(|case| &case.instances);
        let ends = wanted.flat_map(|instance| {
            instance.arguments.iter().filter(|it| !self.prover.roots(instance).contains(it))
        });
        let ends = ends.filter(|it| it.fresh_id() as usize <= self.goal.free.len()).collect_vec();
        let is_at_an_end = |part: &Part| {
            self.prover.roots(part.instance()).any(|it| state.is_among(it, ends.iter().copied()))
        };
        let open = state.parts().iter().enumerate().filter(|(_, part)| part.open().len() > 1);
        Some(open.min_by_key(|(_, part)| (part.open().len(), !is_at_an_end(part)))?.0)
    }

    /// Unfolds an instance that can only be empty.
    fn empty_instance(&self, branch: &Branch) -> Option<(Step, Vec<Branch>)> {
        let parts = branch.state.parts();
        let is_bare =
            |index: &usize| parts[*index].open().len() == 1 && parts[*index].owns().is_empty();
        (0..parts.len()).filter(|_| !self.goal.right.is_empty()).filter(is_bare).find_map(|index| {
            let cases = branch.unfold(self.prover, index);
            let is_gone = |case: &Branch| case.state.parts().len() < parts.len();
            cases.iter().all(is_gone).then_some((Step::Unfold(index), cases))
        })
    }
}
