//! Checks the evidence about entailments between effects.
//!
//! A counterexample to a sequent gives one to some premise, and so an infinite path. Along it, the
//! left side starts finitely many rounds, and then the events run out; or a counter falls for ever;
//! or one thread starts infinitely many rounds, and then has the trace after all. The descent
//! condition says that one of these happens on every path, so there is no counterexample.

mod guards;
mod rules;

use std::time::Instant;

use hornpipe_logic::effect::{Counterexample, Effect, Entailment, Proof, Trace, lookup};
use hornpipe_logic::{Term, Var};

pub use self::guards::Guards;
pub use self::rules::Steps;
use crate::{ProofError, check_cyclic_proof};

/// Checks each step of `proof`, and then its cycles.
pub fn check_proof(goal: &Entailment, proof: &Proof, deadline: Instant) -> Result<(), ProofError> {
    let (sequents, guards) = (goal.sequents(), Guards::new(deadline));
    if sequents.len() != proof.len() {
        return Err(ProofError::OtherGoal);
    }
    let mut steps = Steps::new(&guards);
    sequents.iter().zip(proof).try_for_each(|(sequent, graph)| {
        check_cyclic_proof(sequent, graph, |node, premises| {
            let sequents: Vec<_> = premises.iter().map(|premise| premise.0).collect();
            let justified = steps.traces(&node.sequent, &node.rule, &sequents)?;
            let mut claims = premises.iter().zip(justified);
            match claims
                .all(|((_, pairs), all)| pairs.iter().all(|it| all.binary_search(it).is_ok()))
            {
                true => Ok(()),
                false => Err("the rule does not justify a trace".into()),
            }
        })
    })
}

/// Checks that the left side has the trace and that the right side lacks it.
pub fn check_counterexample(
    goal: &Entailment,
    Counterexample { values, choices, trace }: &Counterexample,
    deadline: Instant,
) -> Result<(), String> {
    let is_constant =
        |(var, value): &(Var, Term)| value.fresh_id() == 0 && *value.sort() == var.sort;
    if !values.iter().chain(choices).all(is_constant) {
        return Err("a value is not a constant".into());
    }
    let [left, right] = [&goal.left, &goal.right].map(|side| side.substitute(&lookup(values)));
    let guards = Guards::new(deadline);
    if !left.cases.iter().map(|case| case.specialise(choices)).any(|case| {
        guards.implies(&true.into(), &case.guard)
            && Effect::from(case.events).contains(trace) == Some(true)
    }) {
        return Err("the left side does not have the trace".into());
    }
    match lacks(&guards, &right, trace) {
        true => Ok(()),
        false => Err("the right side may have the trace".into()),
    }
}

/// Whether `effect` is sure to lack `trace`, whatever its variables are.
pub fn lacks(guards: &Guards, effect: &Effect, trace: &Trace) -> bool {
    guards.implies(&effect.may_contain(trace), &false.into())
}
