//! The cases of a right side, and the variables that they bind.

use hornpipe_check::effect::Guards;
use hornpipe_check::entailment::solve_for;
use hornpipe_logic::effect::{Case, Events, Form, Sequent, Substitution, conjoin, lookup};
use hornpipe_logic::{Comparison, Int, Linear, Relation, Sort, Term, Var};
use itertools::Itertools;

/// The most ways to choose the bound variables of a thread that are tried.
const MOST_CHOICES: usize = 24;

/// Whether a variable occurs in some sequence of `sequent`.
pub(super) fn has_counters(sequent: &Sequent) -> bool {
    sequent.left.fresh_id() > 0 || sequent.right.iter().any(|case| case.events.fresh_id() > 0)
}

/// Whether a variable occurs under a repetition or a complement.
pub(super) fn has_nested_counters(events: &Events) -> bool {
    let mut operands = events.form().operands().filter(|operand| operand.fresh_id() > 0);
    match events.form() {
        Form::Then(..) | Form::Union(_) | Form::Both(..) => operands.any(has_nested_counters),
        _ => operands.next().is_some(),
    }
}

/// Splits the guard of `case` into what it says of the free variables alone, and the rest.
pub(super) fn separate(case: &Case, guards: &Guards) -> (Term, Case) {
    let used = case.events.vars();
    if !case.bound.iter().any(|var| used.contains(var)) {
        return (
            guards.without_quantifiers(&case.possibly(true.into())),
            case.events.clone().into(),
        );
    }
    let conjuncts = case.guard.conjuncts().iter().cloned();
    let (own, free): (Vec<_>, Vec<_>) = conjuncts.partition(|it| binds(case, it));
    (guards.without_quantifiers(&Term::and(free)), Case { guard: conjoin(own), ..case.clone() })
}

/// Whether `case` binds a variable of `term`.
pub(super) fn binds(case: &Case, term: &Term) -> bool {
    case.bound.iter().any(|var| term.mentions(var))
}

/// The part of `form` that has no variable that `case` binds.
pub(super) fn free_part(case: &Case, form: &Linear) -> Linear {
    let free = form.parts().iter().filter(|(term, _)| !binds(case, term));
    Linear::combine(free.map(|(term, factor)| (term, factor.clone())), form.constant.clone())
}

/// Values for the bound variables that lose no trace: an equation of the guard is solved, and the
/// first exponent is made to count what is still to come. So a thread looks the same after each of
/// its rounds, but for the free parts of its other terms.
pub(super) fn rebase(case: &Case) -> Substitution {
    let mut values: Substitution =
        case.bound.iter().map(|var| (var.clone(), var.clone().into())).collect();
    let assign = |values: &mut Substitution, change: (Var, Term)| {
        let change = [change];
        values.iter_mut().for_each(|(_, value)| *value = value.substitute(&lookup(&change)));
    };
    while let Some(solution) = solved(&case.specialise(&values)) {
        assign(&mut values, solution);
    }
    if let Some(shift) = shifted(&case.specialise(&values)) {
        assign(&mut values, shift);
    }
    values.retain(|(var, value)| value.as_var() != Some(var));
    values
}

fn solved(case: &Case) -> Option<(Var, Term)> {
    let guard = conjoin([case.guard.clone()]);
    let mut pairs =
        guard.conjuncts().iter().filter_map(Comparison::of).cartesian_product(&case.bound);
    pairs.find_map(|(equation, var)| Some((var.clone(), solve_for(var, &equation)?)))
}

fn shifted(case: &Case) -> Option<(Var, Term)> {
    let form = Linear::of(&case.events.terms().into_iter().find(|term| binds(case, term))?);
    let (var, factor) = case.bound.iter().find_map(|var| {
        let factor = form.coefficient(&var.clone().into())?;
        [Int::ONE, Int::NEG_ONE].contains(factor).then_some((var, factor))
    })?;
    let value = Linear::of(&var.clone().into()) - free_part(case, &form) * factor;
    Some((var.clone(), value.to_term()))
}

/// Guesses at the bound variables of `case`, most of which make an exponent equal one of the left
/// side of `goal`.
pub(super) fn guesses(goal: &Sequent, case: &Case) -> Vec<Substitution> {
    let counts =
        goal.left.terms().into_iter().filter(|term| *term.sort() == Sort::Int).collect_vec();
    let candidates = |var: &Var| {
        let equations = counts
            .iter()
            .cartesian_product(case.events.terms())
            .filter(|(a, b)| a.sort() == b.sort());
        let equations =
            equations.map(|(a, b)| Comparison::new(Linear::of(a) - Linear::of(&b), Relation::Eq));
        let equations = equations.chain(case.guard.conjuncts().iter().filter_map(Comparison::of));
        let solutions = equations.filter_map(|equation| solve_for(var, &equation));
        let others =
            counts.iter().cloned().chain([Term::sum(counts.clone()), Term::int(0), Term::int(1)]);
        let values =
            solutions.chain(others).filter(|it| *it.sort() == var.sort && !binds(case, it));
        values.unique().map(|value| (var.clone(), value)).collect_vec()
    };
    case.bound.iter().map(candidates).multi_cartesian_product().take(MOST_CHOICES).collect()
}
