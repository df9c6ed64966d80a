//! Disjunctions that grow and merge until every state that arrives meets one of their cases.
//!
//! A new case absorbs the old ones that it covers, and drops the disequations that they lack. So `j
//! = nil` and `j |-> ...` merge into `list j`.
//!
//! If termination or a written label is not proved at once, relations between labels are guessed
//! for each invariant and each `ensures`. They have the form `b + c + k <= a`, with up to two or
//! all of the labels on the left, and `k` from -1 to 2. Those that some path breaks are dropped.

use hornpipe_check::entailment::State;
use hornpipe_check::hoare::{roles, variables};
use hornpipe_logic::Term;
use hornpipe_logic::heap::{Heap, Role, Slot};
use hornpipe_logic::pointer::{Assertion, NodeId};
use itertools::{Itertools, iproduct};

use super::abstraction::{Folding, Outlook};
use super::consequence::{Goal, Leftover, Search};
use super::theory::Theory;

/// One case of an invariant, or of what a procedure ensures.
#[derive(Clone)]
pub(super) struct Case {
    pub(super) assertion: Assertion,
    /// How many of its facts are firm. The others are dropped when a state does not meet them.
    pub(super) firm: usize,
    pub(super) node: Option<NodeId>,
}

/// How a disjunction takes in a state.
#[derive(Clone, Copy)]
pub(super) struct Widening<'a> {
    pub(super) theory: &'a Theory<'a>,
    pub(super) outlook: &'a Outlook<'a>,
    pub(super) folds: bool,
    /// Whether cases merge that differ only in which locations differ.
    pub(super) merges: bool,
    /// Whether constraints on labels are inferred.
    pub(super) measures: bool,
}

/// The constraints that may hold between the labels of `assertion` and the fixed ones: bounds on
/// one, on the sum of two, and on the sum of all.
pub(super) fn label_guesses(fixed: &[Slot], assertion: &Assertion) -> Vec<Term> {
    let labels = |slots: &[Slot], first| {
        let vars = variables(slots, first).into_iter().zip(roles(slots));
        vars.filter(|it| it.1 == Role::Label).map(|it| it.0).collect_vec()
    };
    let (old, new) = (labels(fixed, 0), labels(&assertion.bound, fixed.len()));
    let sums =
        (0..=2).flat_map(|count| new.iter().cloned().combinations(count)).chain([new.clone()]);
    let limits = old.iter().cloned().chain([Term::sum(old.clone())]).unique().collect_vec();
    let guesses = iproduct!(sums.map(Term::sum).unique(), limits, -1..=2);
    let guesses = guesses
        .filter(|(sum, _, slack)| sum.as_int().is_none() || *slack >= 0)
        .map(|(sum, limit, slack)| sum.plus(&Term::int(slack)).le(&limit));
    guesses.filter(|guess| guess.as_bool().is_none()).collect()
}

impl Case {
    fn firm_part(&self) -> Heap {
        let mut heap = self.assertion.heap.clone();
        heap.pure.truncate(self.firm);
        heap
    }
}

impl Outlook<'_> {
    /// That a state meets `heap`, which is over the variables of `assertion`.
    pub(super) fn goal<'g>(&self, assertion: &Assertion, heap: &'g Heap) -> Goal<'g> {
        let held = self.held.iter().map(|it| it.1.clone());
        let given = variables(self.fixed, 0).into_iter().chain(held).collect();
        let leftover = if self.drops_garbage {
            Leftover::Unreachable(self.roots())
        } else {
            Leftover::Nothing
        };
        let roles = roles(&assertion.bound[self.held.len()..]).collect();
        Goal { is_inferred: true, ..Goal::new(heap, given, roles, leftover) }
    }
}

impl Theory<'_> {
    /// Drops the facts of `cases` that keep `state` from meeting them, if it meets their firm parts.
    pub(super) fn weaken(
        &self,
        cases: &mut [Case],
        state: &State,
        goal: impl for<'g> Fn(&Assertion, &'g Heap) -> Goal<'g>,
        guesses: usize,
    ) -> bool {
        let firm = cases.iter().map(Case::firm_part).collect_vec();
        let goals = cases.iter().zip(&firm).map(|(case, heap)| Goal {
            wishes: &case.assertion.heap.pure[case.firm..],
            ..goal(&case.assertion, heap)
        });
        let Some(plan) = Search::new(self, &goals.collect_vec()).establish(state, guesses) else {
            return false;
        };
        for (index, leaves) in plan.leaves().into_iter().into_group_map_by(|found| found.goal) {
            let Case { assertion, firm, .. } = &mut cases[index];
            let wishes = assertion.heap.pure.split_off(*firm).into_iter().enumerate();
            let granted = wishes.filter(|(at, _)| leaves.iter().all(|found| found.granted[*at]));
            assertion.heap.pure.extend(granted.map(|it| it.1));
        }
        true
    }
}

impl Widening<'_> {
    /// Makes `cases` cover `state`, and says whether it could.
    pub(super) fn widen(&self, cases: &mut Vec<Case>, state: &State) -> bool {
        let is_flexible = cases.iter().any(|case| case.firm < case.assertion.heap.pure.len());
        if is_flexible
            && self.theory.weaken(cases, state, |it, heap| self.outlook.goal(it, heap), 0)
        {
            return true;
        }
        let Some(mut new) = self.case_for(state) else { return false };
        cases.retain(|old| !self.absorb(&mut new, old));
        cases.push(new);
        true
    }

    /// The most general case that `state` can be shown to meet.
    pub(super) fn case_for(&self, state: &State) -> Option<Case> {
        let foldings = [Folding::Hopeful, Folding::Sure, Folding::Never];
        foldings[if self.folds { 0 } else { 2 }..].iter().find_map(|folding| {
            let (mut assertion, firm) = self.theory.abstraction(state, self.outlook, *folding);
            let firm = if self.merges { firm } else { assertion.heap.pure.len() };
            if self.measures {
                assertion.heap.pure.extend(label_guesses(self.outlook.fixed, &assertion));
            }
            let mut case = [Case { assertion, firm, node: None }];
            let is_met =
                self.theory.weaken(&mut case, state, |it, heap| self.outlook.goal(it, heap), 0);
            case.into_iter().find(|_| is_met)
        })
    }

    /// Makes `new` cover `old` too, if dropping facts is enough for that.
    fn absorb(&self, new: &mut Case, old: &Case) -> bool {
        let fixed = self.outlook.fixed;
        let Some(state) = self.theory.open(fixed, &old.assertion) else { return true };
        let slots = &old.assertion.bound[..self.outlook.held.len()];
        let held = slots.iter().cloned().zip(variables(slots, fixed.len())).collect();
        let outlook = Outlook { held, ..self.outlook.clone() };
        self.theory.weaken(std::slice::from_mut(new), &state, |it, heap| outlook.goal(it, heap), 0)
    }
}
