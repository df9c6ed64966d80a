//! The rules of first-order logic with inductive definitions, and the checking of its evidence.

mod normal;
mod rules;

use hornpipe_logic::fol::{Atom, CounterModel, Problem, Proof, Rule, Sequent, Term};

pub use self::rules::{Premises, is_known, premises, use_lemma};
use crate::{ProofError, check_cyclic_proof};

/// Checks that `proof` proves the problem's goal.
pub fn check_proof(problem: &Problem, proof: &Proof) -> Result<(), ProofError> {
    check_sequent(problem, &problem.goal, proof)
}

fn check_sequent(problem: &Problem, goal: &Sequent, proof: &Proof) -> Result<(), ProofError> {
    check_cyclic_proof(goal, proof, |node, given| {
        let due = match (&node.rule, given.first()) {
            (Rule::Use { values, facts }, Some((lemma, _))) => {
                use_lemma(problem, &node.sequent, lemma, values, facts)?
            }
            (rule, _) => premises(problem, &node.sequent, rule)?,
        };
        let is_right = due.len() == given.len()
            && due.iter().zip(given).all(|((premise, allowed), (sequent, trace))| {
                premise == *sequent && trace.iter().all(|pair| allowed.contains(pair))
            });
        is_right.then_some(()).ok_or_else(|| "its premises are not those of its rule".into())
    })
}

/// Checks that `model` refutes the problem's goal.
pub fn check_counter_model(problem: &Problem, model: &CounterModel) -> Result<(), String> {
    let is_open = |term: &Term| term.any(&mut |term| !matches!(term, Term::App(..)));
    if model.values.len() < problem.goal.fresh_id() as usize || model.values.iter().any(is_open) {
        return Err("a variable has no value".into());
    }
    let case = problem.goal.left.get(model.case).ok_or("the left side has no such case")?;
    let wanted = case.iter().map(|atom| atom.instantiate(&model.values));
    rules::derive(problem, &[], &model.facts, wanted)?;
    let denial = denial(&problem.goal, &model.values);
    check_sequent(problem, &denial, &model.refutation).map_err(|error| error.to_string())
}

/// The sequent which says that the right side of `goal` is false at `values`.
pub fn denial(goal: &Sequent, values: &[Term]) -> Sequent {
    let at_values = |atom: &Atom| atom.instantiate(values).open(values.len() as u32);
    let left = goal.right.iter().map(|case| case.iter().map(at_values).collect()).collect();
    Sequent { left, right: Vec::new() }
}
