//! Runs a procedure symbolically from one node.
//!
//! An instance is unfolded when a command needs its cell or a test has told its case. A point at
//! which many paths meet gets nodes of its own, and in a procedure with very many paths the states
//! there are abstracted as at a loop.

use hornpipe_check::entailment::{Literal, State};
use hornpipe_check::hoare::{Configuration, Rules};
use hornpipe_logic::heap::{Instance, Role, Step};
use hornpipe_logic::pointer::{Action, Derivation, Move, NodeId, Operation, Point, TripleId};
use hornpipe_logic::{Op, Term};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::consequence::{Found, Goal, Plan, Search};
use super::explore::{Explorer, Precision, Strategy, labels};
use super::flow::access;
use super::theory::Theory;
use super::witness::open_test;

/// A point that more paths of one derivation come to gets nodes of its own.
const PATH_LIMIT: usize = 12;
/// The most steps that are taken to find the cell of one command.
const EXPOSURE_LIMIT: usize = 8;

pub(super) const DIVERGED: &str = "no invariant or summary was found for the shape of the heap";

/// The derivation of one node.
pub(super) struct Run<'r, 'a> {
    pub(super) explorer: &'r mut Explorer<'a>,
    pub(super) theory: &'a Theory<'a>,
    pub(super) rules: Rules<'r>,
    pub(super) node: NodeId,
    pub(super) claim: TripleId,
    pub(super) strategy: Strategy,
    /// The labels of the node.
    measures: Vec<Term>,
    /// The instances that have been taken apart on this path.
    pub(super) history: Vec<Instance>,
    visits: FxHashMap<Point, usize>,
    /// Whether the derivation will be made again anyway.
    is_void: bool,
}

pub(super) fn give_up(reason: &str) -> Derivation {
    Move::GiveUp(reason.into()).into()
}

/// `plan`, with what `leaf` makes of each of its ends.
pub(super) fn carry_out(plan: Plan, mut leaf: impl FnMut(Found) -> Derivation) -> Derivation {
    let fork = |step, then| Derivation { first: Move::Rewrite(step), then };
    let mut leaf = |mut found: Found| {
        let steps = std::mem::take(&mut found.steps);
        steps.into_iter().rfold(leaf(found), |rest, step| fork(step, vec![rest]))
    };
    plan.fold(&mut leaf, &fork)
}

