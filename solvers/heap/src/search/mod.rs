//! Symbolic heaps as a logic for the cyclic prover.
//!
//! A goal is dropped if a small model refutes it. Otherwise the steps are to cancel an atom, or
//! split on the one fact that prevents that; to link to an ancestor; to fold by a conjectured
//! lemma; to generalise; to infer side conditions; and to unfold, which is induction on an
//! instance.
//!
//! Proved sequents are cached. Each round first commits to every step that leads to a simpler goal
//! that passes the tests, and then searches without doing so.

mod cancel;
mod cut;
mod link;

use hornpipe_check::entailment::State;
use hornpipe_cyclic::{Limits, Logic, Stop};
use hornpipe_logic::Term;
use hornpipe_logic::heap::{Sequent, SequentProof, Step, Tactic};
use itertools::Itertools;

use crate::draft::Draft;
use crate::models::{Branch, Test};
use crate::prover::{Inference, Memo, Prover};

/// With this many instances on the left, folding some of them comes before induction.
const CROWD: usize = 3;

/// How far tests on small heaps are trusted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Manner {
    /// A step that leads to a plausible, simpler goal is never taken back.
    Bold,
    /// Every step may be taken back.
    Careful,
}

struct Search<'a> {
    prover: &'a Prover<'a>,
    manner: Manner,
    forced: Memo<Sequent, Option<Inference>>,
    links: Memo<(Sequent, Sequent), Vec<Inference>>,
    expansions: Memo<Sequent, Vec<Inference>>,
}

/// A goal, with its left side ready for steps.
struct Node<'a> {
    prover: &'a Prover<'a>,
    goal: &'a Sequent,
    state: State,
}

impl Prover<'_> {
    pub(crate) fn search(
        &self,
        goal: &Sequent,
        manner: Manner,
        limits: Limits,
    ) -> Result<SequentProof, Stop> {
        let (forced, links, expansions) = Default::default();
        hornpipe_cyclic::prove(
            &mut Search { prover: self, manner, forced, links, expansions },
            goal,
            limits,
        )
    }

    /// The split on `fact`, and its cases.
    pub(crate) fn split(&self, state: &State, fact: Term) -> (Step, Vec<State>) {
        let cases =
            [&fact, &fact.not()].iter().filter_map(|it| self.calculus.assume(state, it)).collect();
        (Step::Split(fact), cases)
    }
}

impl<'a> Search<'a> {
    fn node(&self, goal: &'a Sequent) -> Option<Node<'a>> {
        Some(Node { prover: self.prover, goal, state: self.prover.calculus.start(goal)? })
    }
}

impl Logic for Search<'_> {
    type Sequent = Sequent;
    type Rule = Option<Tactic>;

    fn forced(&mut self, goal: &Sequent) -> Option<Inference> {
        self.forced.get(goal, || match self.node(goal) {
            Some(node) => node.forced().map(|inference| inference.costing(0)),
            None => Some(Inference::axiom(None)),
        })
    }

    fn is_hopeless(&mut self, goal: &Sequent) -> bool {
        !self.prover.is_plausible(goal)
    }

    fn link(&mut self, goal: &Sequent, companion: &Sequent) -> Vec<Inference> {
        let key = (goal.clone(), companion.clone());
        self.links.get(&key, || self.node(goal).map_or(Vec::new(), |node| node.links(companion)))
    }

    fn expand(&mut self, goal: &Sequent) -> Vec<Inference> {
        self.expansions
            .get(goal, || self.node(goal).map_or(Vec::new(), |node| node.expand(self.manner)))
    }

    fn is_companion(&self, _: &Sequent, rule: &Option<Tactic>) -> bool {
        matches!(rule, Some(Tactic { step: Step::Unfold(_), .. }))
    }
}

