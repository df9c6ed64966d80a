//! Builds one inference: a tactic, and the premises that it uses.

use hornpipe_check::entailment::State;
use hornpipe_cyclic::Premise;
use hornpipe_logic::heap::{Sequent, Step, Tactic};
use hornpipe_logic::{Term, TracePair, Var, VarSet};
use itertools::Itertools;

use crate::matching::{Match, enough_fuel};
use crate::prover::{Inference, Lemma, Prover};

/// The steps of matching that one attempt to close a goal may take.
pub(crate) const CLOSING_FUEL: usize = 2000;

/// Where the proof of a premise comes from.
#[derive(Clone, PartialEq)]
pub(crate) enum Source {
    Goal,
    Companion,
    Lemma(Lemma),
}

/// The premises so far of an inference with the conclusion `goal`.
#[derive(Clone)]
pub(crate) struct Draft<'a> {
    pub(crate) prover: &'a Prover<'a>,
    pub(crate) goal: &'a Sequent,
    premises: Vec<(Sequent, Source)>,
}

/// Numbers the open unknowns of `found` from `next`, after those that are `named` already.
/// Returns the step that gives them values, and the renaming.
pub(crate) fn choose_open(
    found: &Match,
    named: &VarSet,
    facts: &[Term],
) -> (Option<Step>, impl Fn(&Term) -> Term + use<>) {
    let mut all = named.clone();
    all.extend(found.open());
    let roles = all.iter().skip(named.len()).map(|var| found.role(var)).collect_vec();
    let first = found.first();
    let rename = move |term: &Term| {
        term.substitute(&|var: &Var| {
            Some(Term::var(first + all.get_index_of(var)? as u32, var.sort.clone()))
        })
    };
    let step =
        (!roles.is_empty()).then(|| Step::Choose(roles, facts.iter().map(&rename).collect()));
    (step, rename)
}

impl<'a> Draft<'a> {
    pub(crate) fn new(prover: &'a Prover<'a>, goal: &'a Sequent) -> Self {
        Self { prover, goal, premises: Vec::new() }
    }

    /// The sequents that are still to be proved.
    pub(crate) fn goals(&self) -> impl Iterator<Item = &Sequent> {
        self.premises.iter().filter(|(_, source)| *source == Source::Goal).map(|(goal, _)| goal)
    }

    /// The step that uses `sequent` as a premise.
    pub(crate) fn apply(&mut self, sequent: Sequent, source: Source, values: Vec<Term>) -> Step {
        let is_it =
            |(other, _): &(Sequent, _)| matches!(source, Source::Lemma(_)) && *other == sequent;
        let premise = self.premises.iter().position(is_it).unwrap_or_else(|| {
            self.premises.push((sequent, source));
            self.premises.len() - 1
        });
        Step::Apply { premise, values }
    }

    /// Rebuilds case number `case` from what `found` found, once the unknowns in `named` have been
    /// given the next variables and all that it wants is there.
    fn rebuild(&mut self, case: usize, found: &Match, named: &VarSet, facts: &[Term]) -> Tactic {
        let (choice, rename) = choose_open(found, named, facts);
        let values = found.values(self.goal.bound.len()).iter().map(&rename).collect();
        let steps = found.steps(&rename).into_iter().map(|step| match step {
            Step::Apply { premise, values } => {
                let lemma = &self.prover.library[premise];
                self.apply(lemma.nodes[0].sequent.clone(), Source::Lemma(lemma.clone()), values)
            }
            step => step,
        });
        Tactic::from(Step::Close { case, values })
            .after(choice.into_iter().chain(steps).collect_vec().into_iter())
    }

