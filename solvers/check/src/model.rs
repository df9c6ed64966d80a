//! Checks a model by the SMT validity of each clause.

use std::time::Instant;

use hornpipe_logic::{
    Atom, Cause, Condition, Kind, Model, Op, Quantifier, Subject, System, Term, Var,
};
use hornpipe_smt::{Answer, Solver};
use rustc_hash::FxHashMap;

use crate::unfold::Unfolding;
use crate::well_formed;

/// How often calls on variables are unfolded before a condition counts as unproved.
const UNFOLDINGS: usize = 4;

/// Checks that `model` is well formed and satisfies the clauses as they are written.
pub fn check_model(system: &System, model: &Model, deadline: Instant) -> Result<(), Cause> {
    well_formed::check(system, model).map_err(Cause::Unconfirmed)?;
    let mut solver = None;
    for condition in model.conditions(system) {
        let violation = violation(model, &condition);
        if violation.as_bool() == Some(false) {
            continue;
        }
        let solver = solver.get_or_insert_with(|| {
            let mut solver = Solver::new(&system.datatypes);
            solver.set_deadline(deadline);
            solver.declare(&model.functions);
            solver
        });
        let fault = match solver.scoped(|solver| refute(solver, model, &condition, &violation)) {
            Answer::Unsat => continue,
            Answer::Unknown(Cause::Timeout) => return Err(Cause::Timeout),
            Answer::Unknown(cause) => format!("is undecided: {cause}"),
            Answer::Sat if model.functions.is_empty() => "does not hold".into(),
            Answer::Sat => "does not follow by unfolding".into(),
        };
        return Err(Cause::Unconfirmed(match condition.subject {
            Subject::Clause(id) => format!("clause {} {fault}", id.index() + 1),
            Subject::Joint(position) => format!("joint fact {} {fault}", position + 1),
            Subject::Lemma(position) => format!("lemma {} {fault}", position + 1),
            Subject::Property(id) => {
                format!("the property of `{}` {fault}", model.functions[id].name)
            }
        }));
    }
    Ok(())
}

/// A formula that is satisfiable exactly when the condition is not valid.
fn violation(model: &Model, Condition { clause, .. }: &Condition) -> Term {
    // Of a formula with a case for each tag, Z3 then sees only the case at hand.
    let pinned: FxHashMap<_, _> = clause.constraint.pinned().collect();
    let value = |var: &Var| Some(Term::int((*pinned.get(var)?).clone()));
    let meaning = |atom: &Atom| model.meaning(&atom.map(|argument| argument.substitute(&value)));
    let premises = clause.body.iter().map(meaning);
    let denied = clause.head.atom().map(|atom| meaning(atom).not());
    Term::and(premises.chain([clause.constraint.clone()]).chain(denied))
}

/// To Z3 the functions are arbitrary; it is told only true facts about the calls at hand.
fn refute(solver: &mut Solver, model: &Model, condition: &Condition, violation: &Term) -> Answer {
    if model.functions.is_empty() || model.reasons.is_some() {
        solver.assert(violation);
        return solver.check();
    }
    let violation = skolemise(violation, true, &mut violation.fresh_id());
    let mut unfolding = Unfolding::new(model, condition.proved_properties);
    solver.assert(&unfolding.start(&violation));
    let mut answer = Answer::Sat;
    for _ in 0..UNFOLDINGS {
        solver.assert(&unfolding.deepen());
        answer = solver.check();
        if answer != Answer::Sat {
            break;
        }
    }
    answer
}

/// Frees the variables of outermost existential quantifiers, so that calls on them can be unfolded.
fn skolemise(formula: &Term, positive: bool, fresh: &mut u32) -> Term {
    match formula.kind() {
        Kind::App(Op::Not, _) => formula.map_operands(|inner| skolemise(inner, !positive, fresh)),
        Kind::App(Op::And | Op::Or, _) => {
            formula.map_operands(|part| skolemise(part, positive, fresh))
        }
        Kind::Quantified(quantifier, bound, body)
            if (*quantifier == Quantifier::Exists) == positive =>
        {
            let first = body.fresh_id().max(*fresh);
            *fresh = first + bound.len() as u32;
            let body = body.substitute(&|var| {
                let position = bound.iter().position(|other| other == var)?;
                Some(Term::var(first + position as u32, var.sort.clone()))
            });
            skolemise(&body, positive, fresh)
        }
        _ => formula.clone(),
    }
}
