//! Restates the terms of a clause over the parameters of one of its predicates.

use dashu_int::ops::UnsignedAbs;
use hornpipe_logic::{Atom, Clause, Linear, Op, Sort, Term, Var};
use itertools::Itertools;

/// Larger equations are not solved.
const MAX_EQUATION_SIZE: u32 = 60;

/// A clause as seen from one of its atoms: its variables, solved for the atom's parameters.
///
/// Here the parameters are numbered after the variables of the clause.
pub(crate) struct View<'a> {
    pub(crate) atom: &'a Atom,
    pub(crate) first_parameter: u32,
    solutions: Vec<Option<Term>>,
    /// The equations that were left over, such as that a parameter is a constant.
    pub(crate) shapes: Vec<Term>,
}

impl<'a> View<'a> {
    pub(crate) fn new(clause: &Clause, atom: &'a Atom) -> Self {
        let first_parameter = clause.variables.len() as u32;
        let solutions = vec![None; clause.variables.len()];
        let mut view = View { atom, first_parameter, solutions, shapes: Vec::new() };
        let arguments = atom.arguments.iter().zip(first_parameter..);
        for (argument, id) in arguments.sorted_by_key(|(argument, _)| argument.size()) {
            view.solve(argument, &Term::var(id, argument.sort().clone()));
        }
        for conjunct in clause.constraint.conjuncts() {
            if let Some((Op::Eq, [left, right])) = conjunct.as_app() {
                view.solve(left, right);
            }
        }
        view
    }

    fn solve(&mut self, left: &Term, right: &Term) {
        let (left, right) = (self.resolve(left), self.resolve(right));
        if left.size().saturating_add(right.size()) > MAX_EQUATION_SIZE {
            return;
        }
        let local = |term: &Term| term.as_var().filter(|v| v.id < self.first_parameter).cloned();
        let usable = |(var, value): &(Var, Term)| !value.mentions(var);
        let mut direct = [(&left, &right), (&right, &left)].into_iter();
        let direct = direct.find_map(|(a, b)| Some((local(a)?, b.clone())).filter(usable));
        let solution = direct.or_else(|| {
            let form = (*left.sort() == Sort::Int).then(|| Linear::of(&left.minus(&right)))?;
            let units = form.parts().iter().filter(|(_, c)| c.unsigned_abs().is_one());
            let mut solutions = units
                .filter_map(|(term, c)| Some((local(term)?, (form.without(term) * &-c).to_term())));
            solutions.find(usable)
        });
        match solution {
            Some((var, value)) => self.solutions[var.id as usize] = Some(value),
            None => self.shapes.push(left.equals(&right)),
        }
    }

    /// An equal term, with the variables that were solved for replaced.
    pub(crate) fn resolve(&self, term: &Term) -> Term {
        self.resolve_within(term, 8)
    }

    /// Solutions may use each other; `depth` keeps a long chain of them from exploding.
    fn resolve_within(&self, term: &Term, depth: u32) -> Term {
        term.substitute(&|var| {
            let solution = self.solutions.get(var.id as usize)?.as_ref()?;
            Some(self.resolve_within(solution, depth.checked_sub(1)?))
        })
    }

    /// A resolved term with the parameters numbered from zero, if it has no other variables.
    pub(crate) fn over_parameters(&self, term: &Term) -> Option<Term> {
        let is_local = &mut |t: &Term| t.as_var().is_some_and(|v| v.id < self.first_parameter);
        (!term.any(is_local)).then(|| {
            term.substitute(&|var| Some(Term::var(var.id - self.first_parameter, var.sort.clone())))
        })
    }
}
