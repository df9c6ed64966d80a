//! Checks that the equational steps of a model are in scope, in order and well sorted.

use hornpipe_logic::{Binder, Instance, Kind, Law, Model, Reasons, Sort, System, Term, descent};

use crate::well_formed::Sorts;

/// Checks that each instance is of an earlier lemma, of an induction hypothesis, or of the
/// definition of a total function. Whether the steps follow is for the solver to say.
pub(crate) fn check(system: &System, model: &Model, reasons: &Reasons) -> Result<(), String> {
    let sorts = Sorts { system, functions: &model.functions.raw };
    let totality = model.groups().into_iter().flat_map(|group| {
        let is_total = descent(sorts.functions, group.clone(), &system.datatypes).is_some();
        group.map(move |_| is_total)
    });
    let is_total: Vec<bool> = totality.collect();
    let admits = |instances: &[Instance], scope: &[Binder], lemmas: usize| {
        instances.iter().all(|Instance { law, arguments }| {
            let variables = match *law {
                Law::Definition(id) if is_total.get(id.index()) == Some(&true) => {
                    &model.functions[id].parameters
                }
                Law::Lemma(position) if position < lemmas => &reasons.lemmas[position].variables,
                _ => return false,
            };
            let fits = |(term, binder): (&Term, &Binder)| sorts.has(term, scope, &binder.sort);
            arguments.len() == variables.len() && arguments.iter().zip(variables).all(fits)
        })
    };
    for (position, lemma) in reasons.lemmas.iter().enumerate() {
        let scope = &lemma.variables;
        let is_sound = sorts.has(&lemma.formula, scope, &Sort::Bool)
            && !lemma.formula.any(&mut |term| matches!(term.kind(), Kind::Quantified(..)))
            && lemma.order.iter().all(|var| sorts.has(&var.clone().into(), scope, &var.sort))
            && admits(&lemma.instances, scope, position + 1);
        if !is_sound {
            return Err(format!("lemma {} is ill-formed", position + 1));
        }
    }
    let mut uses = system.clauses.iter().zip(&reasons.clauses);
    let is_sound = system.clauses.len() == reasons.clauses.len()
        && uses.all(|(clause, used)| admits(used, &clause.variables, reasons.lemmas.len()));
    if is_sound { Ok(()) } else { Err("the instances for the clauses are ill-formed".into()) }
}
