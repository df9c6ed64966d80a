//! The sort checker.

use super::{Expr, ExprKind, HigherSort, Problem, Symbol};
use crate::{Name, Sort, Term};

/// Why a [`Problem`] is ill-formed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SortError {
    /// A variable has no binder.
    #[error("`{0}` is not bound")]
    Unbound(Name),
    /// A symbol is used at a sort other than its own.
    #[error("`{0}` is used at the wrong sort")]
    Symbol(Name),
    /// An expression does not fit its place.
    #[error("expected the sort {expected:?}, but found {found:?}")]
    Mismatch {
        /// What the place asks for.
        expected: HigherSort,
        /// What is there.
        found: HigherSort,
    },
    /// Something is applied to more arguments than it has parameters.
    #[error("a relation is applied to too many arguments")]
    TooManyArguments,
}

impl Problem {
    /// Checks that the definitions and the goal are closed and well-sorted.
    pub fn check_sorts(&self) -> Result<(), SortError> {
        if let Some(symbol) = self.roots().flat_map(|root| self.captured(root)).next() {
            return Err(SortError::Unbound(self.symbols[symbol].name.clone()));
        }
        for (relation, definition) in &self.relations {
            self.expect(definition, &self.symbols[*relation].sort)?;
            self.expect(definition.unfold().1, &HigherSort::relation([]))?;
        }
        self.expect(&self.goal, &HigherSort::relation([]))
    }

    fn expect(&self, expr: &Expr, expected: &HigherSort) -> Result<(), SortError> {
        let found = self.infer(expr)?;
        if found == *expected {
            return Ok(());
        }
        Err(SortError::Mismatch { expected: expected.clone(), found })
    }

    fn infer(&self, expr: &Expr) -> Result<HigherSort, SortError> {
        match expr.kind() {
            ExprKind::Individual(term) => self.check_variables(term)?,
            ExprKind::Constraint(term) => {
                self.expect(&Expr::individual(term.clone()), &HigherSort::First(Sort::Bool))?;
            }
            ExprKind::Symbol(symbol) if !self.symbols[*symbol].sort.is_relation() => {
                return Err(SortError::Symbol(self.symbols[*symbol].name.clone()));
            }
            ExprKind::Apply(head, arguments) => {
                let sort = self.infer(head)?;
                let parameters =
                    sort.parameters().get(..arguments.len()).ok_or(SortError::TooManyArguments)?;
                for (argument, parameter) in arguments.iter().zip(parameters) {
                    self.expect(argument, parameter)?;
                }
            }
            kind => {
                let formula = HigherSort::relation([]);
                kind.children().try_for_each(|part| self.expect(part, &formula))?;
            }
        }
        Ok(self.sort_of(expr))
    }

    fn check_variables(&self, term: &Term) -> Result<(), SortError> {
        for var in term.vars() {
            let declared = &self.symbols[Symbol::from_raw(var.id)];
            if declared.sort != HigherSort::First(var.sort) {
                return Err(SortError::Symbol(declared.name.clone()));
            }
        }
        Ok(())
    }
}
