//! Rewriting of formulas: by what surrounds each part, by equations, and by projection.

mod equations;
mod project;

use hornpipe_logic::{Datatypes, Term, Var, simplify_under};

/// How often a formula is rewritten before it is left as it is.
const ROUNDS: usize = 100;

/// What may happen to a variable. Of two that an equation relates, the greater is replaced.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Role {
    /// It stays.
    Fixed,
    /// It may be replaced by an equal term, but preferably stays.
    Preferred,
    /// It may be replaced by an equal term.
    Replaceable,
}

/// Why a formula is rewritten, which decides what may be spent on removing a variable.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// It is the constraint of a clause: it should not grow, nor gain selectors or divisions.
    Constraint,
    /// It is part of a model: any variable that stays needs a quantifier.
    Model,
}

/// Removes variables from formulas. Those with a number past `roles` are replaceable.
pub(crate) struct Reducer<'a> {
    datatypes: &'a Datatypes,
    purpose: Purpose,
    roles: Vec<Role>,
    fresh_id: u32,
    /// How many more case splits projection may try.
    splits: usize,
}

impl<'a> Reducer<'a> {
    /// `roles` has an entry for each variable of the formulas to come.
    pub(crate) fn new(datatypes: &'a Datatypes, purpose: Purpose, roles: Vec<Role>) -> Self {
        Self { datatypes, purpose, fresh_id: roles.len() as u32, roles, splits: 200 }
    }

    fn role(&self, var: &Var) -> Role {
        self.roles.get(var.id as usize).copied().unwrap_or(Role::Replaceable)
    }

    /// Rewrites `formula` and `carried` such that the fixed variables and the carried terms can
    /// together take the same values as before.
    pub(crate) fn reduce(&mut self, formula: &Term, carried: &mut [Term]) -> Term {
        let mut formula = formula.clone();
        for round in 0..ROUNDS {
            let solved = self.solve_equations(&formula, carried);
            let simplified = simplify_under(solved.as_ref().unwrap_or(&formula), carried);
            let settled = round > 0 && solved.is_none() && simplified == formula;
            formula = simplified;
            if formula.as_bool().is_some() {
                break;
            }
            if settled {
                match self.project(&formula, carried) {
                    Some(projected) => formula = projected,
                    None => break,
                }
            }
        }
        formula
    }
}
