//! Entailments as they are written.

use hornpipe_logic::{Int, Quantifier, Span};

pub(crate) struct Entailment<'a> {
    pub(super) span: Span,
    pub(super) left: Effect<'a>,
    pub(super) right: Effect<'a>,
}

pub(crate) enum Effect<'a> {
    Case(Formula<'a>, Sequence<'a>),
    Union(Box<[Effect<'a>; 2]>),
    Exists(Vec<&'a str>, Box<Effect<'a>>),
}

pub(crate) enum Sequence<'a> {
    Bot,
    Emp,
    Any,
    Event(String),
    When(Formula<'a>),
    Then(Vec<Sequence<'a>>),
    Union(Vec<Sequence<'a>>),
    Both(Vec<Sequence<'a>>),
    Not(Box<Sequence<'a>>),
    Star(Box<Sequence<'a>>),
    /// The exponent `w`, without parentheses, is omega.
    Power(Box<Sequence<'a>>, Number<'a>),
}

/// Which `/\` of a chain ends a guard shows only later, so the grammar builds formulas from the
/// right, by [`Formula::join`].
pub(crate) enum Formula<'a> {
    Constant(bool),
    Compare(Number<'a>, Comparison, Number<'a>),
    Not(Box<Formula<'a>>),
    Group(Box<Formula<'a>>),
    Binary(Connective, Box<[Formula<'a>; 2]>),
    Quantified(Quantifier, Vec<&'a str>, Box<Formula<'a>>),
}

/// From loose to tight.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Connective {
    Implies,
    Or,
    And,
}

#[derive(Clone, Copy)]
pub(crate) enum Comparison {
    Equal,
    Distinct,
    Less,
    AtMost,
    Greater,
    AtLeast,
}

pub(crate) enum Number<'a> {
    Constant(Int),
    Variable(&'a str),
    Group(Box<Number<'a>>),
    Binary(Operator, Span, Box<[Number<'a>; 2]>),
}

#[derive(Clone, Copy)]
pub(crate) enum Operator {
    Plus,
    Minus,
    Times,
    Divide,
    Modulo,
}

impl Formula<'_> {
    /// Puts the atom `first` and a connective in front of a chain.
    pub(super) fn join(first: Self, connective: Connective, chain: Self) -> Self {
        match chain {
            Self::Binary(looser, parts) if looser < connective => {
                let [near, far] = *parts;
                Self::Binary(looser, Box::new([Self::join(first, connective, near), far]))
            }
            chain => Self::Binary(connective, Box::new([first, chain])),
        }
    }
}

impl Number<'_> {
    pub(super) fn binary(a: Self, (operator, span): (Operator, Span), b: Self) -> Self {
        Self::Binary(operator, span, Box::new([a, b]))
    }
}
