//! The order in which the methods are tried.

use std::time::Instant;

use hornpipe_check::entailment::{Arithmetic, Calculus, State, check_certificate, check_witness};
use hornpipe_cyclic::Limits;
use hornpipe_logic::heap::{Certificate, Entailment, Sequent, SequentProof, Witness};
use hornpipe_logic::{Cause, HornSolver, Outcome};

use crate::decide::conclude;
use crate::draft::Draft;
use crate::generalise::without_right_labels;
use crate::models::Branch;
use crate::prover::{Inference, Prover};
use crate::search::Manner;
use crate::summaries::Knowledge;
use crate::{ground, horn};

/// An answer to an [`Entailment`].
pub type HeapOutcome = Outcome<Certificate, Witness>;

/// The models for each instance on which conjectures are first tested.
pub(crate) const THOROUGHNESS: usize = 6;
/// Each round allows this many times the work of the one before.
const GROWTH: usize = 4;
const ROUNDS: u32 = 6;
/// The cases that a proof by cases may have in the first round.
const CASES: usize = 2000;
/// A goal with more instances than this on its left is too much for the cyclic search.
pub(crate) const LARGE: usize = 16;
/// With more than this, even its smallest models cost more than a proof that needs no search.
const HUGE: usize = 64;

/// Proves or refutes `goal`. Either evidence has been checked.
pub fn prove(goal: &Entailment, deadline: Instant, horn: HornSolver) -> HeapOutcome {
    let arithmetic = &Arithmetic::new(deadline);
    let mut knowledge = Knowledge::of(goal, arithmetic);
    let attempt = |knowledge: &Knowledge, rounds| {
        Attempt { goal, knowledge, arithmetic, deadline, rounds }.run()
    };
    if goal.right.is_empty() {
        let is_model = |witness: &Witness| check_witness(goal, witness, deadline).is_ok();
        if !knowledge.is_exact
            && let Some(witness) = ground::model(goal, arithmetic).filter(is_model)
        {
            return Outcome::Refuted(witness);
        }
        if let answer @ (Outcome::Proved(_) | Outcome::Refuted(_)) = attempt(&knowledge, 1) {
            return answer;
        }
        let model = horn::refine(goal, &mut knowledge, arithmetic, |system| horn(system, deadline));
        if let Some(witness) = model.filter(is_model) {
            return Outcome::Refuted(witness);
        }
    }
    attempt(&knowledge, ROUNDS)
}

struct Attempt<'a> {
    goal: &'a Entailment,
    knowledge: &'a Knowledge,
    arithmetic: &'a Arithmetic,
    deadline: Instant,
    rounds: u32,
}

