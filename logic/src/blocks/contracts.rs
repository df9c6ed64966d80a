//! The formulas of pure contracts.

use super::UsesHeap;
use crate::heap::Heap;
use crate::{Op, Term, Var};

/// The disjunction of `cases`, in which a variable is open if a case binds it or `is_ghost` says so.
///
/// An open variable that an equation defines is replaced. Any other stays free, so that to assume
/// the result is exact, and to demand it for all values asks at least as much as the cases do.
pub(super) fn formula(cases: &[Heap], is_ghost: &dyn Fn(&Var) -> bool) -> Result<Term, UsesHeap> {
    let case = |heap: &Heap| {
        let mut formula = Term::and(heap.pure.iter().cloned());
        let is_open = |var: &Var| heap.exists.contains(var) || is_ghost(var);
        while let Some((var, value)) =
            formula.conjuncts().iter().find_map(|fact| definition(fact, &is_open))
        {
            formula = formula.assign(&var, &value);
        }
        if heap.atoms() == 0 { Ok(formula) } else { Err(UsesHeap) }
    };
    Ok(Term::or(cases.iter().map(case).collect::<Result<Vec<_>, _>>()?))
}

fn definition(fact: &Term, is_open: &dyn Fn(&Var) -> bool) -> Option<(Var, Term)> {
    let Some((Op::Eq, [left, right])) = fact.as_app() else { return None };
    [(left, right), (right, left)].into_iter().find_map(|(side, value)| {
        let var = side.as_var().filter(|var| is_open(var) && !value.mentions(var))?;
        Some((var.clone(), value.clone()))
    })
}
