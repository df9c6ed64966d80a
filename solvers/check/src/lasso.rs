//! Checks the evidence for a run that never ends.

use std::time::Instant;

use hornpipe_core::interpret::{Code, Lasso, Turn};
use hornpipe_logic::{Binder, Cause, Datatypes, Sort, System, Term};
use hornpipe_smt::{Answer, Solver};

use crate::well_formed::Sorts;

/// Checks that the run of `lasso` reaches its recurrent set, and that from every state in that set
/// one turn, with the given choices, leads back into it. The run then repeats the turn for ever.
pub fn check_lasso(code: &Code, lasso: &Lasso, deadline: Instant) -> Result<Turn, Cause> {
    let fault = |what: &str| Err(Cause::Unconfirmed(what.into()));
    let Lasso { circuit, recurrent, choices } = lasso;
    let turn = circuit.turn(code).map_err(|error| Cause::Unconfirmed(error.to_string()))?;
    let (scope, first): (Vec<_>, Vec<_>) = (turn.state.iter())
        .map(|(name, value)| (Binder::new(name.as_str(), value.sort().clone()), value.clone()))
        .unzip();
    let sorts = Sorts { system: &System::default(), functions: &[] };
    if !sorts.has(recurrent, &scope, &Sort::Bool)
        || choices.len() != turn.choices.len()
        || !choices.iter().all(|choice| sorts.has(choice, &scope, &Sort::Int))
    {
        return fault("the recurrent set or a choice is not a term over the state");
    }
    if recurrent.instantiate(&first).as_bool() != Some(true) {
        return fault("the run does not enter the recurrent set");
    }
    let (condition, next) = turn.resolved(choices);
    let stays = Term::and([condition, recurrent.instantiate(&next)]);
    if stays.as_bool() == Some(true) {
        return Ok(turn);
    }
    let mut solver = Solver::new(&Datatypes::new());
    solver.set_deadline(deadline);
    solver.assert(&Term::and([turn.ranges.clone(), recurrent.clone(), stays.not()]));
    match solver.check() {
        Answer::Unsat => Ok(turn),
        Answer::Sat => fault("a turn can leave the recurrent set"),
        Answer::Unknown(cause) => Err(cause),
    }
}