impl Attempt<'_> {
    fn run(&self) -> HeapOutcome {
        let Attempt { goal, knowledge, arithmetic, deadline, .. } = *self;
        let calculus = Calculus {
            definitions: &goal.definitions,
            summaries: &knowledge.summaries,
            arithmetic,
        };
        let sequents = goal.sequents();
        let mut proofs = vec![None; sequents.len()];
        let mut prover = Prover::new(calculus, knowledge, THOROUGHNESS);
        for round in 0..self.rounds {
            for (case, sequent) in sequents.iter().enumerate() {
                if proofs[case].is_none() {
                    match self.round(&mut prover, (case, sequent), round) {
                        Ok(proof) => proofs[case] = proof,
                        Err(witness) => return Outcome::Refuted(witness),
                    }
                }
            }
            if proofs.iter().all(Option::is_some) {
                let proofs = proofs.into_iter().flatten().collect();
                let certificate = Certificate { summaries: knowledge.summaries.clone(), proofs };
                return match check_certificate(goal, &certificate, deadline) {
                    Ok(()) => Outcome::Proved(certificate),
                    Err(_) if arithmetic.is_late() => Outcome::Unknown(Cause::Timeout),
                    Err(reason) => Outcome::Unknown(Cause::Unconfirmed(reason)),
                };
            }
            if arithmetic.is_late() {
                return Outcome::Unknown(Cause::Timeout);
            }
            let library = std::mem::take(&mut prover.library);
            prover = Prover::new(calculus, knowledge, THOROUGHNESS * (round as usize + 2));
            prover.library = library;
        }
        Outcome::Unknown(Cause::GaveUp("neither a proof nor a counter-model was found".into()))
    }

    /// Tries each method with the effort of this `round`.
    fn round(
        &self,
        prover: &mut Prover,
        (case, sequent): (usize, &Sequent),
        round: u32,
    ) -> Result<Option<SequentProof>, Witness> {
        let Some(state) = prover.calculus.start(sequent) else {
            return Ok(conclude(sequent, Some(Inference::axiom(None))));
        };
        let effort = GROWTH.pow(round);
        if round == 0
            && let Some(proof) = at_once(prover, sequent, &state)
        {
            return Ok(Some(proof));
        }
        if round == 0 && !sequent.right.is_empty() && sequent.left.instances.len() > HUGE {
            prover.stock_library(sequent, self.deadline);
            let proof = self.by_parts(prover, (sequent, &state), effort);
            if let Some(proof) = proof.or_else(|| at_once(prover, sequent, &state)) {
                return Ok(Some(proof));
            }
        }
        if !sequent.right.is_empty() {
            self.refute(prover, (case, sequent), Branch::new(state.clone()), 4 * effort * effort)?;
            if round == 0 {
                prover.stock_library(sequent, self.deadline);
            }
        }
        if !sequent.right.is_empty()
            && sequent.left.instances.len() > LARGE
            && let Some(proof) = self.by_parts(prover, (sequent, &state), effort)
        {
            return Ok(Some(proof));
        }
        if sequent.right.is_empty() || !prover.library.is_empty() {
            match prover.decide(sequent, &state, CASES * effort * effort) {
                Ok(proof) => return Ok(Some(proof)),
                Err(None) => {}
                Err(Some(stuck)) => {
                    let count = (8 + 2 * stuck.state.parts().len()) * effort;
                    self.refute(prover, (case, sequent), *stuck, count)?;
                }
            }
        }
        if sequent.right.is_empty() {
            // The first round is kept short, as the Horn solver comes after it.
            let count = if round == 0 { 4 } else { 32 * effort };
            return self.refute(prover, (case, sequent), Branch::new(state), count).map(|()| None);
        }
        self.refute(prover, (case, sequent), Branch::new(state), 32 * effort)?;
        Ok(self.search(prover, sequent, effort))
    }

    fn search(&self, prover: &Prover, sequent: &Sequent, effort: usize) -> Option<SequentProof> {
        let search = |manner| prover.search(sequent, manner, self.limits(300 * effort)).ok();
        [Manner::Bold, Manner::Careful].into_iter().find_map(search)
    }

    /// Proves each part of a large goal by whichever method does.
    fn by_parts(
        &self,
        prover: &Prover,
        (sequent, state): (&Sequent, &State),
        effort: usize,
    ) -> Option<SequentProof> {
        let fuel = CASES * effort * effort;
        prover.by_parts(sequent, state, fuel, &|part, state| {
            prover.decide(part, state, fuel).ok().or_else(|| self.search(prover, part, effort))
        })
    }

    fn limits(&self, goals: usize) -> Limits {
        Limits { goals: goals as u64, deadline: Some(self.deadline), ..Limits::default() }
    }

    /// Fails with a counter-model, if one of `count` unfoldings of `root` gives one.
    ///
    /// Labels on the right are ignored: tools differ in how they count stages, so a goal that fails
    /// only by its labels is left open.
    fn refute(
        &self,
        prover: &Prover,
        (case, sequent): (usize, &Sequent),
        root: Branch,
        count: usize,
    ) -> Result<(), Witness> {
        let sequent = without_right_labels(sequent);
        let mut witnesses = prover
            .counters(&sequent, root, count)
            .filter_map(|it| prover.witness(&sequent, case, &it));
        witnesses.find(|it| check_witness(self.goal, it, self.deadline).is_ok()).map_or(Ok(()), Err)
    }
}

/// The proof by folding alone, with the lemmas of the library.
fn at_once(prover: &Prover, sequent: &Sequent, state: &State) -> Option<SequentProof> {
    let mut draft = Draft::new(prover, sequent);
    let tactic = draft.close(state).ok()?;
    conclude(sequent, draft.finish(state, tactic))
}