impl<'r, 'a: 'r> Run<'r, 'a> {
    pub(super) fn derive(
        explorer: &'r mut Explorer<'a>,
        rules: Rules<'r>,
        node: NodeId,
        at: Configuration,
    ) -> Derivation {
        let (theory, claim) = (explorer.theory, explorer.nodes[node].triple);
        let strategy = explorer.strategies[explorer.claims[claim].root];
        let (measures, history, visits) = (labels(&at.state), Vec::new(), FxHashMap::default());
        let mut run = Run {
            explorer,
            theory,
            rules,
            node,
            claim,
            strategy,
            measures,
            history,
            visits,
            is_void: false,
        };
        run.tidily(at, &mut |run, at| run.command(at, 0))
    }

    pub(super) fn establish(&self, goals: &[Goal], state: &State, guesses: usize) -> Option<Plan> {
        let search = Search {
            history: &self.history,
            measures: &self.measures,
            ..Search::new(self.theory, goals)
        };
        search.establish(state, guesses)
    }

    /// `step`, and `then` in each of its cases.
    pub(super) fn rewrite(
        &mut self,
        at: Configuration,
        step: Step,
        then: &mut dyn FnMut(&mut Self, Configuration) -> Derivation,
    ) -> Derivation {
        match self.theory.step(at.state.clone(), &step, None) {
            Some(cases) => self.rewritten(at, (step, cases), then),
            None => give_up("a rule did not apply"),
        }
    }

    fn rewritten(
        &mut self,
        at: Configuration,
        (step, cases): (Step, Vec<State>),
        then: &mut dyn FnMut(&mut Self, Configuration) -> Derivation,
    ) -> Derivation {
        let known = self.history.len();
        if let Step::Unfold(index) = step {
            self.history.push(at.state.parts()[index].instance().clone());
        }
        let then = cases.into_iter().map(|case| self.tidily(at.with(case), then)).collect();
        self.history.truncate(known);
        Derivation { first: Move::Rewrite(step), then }
    }

    /// Simplifies the heap, and goes on.
    fn tidily(
        &mut self,
        at: Configuration,
        then: &mut dyn FnMut(&mut Self, Configuration) -> Derivation,
    ) -> Derivation {
        match self.theory.simplification(&at.state) {
            Some(simpler) => self.rewritten(at, simpler, then),
            None => then(self, at),
        }
    }

    /// Goes on after a command that has `tested` some locations.
    pub(super) fn proceed(&mut self, at: Configuration, tested: &[Term]) -> Derivation {
        self.tidily(at, &mut |run, at| match run.theory.revelation(&at.state, tested) {
            Some(step) => run.rewrite(at, step, &mut Self::arrive),
            None => run.arrive(at),
        })
    }

    fn arrive(&mut self, at: Configuration) -> Derivation {
        let (procedure, point) = (self.rules.triple.procedure, at.point);
        if self.is_void || self.theory.calculus.arithmetic.is_late() {
            return give_up("the time limit was reached");
        }
        if self.explorer.diverged.contains(&self.explorer.claims[self.claim].root) {
            return give_up(DIVERGED);
        }
        let is_head = self.rules.procedure().loops.iter().any(|it| it.head == point);
        if is_head || self.explorer.joins.contains(&(procedure, point)) {
            return self.link(at, is_head);
        }
        if let Action::Do(Operation::Hint(hint), _) = self.rules.action(&at)
            && self.strategy.precision == Precision::Hinted
            && let Some(derivation) = self.link_to_hint(&at, hint)
        {
            return derivation;
        }
        let visits = self.visits.entry(point).or_default();
        *visits += 1;
        if *visits > PATH_LIMIT
            && matches!(
                self.rules.action(&at),
                Action::Do(..) | Action::Branch(_) | Action::Call(_)
            )
        {
            self.explorer.joins.insert((procedure, point));
            self.explorer.stale.insert(self.node);
            self.is_void = true;
        }
        self.command(at, 0)
    }

    /// Runs the next command, for which so many steps have been `taken` to find its cell.
    fn command(&mut self, at: Configuration, taken: usize) -> Derivation {
        let action = self.rules.action(&at);
        let Ok(values) = at.values(action.operands()) else {
            return give_up("a variable has no value");
        };
        if let Some(test) = self.hidden_test(&at, &values) {
            return self.rewrite(at, Step::Split(test), &mut |run, at| run.command(at, taken));
        }
        if let Some(index) = self.theory.inspected(&at.state, &values)
            && taken < EXPOSURE_LIMIT
        {
            return self
                .rewrite(at, Step::Unfold(index), &mut |run, at| run.command(at, taken + 1));
        }
        match action {
            Action::Call(call) => return self.call(at, call, values),
            Action::Leave(exit, _) => return self.leave(at, *exit, values),
            _ => {}
        }
        if access(action).is_some()
            && !at.state.is_among(&values[0], at.state.cells().iter().map(|it| &it.address))
        {
            let parts = (0..at.state.parts().len()).collect_vec();
            return match self
                .theory
                .exposure(&at.state, &parts, &values[0], true)
                .filter(|_| taken < EXPOSURE_LIMIT)
            {
                Some(step) => self.rewrite(at, step, &mut |run, at| run.command(at, taken + 1)),
                None => Move::Fail(action.check()).into(),
            };
        }
        let tests = values.iter().filter(|it| at.state.facts().is_about_locations(it));
        let tested = tests.filter_map(Literal::of).flat_map(|it| it.sides).cloned().collect_vec();
        match self.rules.execute(at) {
            Ok(cases) => Derivation {
                first: Move::Execute,
                then: cases.into_iter().map(|it| self.proceed(it, &tested)).collect(),
            },
            Err(_) => Move::Fail(action.check()).into(),
        }
    }

    /// A test that has to be decided before `values` are plain locations and plain contents.
    fn hidden_test(&self, at: &Configuration, values: &[Term]) -> Option<Term> {
        let facts = at.state.facts();
        let is_branch = matches!(self.rules.action(at), Action::Branch(_));
        let is_location = |it: &Term| {
            it.as_var().is_some_and(|it| facts.roles()[it.id as usize] == Role::Location)
        };
        values.iter().filter(|it| !(is_branch && facts.is_about_locations(it))).find_map(|value| {
            let mut choice = open_test(facts, value);
            value.visit(&mut |term| match term.as_app() {
                Some((Op::Ite, [test, cases @ ..])) if cases.iter().any(is_location) => {
                    choice.get_or_insert_with(|| test.clone());
                }
                _ => {}
            });
            choice
        })
    }
}
