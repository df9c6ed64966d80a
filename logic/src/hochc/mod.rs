//! Higher-order constrained Horn clauses (Cathcart Burn, Ong and Ramsay, POPL 2018).
//!
//! A [`Problem`] is kept in program form, with one lambda term for each relation. Its meaning is
//! the monotone semantics: relations, quantified ones too, range over monotone functions, so the
//! definitions have a least model. The problem is solvable when the goal is false in that model,
//! which agrees with solvability in the standard semantics.

mod clausal;
mod expr;
mod print;
mod show;
mod sorting;
mod typing;

use std::sync::Arc;

use index_vec::IndexVec;
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

pub use clausal::DefiniteClause;
pub use expr::{Expr, ExprKind};
pub use print::Form;
pub use show::Typed;
pub use sorting::SortError;
pub use typing::{Polarity, Slot, Template, Typing};

use crate::{Datatypes, Name, Sort, Term};

index_vec::define_index_type! {
    /// A variable or a relation. A first-order one is the [`Var`](crate::Var) of the same number.
    pub struct Symbol = u32;
}

/// The sort of a [`Symbol`] or an [`Expr`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum HigherSort {
    /// An individual, such as an integer.
    First(Sort),
    /// A relation with these parameters. A formula is a relation with none.
    Relation(Arc<[HigherSort]>),
}

impl HigherSort {
    /// The sort of relations with these parameters.
    pub fn relation(parameters: impl IntoIterator<Item = HigherSort>) -> Self {
        Self::Relation(parameters.into_iter().collect())
    }

    /// A relation's parameters; an individual has none.
    pub fn parameters(&self) -> &[HigherSort] {
        match self {
            Self::First(_) => &[],
            Self::Relation(parameters) => parameters,
        }
    }

    /// Whether this is a sort of relations.
    pub fn is_relation(&self) -> bool {
        matches!(self, Self::Relation(_))
    }
}

/// What is known of a [`Symbol`].
#[derive(Clone, Debug)]
pub struct Declaration {
    /// A name to print, which need not be unique.
    pub name: Name,
    /// Its sort.
    pub sort: HigherSort,
    /// Whether it stands for the rest of a program's run. This guides heuristics only.
    pub is_continuation: bool,
}

/// A safety problem: can the goal hold?
#[derive(Clone, Debug)]
pub struct Problem {
    /// The datatypes that its sorts refer to.
    pub datatypes: Datatypes,
    /// Every variable and relation.
    pub symbols: IndexVec<Symbol, Declaration>,
    /// The relations, each with a lambda over all its parameters in which only relations are
    /// free. No binder lies inside another binder of the same symbol.
    pub relations: IndexMap<Symbol, Expr, FxBuildHasher>,
    /// A formula that describes the bad state.
    pub goal: Expr,
}

impl Default for Problem {
    fn default() -> Self {
        Self {
            datatypes: Datatypes::new(),
            symbols: IndexVec::new(),
            relations: IndexMap::default(),
            goal: Expr::or([]),
        }
    }
}

impl Problem {
    /// Makes a new symbol.
    pub fn declare(&mut self, name: impl Into<Name>, sort: HigherSort) -> Symbol {
        self.symbols.push(Declaration { name: name.into(), sort, is_continuation: false })
    }

    /// The expression that consists of `symbol`.
    pub fn mention(&self, symbol: Symbol) -> Expr {
        match &self.symbols[symbol].sort {
            HigherSort::First(sort) => Expr::individual(Term::var(symbol.raw(), sort.clone())),
            HigherSort::Relation(_) => Expr::symbol(symbol),
        }
    }

    /// `relation` applied to `arguments`.
    pub fn call(&self, relation: Expr, arguments: &[Symbol]) -> Expr {
        relation.apply(arguments.iter().map(|argument| self.mention(*argument)))
    }

    /// The definitions and the goal.
    pub fn roots(&self) -> impl Iterator<Item = &Expr> {
        self.relations.values().chain([&self.goal])
    }

    /// The number of nodes in the definitions and the goal.
    pub fn size(&self) -> usize {
        self.roots().map(|root| root.size() as usize).sum()
    }

    /// The free symbols of `expr` that are variables.
    pub fn captured(&self, expr: &Expr) -> Vec<Symbol> {
        expr.free().iter().copied().filter(|s| !self.relations.contains_key(s)).collect()
    }

    /// The sort of a well-sorted expression.
    pub fn sort_of(&self, expr: &Expr) -> HigherSort {
        match expr.kind() {
            ExprKind::Individual(term) => HigherSort::First(term.sort().clone()),
            ExprKind::Symbol(symbol) => self.symbols[*symbol].sort.clone(),
            ExprKind::Apply(head, arguments) => {
                HigherSort::relation(self.sort_of(head).parameters()[arguments.len()..].to_vec())
            }
            ExprKind::Lambda(parameters, _) => self.sort_over(parameters),
            _ => HigherSort::relation([]),
        }
    }

    /// The sort of relations over `parameters`.
    pub fn sort_over(&self, parameters: &[Symbol]) -> HigherSort {
        HigherSort::relation(parameters.iter().map(|p| self.symbols[*p].sort.clone()))
    }
}
