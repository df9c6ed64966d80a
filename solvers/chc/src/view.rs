//! Restates the terms of a clause over the parameters of one of its predicates.

use dashu_int::ops::UnsignedAbs;
use hornpipe_logic::{Atom, Clause, Linear, Op, Sort, Term, Var};
use itertools::Itertools;

/// Larger equations are not solved.
const MAX_EQUATION_SIZE: u32 = 60;
/// Only so many earlier solutions are revised by a new one, which keeps the time linear.
const MAX_PROVISIONAL: usize = 50;

/// A clause as seen from one of its atoms: its variables, solved for the atom's parameters.
///
/// Here the parameters are numbered after the variables of the clause.
pub(crate) struct View<'a> {
    pub(crate) atom: &'a Atom,
    pub(crate) first_parameter: u32,
    solutions: Vec<Option<Term>>,
    /// The variables whose solutions mention others.
    provisional: Vec<usize>,
    /// The equations that were left over, such as that a parameter is a constant.
    pub(crate) shapes: Vec<Term>,
}

impl<'a> View<'a> {
    pub(crate) fn new(clause: &Clause, atom: &'a Atom) -> Self {
        let first_parameter = clause.variables.len() as u32;
        let solutions = vec![None; clause.variables.len()];
        let mut view =
            View { atom, first_parameter, solutions, provisional: Vec::new(), shapes: Vec::new() };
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
            Some((var, value)) => self.bind(&var, value),
            None => self.shapes.push(left.equals(&right)),
        }
    }

    /// An equal term, with the variables that were solved for replaced.
    pub(crate) fn resolve(&self, term: &Term) -> Term {
        term.substitute(&|var| self.solutions.get(var.id as usize)?.clone())
    }

    fn has_locals(&self, term: &Term) -> bool {
        term.any(&mut |part| part.as_var().is_some_and(|var| var.id < self.first_parameter))
    }

    fn bind(&mut self, var: &Var, value: Term) {
        for &other in self.provisional.iter().rev().take(MAX_PROVISIONAL) {
            if let Some(solution) = &mut self.solutions[other]
                && solution.size() <= MAX_EQUATION_SIZE
                && solution.mentions(var)
            {
                *solution = solution.assign(var, &value);
            }
        }
        if self.has_locals(&value) {
            self.provisional.push(var.id as usize);
        }
        self.solutions[var.id as usize].get_or_insert(value);
    }

    /// A resolved term with the parameters numbered from zero, if it has no other variables.
    pub(crate) fn over_parameters(&self, term: &Term) -> Option<Term> {
        (!self.has_locals(term)).then(|| {
            term.substitute(&|var| Some(Term::var(var.id - self.first_parameter, var.sort.clone())))
        })
    }
}
