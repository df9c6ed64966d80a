//! Refinement types whose refinements are unknown predicates.

use std::sync::Arc;

use super::Symbol;
use crate::{PredicateId, Term};

/// The type `x1 -> ... -> xn -> bool<phi>`, where `phi` bounds the relation from above.
#[derive(Clone, Debug)]
pub struct Template {
    /// The unknown in `phi`. It takes the arguments of the enclosing template's predicate, or the
    /// typing's ghosts, and then this template's own individuals.
    pub predicate: PredicateId,
    /// One for each parameter of the relation.
    pub slots: Vec<Slot>,
}

/// How a [`Template`] treats a parameter.
#[derive(Clone, Debug)]
pub enum Slot {
    /// An individual, on which refinements may depend.
    Individual,
    /// A relation of this type.
    Relation(Arc<Template>),
    /// The template is specialised to one argument. If that is an individual, it is this term,
    /// in which variable number `i` is ghost `i`.
    Fixed(Option<Term>),
}

/// How the predicate `P` of a [`Template`] makes its refinement.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Polarity {
    /// `bool<P>`: the relation holds only where `P` does.
    Success,
    /// `bool<not P>`: the relation is false wherever `P` holds. For a program in
    /// continuation-passing style, `P` is a precondition under which the call cannot fail.
    Failure,
}

/// One of the types of a relation.
#[derive(Clone, Debug)]
pub struct Typing {
    /// The relation.
    pub relation: Symbol,
    /// The number of variables over which the type is quantified.
    pub ghosts: usize,
    /// The type.
    pub template: Arc<Template>,
}
