//! Proves and refutes sequents of first-order logic with inductive definitions.
//!
//! The rules themselves are the checker's. This crate chooses among them for the generic cyclic
//! search, conjectures lemmas, and looks for counter-models.

mod conjecture;
mod examples;
mod link;
mod resolve;
mod strategy;

use std::time::Instant;

use hornpipe_check::fol::{check_counter_model, check_proof, denial};
use hornpipe_cyclic::{Limits, Stop};
use hornpipe_logic::Cause;
use hornpipe_logic::fol::{CounterModel, Outcome, Problem};

use self::resolve::Fuel;
use self::strategy::Strategy;

/// The steps of resolution that the first search for a counter-model may take.
const FIRST_FUEL: u64 = 125;
/// The goals that the first search for a proof may visit.
const FIRST_GOALS: u64 = 125;
/// The goals that may go to showing that the right side is false in one model.
const DENIAL_GOALS: u64 = 300;

/// Decides the problem's goal, if it can by `deadline`. Evidence is checked.
pub fn prove(problem: &Problem, deadline: Instant) -> Outcome {
    let mut strategy = Strategy::new(problem);
    // Neither search need end, so they take turns with growing budgets.
    for scale in (0..).map(|round| 4u64.saturating_pow(round)) {
        let fuel = Fuel::new(FIRST_FUEL.saturating_mul(scale), Some(deadline));
        let (model, may_be_more) = refute(&mut strategy, &fuel, deadline);
        if let Some(model) = model {
            return match check_counter_model(problem, &model) {
                Ok(()) => Outcome::Refuted(model),
                Err(error) => Outcome::Unknown(Cause::Unconfirmed(error)),
            };
        }
        let goals = FIRST_GOALS.saturating_mul(scale);
        let limits = Limits { goals, deadline: Some(deadline), ..Limits::default() };
        match hornpipe_cyclic::prove(&mut strategy, &problem.goal, limits) {
            Ok(proof) => {
                return match check_proof(problem, &proof) {
                    Ok(()) => Outcome::Proved(proof),
                    Err(error) => Outcome::Unknown(Cause::Unconfirmed(error.to_string())),
                };
            }
            Err(Stop::Goals) => {}
            Err(Stop::Exhausted) if may_be_more => {}
            Err(stop) => return Outcome::Unknown(stop.into()),
        }
    }
    Outcome::Unknown(Cause::Timeout)
}

/// A counter-model, or else whether more fuel might find one.
fn refute(strategy: &mut Strategy, fuel: &Fuel, deadline: Instant) -> (Option<CounterModel>, bool) {
    let problem = strategy.problem;
    let mut model = None;
    examples::search(problem, &problem.goal, fuel, &mut |example| {
        let limits = Limits { goals: DENIAL_GOALS, deadline: Some(deadline), ..Limits::default() };
        let examples::Example { values, case, facts, .. } = example;
        let refutation = hornpipe_cyclic::prove(strategy, &denial(&problem.goal, &values), limits);
        fuel.burn(DENIAL_GOALS);
        model = refutation.ok().map(|refutation| CounterModel { values, case, facts, refutation });
        model.is_some()
    });
    (model, fuel.is_spent())
}
