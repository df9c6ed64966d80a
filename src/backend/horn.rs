//! An external solver in the Horn engine's place. Its word counts only with checked evidence.

use std::time::{Duration, Instant};

use hornpipe_chc::Strategy;
use hornpipe_check::check_model;
use hornpipe_logic::{Cause, HornOutcome, Model, Outcome, System, smtlib};

use super::keeper::Quota;
use super::response::{Response, excerpt};
use super::{Backend, Keeper};
use crate::Limits;

/// Gives `system` to `backend`, as the text that `export` writes.
pub(crate) fn solve(backend: &Backend, system: &System, limits: Limits) -> HornOutcome {
    let (script, mut keeper) = (smtlib::write_system(system), Keeper::default());
    let mut attempt = |extra: &[&str]| {
        let quota = Quota { wall: limits.remaining(), cpu: Duration::MAX, memory: limits.memory };
        let mut job = backend.job(&script, None, quota, 1);
        job.command.extend(extra.iter().map(Into::into));
        judge(&backend.name, keeper.run(&job).response(), &script, system, limits.deadline)
    };
    match (attempt(&[]), backend.adapter.second_try()) {
        (Outcome::Unknown(Cause::Unconfirmed(_)), extra @ [_, ..]) => attempt(extra),
        (outcome, _) => outcome,
    }
}

fn judge(
    name: &str,
    response: Response,
    script: &str,
    system: &System,
    deadline: Instant,
) -> HornOutcome {
    let unconfirmed = |verdict: &str, cause| match cause {
        Cause::Unconfirmed(why) => {
            Cause::Unconfirmed(format!("the `{verdict}` of {name} is unconfirmed, as {why}"))
        }
        cause => cause,
    };
    Outcome::Unknown(match response {
        Response::Verdict("sat", printed) => match model(script, printed, system, deadline) {
            Ok(model) => return Outcome::Proved(model),
            Err(cause) => unconfirmed("sat", cause),
        },
        // Solvers have no common format for refutations, so the engine looks for a derivation.
        Response::Verdict(verdict, _) => {
            match hornpipe_chc::solve(system, Strategy::Auto, deadline).0 {
                refuted @ Outcome::Refuted(_) => return refuted,
                Outcome::Unknown(Cause::Timeout) => Cause::Timeout,
                _ => unconfirmed(verdict, Cause::Unconfirmed("no derivation was found".into())),
            }
        }
        Response::Unknown => Cause::GaveUp(format!("{name} answers `unknown`")),
        Response::Stopped(Cause::Crashed(why)) => Cause::GaveUp(format!("{name} failed: {why}")),
        Response::Stopped(limit) => limit,
    })
}

/// The checked model of `system`, which `script` was written from.
fn model(script: &str, printed: &str, system: &System, deadline: Instant) -> Result<Model, Cause> {
    let (_, mut model) = read(script, printed)?;
    // The script may have one more predicate, which joins the queries.
    model.formulas.truncate(system.predicates.len());
    check_model(system, &model, deadline).map(|()| model)
}

/// Checks that `printed` is a model of the script's clauses, and gives the answer that this means.
pub(crate) fn confirm(
    script: &str,
    printed: &str,
    deadline: Instant,
) -> Result<&'static str, Cause> {
    let (problem, model) = read(script, printed)?;
    check_model(&problem.system, &model, deadline).map(|()| problem.sense.answer(true))
}

fn read(script: &str, printed: &str) -> Result<(smtlib::Problem, Model), Cause> {
    smtlib::read_model(script, printed).map_err(|error| Cause::Unconfirmed(excerpt(&error.message)))
}

#[cfg(test)]
mod tests {
    use super::*;

    const COUNTER: &str = "(declare-fun p (Int) Bool) (declare-fun unused () Bool)
        (assert (p 0)) (assert (forall ((x Int)) (=> (p x) (p (+ x 2)))))
        (assert (forall ((x Int)) (=> (and (p x) (< x 0)) false))) (check-sat)";

    fn check(printed: &str) -> Result<&'static str, Cause> {
        confirm(COUNTER, printed, Instant::now() + Duration::from_secs(3600))
    }

    #[test]
    fn models_are_read_in_every_dress() {
        for printed in [
            "(define-fun p ((a Int)) Bool (>= a 0))\nThe witness is valid :)",
            "(\n(define-fun |p| ((x!0 Int)) Bool (let ((a!1 (<= x!0 (- 1)))) (not a!1)))\n)",
            "(model (define-fun p ((v Int)) Bool (big v)) (define-fun big ((v Int)) Bool (> v -1)))",
            "((define-fun p ((x Int)) Bool (exists ((y Int)) (! (and (>= y 0) (= x y)) :weight 0))))",
            "((define-fun p ((x Int)) Bool (forall ((y Int)) (=> (< y 0) (< y x)))))",
        ] {
            assert_eq!(check(printed), Ok("sat"), "{printed}");
        }
    }

    #[test]
    fn a_damaged_model_is_unconfirmed() {
        for printed in [
            "",
            "()",
            "(error \"no model\")",
            "((define-fun p ((x Int)) Bool (>= x",
            "((define-fun p ((x Int)) Bool true))",
            "((define-fun p ((x Int)) Bool (= x 0)))",
            "((define-fun p ((x Bool)) Bool (>= x 0)))",
            "((define-fun p ((x Int) (y Int)) Bool (>= x 0)))",
            "((define-fun p ((x Int)) Bool (>= (+ x true) 0)))",
            "((define-fun p ((x Int)) Bool (>= y 0)))",
            "((define-fun p ((x Int)) Bool (exists ((x Int)) (>= x 0))))",
            "((define-fun p ((x Int)) Bool (unused)))",
            "((define-fun q ((x Int)) Bool y) (define-fun p ((x Int)) Bool (let ((y x)) (q y))))",
        ] {
            assert!(matches!(check(printed), Err(Cause::Unconfirmed(_))), "{printed}");
        }
    }
}