impl Node<'_> {
    fn draft(&self) -> Draft<'_> {
        Draft::new(self.prover, self.goal)
    }

    fn infer(&self, build: impl FnOnce(&mut Draft) -> Option<Tactic>) -> Option<Inference> {
        let mut draft = self.draft();
        let tactic = build(&mut draft)?;
        draft.finish(&self.state, tactic)
    }

    /// The same, if every new goal is plausible.
    fn conjecture(&self, build: impl FnOnce(&mut Draft) -> Option<Tactic>) -> Option<Inference> {
        self.infer(|draft| {
            build(draft)
                .filter(|_| draft.goals().all(|it| it != self.goal && self.prover.is_plausible(it)))
        })
    }

    fn unfolded(&self, index: usize) -> Vec<State> {
        let cases = Branch::new(self.state.clone()).unfold(self.prover, index);
        cases.into_iter().map(|case| case.state).collect()
    }

    fn split(&self, fact: Term) -> Option<Inference> {
        let (step, cases) = self.prover.split(&self.state, fact);
        self.infer(|draft| Some(draft.branch(step, &cases)))
    }

    fn forced(&self) -> Option<Inference> {
        if self.prover.calculus.is_absurd(&self.state) {
            return Some(Inference::axiom(Some(Step::Absurd.into())));
        }
        let parts = self.state.parts();
        let only_case = |index: usize| {
            let cases = self.unfolded(index);
            let is_alias = !self.prover.knowledge.recursive[parts[index].instance().shape];
            // Where arguments coincide, telling them apart may give a better induction hypothesis.
            let may_generalise =
                parts.len() > 1 && !parts[index].instance().arguments.iter().all_unique();
            let is_simpler = |case: &State| {
                case.parts().len() < parts.len()
                    && !(may_generalise && case.cells().len() > self.state.cells().len())
            };
            let is_forced = cases.len() <= 1 && (is_alias || cases.iter().all(is_simpler));
            is_forced
                .then(|| self.infer(|draft| Some(draft.branch(Step::Unfold(index), &cases))))?
        };
        self.infer(|draft| draft.close(&self.state).ok())
            .or_else(|| (0..parts.len()).find_map(only_case))
    }

    fn expand(&self, manner: Manner) -> Vec<Inference> {
        let is_crowded = self.state.parts().len() >= CROWD;
        // Until a goal has small models, tests cannot tell which atoms to cancel.
        let is_vacuous = self.prover.test(self.goal) == Test::Vacuous;
        // With a cell left over from unfolding, induction hypotheses get their turn first.
        let delay = u32::from(!self.state.cells().is_empty());
        let simplifications: [(&dyn Fn() -> Option<Inference>, u32); 5] = [
            (&|| self.relabelling(), 0),
            (&|| is_vacuous.then(|| self.generalisation())?, 0),
            (&|| self.cancel(), 0),
            (&|| is_crowded.then(|| self.foldings().next())?, 0),
            (&|| (!is_vacuous).then(|| self.generalisation())?, delay),
        ];
        let mut inferences = Vec::new();
        for (simplify, cost) in simplifications {
            if let Some(inference) = simplify() {
                if manner == Manner::Bold {
                    return vec![inference.costing(cost).committing()];
                }
                inferences.push(inference.costing(if inferences.is_empty() { cost } else { 1 }));
            }
        }
        inferences.extend(self.unfoldings());
        let missing = self.draft().close(&self.state).err().into_iter().flatten();
        inferences.extend(missing.unique().take(2).filter_map(|fact| self.split(fact)));
        let count =
            if manner == Manner::Careful { 3 } else { usize::from(self.state.cells().len() == 1) };
        inferences.extend(self.foldings().take(count));
        inferences
    }

    /// The inductions, first on the instances that start where an atom of the right side does.
    fn unfoldings(&self) -> Vec<Inference> {
        let (prover, parts) = (self.prover, self.state.parts());
        let right = self.goal.right.iter().flat_map(|case| {
            let instances = case.instances.iter().flat_map(|instance| prover.roots(instance));
            case.cells.iter().map(|cell| &cell.address).chain(instances)
        });
        let right =
            right.filter(|root| root.fresh_id() as usize <= self.goal.free.len()).collect_vec();
        let is_wanted = |index: &usize| {
            prover
                .roots(parts[*index].instance())
                .any(|root| self.state.is_among(root, right.iter().copied()))
        };
        let wanted_cells = self.goal.right.iter().map(|case| case.cells.len()).max().unwrap_or(0);
        let unfold = |index: usize| {
            let cases = self.unfolded(index);
            let is_free = match &cases[..] {
                [only] => {
                    (self.state.cells().len() + 1..=wanted_cells).contains(&only.cells().len())
                }
                _ => false,
            };
            let inference = self.infer(|draft| Some(draft.branch(Step::Unfold(index), &cases)))?;
            // Cells that pile up without being cancelled are a bad sign.
            let surplus = self.state.cells().len().saturating_sub(wanted_cells + 1) as u32;
            Some(inference.costing(if is_free { 0 } else { 1 + surplus }))
        };
        (0..parts.len())
            .sorted_by_key(|index| !is_wanted(index))
            .take(4)
            .filter_map(unfold)
            .collect()
    }
}
