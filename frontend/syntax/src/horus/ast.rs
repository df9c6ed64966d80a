//! The syntax tree of a Horus problem. Terms, relations and formulas differ only in their sorts.

use crate::ocaml::ast::{Name, Node};

pub(crate) type Expr<'a> = Node<'a, ExprKind<'a>>;
pub(crate) type Sort<'a> = Node<'a, SortKind<'a>>;

pub(crate) struct File<'a> {
    pub datatypes: Vec<Datatype<'a>>,
    pub environment: Vec<(Name<'a>, Sort<'a>)>,
    pub program: Vec<Rule<'a>>,
    pub goal: Expr<'a>,
}

pub(crate) struct Datatype<'a> {
    pub name: Name<'a>,
    pub constructors: Vec<(Name<'a>, Vec<Sort<'a>>)>,
}

#[derive(Clone, Copy)]
pub(crate) enum Rule<'a> {
    Clause(Expr<'a>),
    /// `relation := value`
    Definition(Name<'a>, Expr<'a>),
}

#[derive(Clone, Copy)]
pub(crate) enum SortKind<'a> {
    Named(&'a str),
    /// `bool`, or `bool[refinement]`.
    Bool(Option<Expr<'a>>),
    /// `[index:element]`
    Array(Sort<'a>, Sort<'a>),
    /// `parameter:from -> to`
    Arrow(Option<Name<'a>>, Sort<'a>, Sort<'a>),
}

/// The parameter of an arrow. One without a name gets an empty one, at the arrow's own place.
pub(crate) fn parameter<'a>(name: Option<Name<'a>>, arrow: Sort) -> Name<'a> {
    name.unwrap_or(Name { text: "", span: arrow.span })
}

pub(crate) type Binder<'a> = (Name<'a>, Option<Sort<'a>>);

#[derive(Clone, Copy)]
pub(crate) enum ExprKind<'a> {
    Number(&'a str),
    Truth(bool),
    Name(Name<'a>),
    /// A constructor, `select`, `store` or `const`, with its operands in brackets.
    Function(Name<'a>, &'a [Expr<'a>]),
    Negative(Expr<'a>),
    Arithmetic(Expr<'a>, Arithmetic, Expr<'a>),
    Comparison(Expr<'a>, Comparison, Expr<'a>),
    Apply(Expr<'a>, &'a [Expr<'a>]),
    Not(Expr<'a>),
    And(&'a [Expr<'a>]),
    Or(&'a [Expr<'a>]),
    Implies(Expr<'a>, Expr<'a>),
    Exists(&'a [Binder<'a>], Expr<'a>),
    Forall(&'a [Binder<'a>], Expr<'a>),
    Lambda(&'a [Binder<'a>], Expr<'a>),
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Arithmetic {
    Plus,
    Minus,
    Times,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Comparison {
    Equal,
    Unequal,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
}
