//! Proof by cases on the summaries of the instances, with no induction of its own.
//!
//! This decides satisfiability without arithmetic. With the lemma that composes list segments it
//! decides their entailments too, as in Navarro Pérez and Rybachenko's Asterix: once it is known
//! which segments are empty, either the match goes through, or it names two locations to compare,
//! or stretching one segment gives a counter-model.

use hornpipe_check::entailment::State;
use hornpipe_cyclic::{Limits, Logic};
use hornpipe_logic::heap::{Heap, Sequent, SequentProof, Step, Tactic};
use hornpipe_logic::{Term, VarSet};
use itertools::Itertools;

use crate::draft::{Draft, Source};
use crate::matching::Match;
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
        mut fuel: usize,
    ) -> Result<SequentProof, Stuck> {
        let mut draft = Draft::new(self, goal);
        let tactic = match draft.by_components(state, fuel) {
            Some(tactic) => tactic,
            None => {
                draft = Draft::new(self, goal);
                draft.by_cases(Branch::new(state.clone()), &mut fuel)?
            }
        };
        conclude(goal, draft.finish(state, tactic)).ok_or(None)
    }
}

impl Draft<'_> {
    fn by_cases(&mut self, branch: Branch, fuel: &mut usize) -> Result<Tactic, Stuck> {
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
                let undecided = state.parts().iter().map(|part| part.open().len()).enumerate();
                let undecided =
                    undecided.filter(|(_, open)| *open > 1).min_by_key(|(_, open)| *open);
                let (step, cases) = match (undecided, missing.into_iter().next()) {
                    (Some((index, _)), _) => {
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

    /// Proves the parts of the goal that share no variable one by one, so their cases add up
    /// instead of multiplying.
    fn by_components(&mut self, state: &State, fuel: usize) -> Option<Tactic> {
        let prover = self.prover;
        let whole = match &Match::cases(state, self.goal)[..] {
            [(_, only)] if self.goal.bound.is_empty() => only.clone(),
            _ => return None,
        };
        let left = whole.unused();
        let components = components([&left, &whole.wanted]);
        if components.len() < 2 {
            return None;
        }
        let (mut steps, mut rewritten) = (Vec::new(), state.clone());
        for vars in &components {
            let is_in = |terms: &mut dyn Iterator<Item = &Term>| {
                terms.flat_map(Term::vars).any(|it| vars.contains(&it))
            };
            let mut part = whole.clone();
            part.cells.retain(|index| is_in(&mut left.cells[*index].terms()));
            part.parts.retain(|index| is_in(&mut left.instances[*index].terms()));
            part.wanted.cells.retain(|cell| is_in(&mut cell.terms()));
            part.wanted.instances.retain(|instance| is_in(&mut instance.terms()));
            part.wanted.pure.retain(|fact| is_in(&mut [fact].into_iter()));
            let restated = prover.restate(state, (&part.cells, &part.parts), &[&part]);
            let start = prover.calculus.start(&restated.sequent)?;
            let mut draft = Draft::new(prover, &restated.sequent);
            let tactic = draft.by_cases(Branch::new(start.clone()), &mut { fuel }).ok()?;
            let proof = conclude(&restated.sequent, draft.finish(&start, tactic))?;
            let (mut cases, _) =
                prover.calculus.apply(&rewritten, &restated.sequent, &restated.values).ok()?;
            let step = self.apply(restated.sequent, Source::Lemma(proof.into()), restated.values);
            match cases.pop() {
                Some(next) => rewritten = next,
                None => return Some(Tactic::from(step).after(steps.into_iter())),
            }
            steps.push(step);
        }
        Some(self.by_cases(Branch::new(rewritten), &mut { fuel }).ok()?.after(steps.into_iter()))
    }
}

/// The classes of variables that atoms and facts connect.
fn components(heaps: [&Heap; 2]) -> Vec<VarSet> {
    let mut components: Vec<VarSet> = Vec::new();
    for heap in heaps {
        let cells = heap.cells.iter().map(|cell| cell.terms().collect_vec());
        let instances = heap.instances.iter().map(|instance| instance.terms().collect());
        for terms in cells.chain(instances).chain(heap.pure.iter().map(|fact| vec![fact])) {
            let mut vars: VarSet = terms.into_iter().flat_map(Term::vars).collect();
            let touching =
                components.extract_if(.., |other| !other.is_disjoint(&vars)).collect_vec();
            vars.extend(touching.into_iter().flatten());
            components.extend((!vars.is_empty()).then_some(vars));
        }
    }
    components
}