    /// Ends the branch at `state` without new goals. If that fails, the result lists facts on which
    /// it narrowly did.
    pub(crate) fn close(&mut self, state: &State) -> Result<Tactic, Vec<Term>> {
        let prover = self.prover;
        let (mut result, mut fuel) = (Err(Vec::new()), enough_fuel(CLOSING_FUEL, state));
        for (case, start) in Match::cases(state, self.goal) {
            start.cover(prover, &mut fuel, &mut |found| {
                let Err(missing) = &mut result else { return false };
                if let Some(fact) = prover.first_missing(&found) {
                    missing.extend(fact);
                    return missing.len() < 8;
                }
                let mut draft = self.clone();
                let tactic = draft.rebuild(case, &found, &VarSet::default(), &found.wanted.pure);
                // Whether an address is outside a lemma's heap shows only in the order of the steps.
                if prover.library.is_empty() || draft.follow(state, &tactic).is_some() {
                    (*self, result) = (draft, Ok(tactic));
                }
                result.is_err()
            });
        }
        result
    }

    /// Ends the branch with one new goal: that the unused atoms are what `cases` still want.
    pub(crate) fn defer(&mut self, state: &State, cases: &[(usize, Match)]) -> Tactic {
        let all = |count| (0..count).collect_vec();
        let (cells, parts) = match cases {
            [(_, only)] => (only.cells.clone(), only.parts.clone()),
            _ => (all(state.cells().len()), all(state.parts().len())),
        };
        let wanted = cases.iter().map(|(_, case)| case).collect_vec();
        let restated = self.prover.restate(state, (&cells, &parts), &wanted);
        let is_possible = |position: usize| {
            let only = Sequent {
                right: vec![restated.sequent.right[position].clone()],
                ..restated.sequent.clone()
            };
            cases.len() == 1
                || self
                    .prover
                    .calculus
                    .apply(state.clone(), &only, &restated.values)
                    .is_ok_and(|it| !it.0.is_empty())
        };
        let possible = (0..cases.len()).filter(|position| is_possible(*position)).collect_vec();
        let step = self.apply(restated.sequent, Source::Goal, restated.values);
        let then = possible
            .into_iter()
            .map(|it| self.rebuild(cases[it].0, &cases[it].1, &restated.unknowns, &[]));
        Tactic { step, then: then.collect() }
    }

    /// Ends the branch with one new goal, which says what `state` says.
    pub(crate) fn postpone(&mut self, state: &State) -> Tactic {
        if self.prover.calculus.is_absurd(state) {
            return Step::Absurd.into();
        }
        self.defer(state, &Match::cases(state, self.goal))
    }

    /// `step`, and a new goal for each of the `cases` that it leads to.
    pub(crate) fn branch(&mut self, step: Step, cases: &[State]) -> Tactic {
        Tactic { step, then: cases.iter().map(|case| self.postpone(case)).collect() }
    }

    /// The traces to each premise, if `tactic` leads from `state` to its end.
    pub(crate) fn follow(&self, state: &State, tactic: &Tactic) -> Option<Vec<Vec<TracePair>>> {
        let sequents = self.premises.iter().map(|(sequent, _)| sequent).collect_vec();
        let mut traces = vec![Vec::new(); sequents.len()];
        let mut used = |premise: usize, trace| traces[premise] = trace;
        let followed =
            self.prover.calculus.follow(state.clone(), tactic, (self.goal, &sequents), &mut used);
        followed.ok().map(|()| traces)
    }

    /// The inference, if `tactic` does lead from `state`, the left side of the goal, to its end.
    pub(crate) fn finish(self, state: &State, tactic: Tactic) -> Option<Inference> {
        let has_traces =
            self.premises.iter().any(|(_, source)| !matches!(source, Source::Lemma(_)));
        let traces = if has_traces {
            self.follow(state, &tactic)?
        } else {
            vec![Vec::new(); self.premises.len()]
        };
        let premises =
            self.premises.into_iter().zip(traces).map(|((sequent, source), trace)| match source {
                Source::Goal => Premise::goal(sequent, trace),
                Source::Companion => Premise::companion(trace),
                Source::Lemma(proof) => Premise::lemma(proof),
            });
        Some(Inference::new(Some(tactic), premises.collect()))
    }
}
