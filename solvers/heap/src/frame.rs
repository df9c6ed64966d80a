//! Frame inference: what is left of a heap once a formula is taken out of it.

use std::time::Instant;

use hornpipe_check::entailment::{Arithmetic, Calculus};
use hornpipe_logic::heap::{Certificate, Entailment, Heap, Sequent, Slot, variable};
use hornpipe_logic::{Cause, Outcome, Term, Var};
use itertools::Itertools;

use crate::draft::CLOSING_FUEL;
use crate::engine::{THOROUGHNESS, prove};
use crate::matching::Match;
use crate::models::Branch;
use crate::prover::Prover;
use crate::summaries::Knowledge;

/// How many unfoldings in a row may be needed to expose what is wanted.
const DEPTH: usize = 3;

/// An entailment that was made to hold by adding frames to its right side.
#[derive(Clone, Debug)]
pub struct Framed {
    /// What remains, in each of some cases. A frame also says what the variables that the right
    /// side binds are equal to, and binds the new ones that it has.
    pub frames: Vec<Heap>,
    /// The left side, and on the right a case of the original right side joined with each frame.
    pub goal: Entailment,
    /// Its checked proof.
    pub certificate: Certificate,
}

/// Finds frames `F` such that `left |- right * F1 \/ ... \/ right * Fn`.
pub fn infer_frames(goal: &Entailment, deadline: Instant) -> Result<Framed, Cause> {
    let arithmetic = &Arithmetic::new(deadline);
    let knowledge = &Knowledge::of(goal, arithmetic);
    let calculus =
        Calculus { definitions: &goal.definitions, summaries: &knowledge.summaries, arithmetic };
    let mut prover = Prover::new(calculus, knowledge, THOROUGHNESS);
    let mut framed = Entailment { right: Vec::new(), ..goal.clone() };
    let mut frames = Vec::new();
    for sequent in goal.sequents() {
        let Some(state) = calculus.start(&sequent) else { continue };
        prover.stock_library(&sequent, deadline);
        let root = Branch::new(state);
        let rests = (0..=DEPTH).find_map(|depth| prover.rests(&sequent, &root, depth));
        for rest in
            rests.ok_or_else(|| Cause::GaveUp("the right side was not found in the left".into()))?
        {
            let mut case = goal.right[rest.case].clone();
            let frame = rest.into_frame(goal, &mut framed.variables);
            case.join(frame.clone());
            framed.right.push(case);
            frames.push(frame);
        }
    }
    match prove(&framed, deadline, &mut |_, _| Outcome::Unknown(Cause::Timeout)) {
        Outcome::Proved(certificate) => Ok(Framed { frames, goal: framed, certificate }),
        Outcome::Refuted(_) => Err(Cause::Unconfirmed("the frame has a counter-model".into())),
        Outcome::Unknown(cause) => Err(cause),
    }
}

/// What one match leaves, over the variables of its state and its unknowns.
struct Rest {
    case: usize,
    heap: Heap,
    /// The value of each bound variable of the sequent.
    values: Vec<Term>,
    slots: Vec<(Var, Slot)>,
}

impl Rest {
    fn of(case: usize, found: &Match, sequent: &Sequent) -> Rest {
        let facts = found.state.facts();
        let free = (0..sequent.free.len() as u32).map(variable);
        let equations =
            free.map(|var| var.equals(&facts.normal(&var))).filter(|it| it.as_bool().is_none());
        let pure = equations.chain(facts.arithmetic()).chain(found.wanted.pure.clone()).collect();
        let (heap, values) = (Heap { pure, ..found.unused() }, found.values(sequent.bound.len()));
        let vars = heap.terms().chain(&values).flat_map(Term::vars).unique();
        let new = vars.filter(|var| var.id as usize >= sequent.free.len());
        let slots =
            new.map(|var| (var.clone(), Slot::new(format!("v{}'", var.id), found.role(&var))));
        Rest { case, slots: slots.collect(), heap, values }
    }

    fn into_frame(mut self, goal: &Entailment, variables: &mut Vec<Slot>) -> Heap {
        let first = variables.len();
        let rename = |var: &Var| {
            Some(variable((first + self.slots.iter().position(|it| it.0 == *var)?) as u32))
        };
        let earlier: usize = goal.right[..self.case].iter().map(|case| case.exists.len()).sum();
        let bound = goal.right[self.case].exists.iter().cloned().map(Term::from);
        self.heap
            .pure
            .extend(bound.zip(&self.values[earlier..]).map(|(var, value)| var.equals(value)));
        let mut frame = self.heap.map(|term| term.substitute(&rename));
        frame.exists =
            self.slots.iter().filter_map(|(var, _)| rename(var)?.as_var().cloned()).collect();
        variables.extend(self.slots.iter().map(|(_, slot)| slot.clone()));
        frame
    }
}

impl Prover<'_> {
    /// The least that is left in each case of `branch`, after at most `depth` unfoldings.
    fn rests(&self, sequent: &Sequent, branch: &Branch, depth: usize) -> Option<Vec<Rest>> {
        if self.calculus.is_absurd(&branch.state) {
            return Some(Vec::new());
        }
        let mut rests = Vec::new();
        for (case, start) in Match::cases(&branch.state, sequent) {
            start.leaving_a_frame().cover(self, &mut { CLOSING_FUEL }, &mut |found| {
                rests.extend(
                    self.first_missing(&found).is_none().then(|| Rest::of(case, &found, sequent)),
                );
                true
            });
        }
        if let Some(least) = rests.into_iter().min_by_key(|rest| rest.heap.atoms()) {
            return Some(vec![least]);
        }
        let depth = depth.checked_sub(1).filter(|_| !self.calculus.arithmetic.is_late())?;
        (0..branch.state.parts().len()).find_map(|index| {
            let cases = branch.unfold(self, index).into_iter();
            Some(
                cases
                    .map(|case| self.rests(sequent, &case, depth))
                    .collect::<Option<Vec<_>>>()?
                    .into_iter()
                    .flatten()
                    .collect(),
            )
        })
    }
}
