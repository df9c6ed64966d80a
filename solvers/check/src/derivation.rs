//! Checks a derivation by evaluating each of its steps.

use std::time::Instant;

use hornpipe_logic::{Atom, Cause, Derivation, Step, System, Term, Value};
use hornpipe_smt::{Answer, Solver};

use crate::well_formed::Sorts;

/// Checks that `derivation` derives `false` from the clauses as they are written.
///
/// A step must hold whatever a division by zero or a selector on the wrong constructor yields.
/// Only such steps, and those on reals and bit-vectors, go to Z3.
pub fn check_derivation(
    system: &System,
    derivation: &Derivation,
    deadline: Instant,
) -> Result<(), Cause> {
    let mut solver = None;
    let mut facts: Vec<Option<Fact>> = Vec::with_capacity(derivation.steps.len());
    for (position, step) in derivation.steps.iter().enumerate() {
        let fault = |why: &str| Cause::Unconfirmed(format!("step {} {why}", position + 1));
        let (fact, undecided) = evaluate(system, step, &facts).map_err(fault)?;
        if undecided.as_bool() != Some(true) {
            let solver = solver.get_or_insert_with(|| Solver::new(&system.datatypes));
            solver.set_deadline(deadline);
            match solver.check_assuming(&[undecided.not()]) {
                Answer::Unsat => {}
                Answer::Sat => return Err(fault("does not hold, or needs an unspecified value")),
                Answer::Unknown(Cause::Timeout) => return Err(Cause::Timeout),
                Answer::Unknown(cause) => return Err(fault(&format!("is undecided: {cause}"))),
            }
        }
        facts.push(fact);
    }
    match facts.last() {
        Some(None) => Ok(()),
        _ => Err(Cause::Unconfirmed("the derivation does not end in a query".into())),
    }
}

/// The head of a step.
struct Fact<'a> {
    atom: &'a Atom,
    step: &'a Step,
    values: Vec<Option<Value>>,
}

/// The conclusion of `step`, and what evaluation leaves to prove of it.
fn evaluate<'a>(
    system: &'a System,
    step: &'a Step,
    facts: &[Option<Fact>],
) -> Result<(Option<Fact<'a>>, Term), &'static str> {
    let clause = system.clauses.get(step.clause).ok_or("names no clause")?;
    if step.values.len() != clause.variables.len() || step.premises.len() != clause.body.len() {
        return Err("does not fit its clause");
    }
    let sorts = Sorts { system, functions: &[] };
    if !step.values.iter().zip(&clause.variables).all(|(value, v)| sorts.has(value, &[], &v.sort)) {
        return Err("has a value that is not a constant of the right sort");
    }
    let values: Vec<_> = step.values.iter().map(|value| value.evaluate(&[])).collect();
    let value = |term: &Term| term.evaluate_with(&|var| values.get(var.id as usize)?.clone());
    let mut undecided = Vec::new();
    match value(&clause.constraint) {
        Some(Value::Bool(true)) => {}
        Some(_) => return Err("violates the constraint of its clause"),
        None => undecided.push(clause.constraint.instantiate(&step.values)),
    }
    for (atom, premise) in clause.body.iter().zip(&step.premises) {
        let fact = facts.get(*premise).and_then(Option::as_ref);
        let fact = fact.filter(|fact| fact.atom.predicate == atom.predicate);
        let fact = fact.ok_or("has a premise that no earlier step concludes")?;
        for (position, wanted) in atom.arguments.iter().enumerate() {
            match (value(wanted), &fact.values[position]) {
                (Some(wanted), Some(derived)) if wanted == *derived => {}
                (Some(_), Some(_)) => return Err("has a premise with other arguments"),
                _ => {
                    let derived = fact.atom.arguments[position].instantiate(&fact.step.values);
                    undecided.push(wanted.instantiate(&step.values).equals(&derived));
                }
            }
        }
    }
    let fact =
        |atom: &'a Atom| Fact { atom, step, values: atom.arguments.iter().map(value).collect() };
    Ok((clause.head.atom().map(fact), Term::and(undecided)))
}
