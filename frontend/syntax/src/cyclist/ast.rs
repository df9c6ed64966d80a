//! Formulas and definitions as written, before it is known which logic they belong to.

use hornpipe_logic::Span;

/// A name or a number.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Word<'a> {
    pub(super) text: &'a str,
    pub(super) span: Span,
}

impl Word<'_> {
    pub(super) fn is_existential(&self) -> bool {
        self.text.ends_with('\'')
    }

    pub(super) fn is_number(&self) -> bool {
        self.text.starts_with(|first: char| first == '-' || first.is_ascii_digit())
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Term<'a> {
    pub(super) head: Word<'a>,
    /// What stands in brackets after it, if there are brackets.
    pub(super) operands: Option<Vec<Term<'a>>>,
}

#[derive(Clone, Debug)]
pub(crate) struct Call<'a> {
    pub(super) predicate: Word<'a>,
    pub(super) label: Option<Word<'a>>,
    pub(super) arguments: Vec<Term<'a>>,
}

#[derive(Clone, Debug)]
pub(crate) enum Atom<'a> {
    /// Such as `emp`.
    Bare(Word<'a>),
    Equal(Term<'a>, Term<'a>),
    Distinct(Term<'a>, Term<'a>),
    PointsTo(Term<'a>, Vec<Term<'a>>),
    Call(Call<'a>),
}

#[derive(Clone, Debug)]
pub(crate) struct Case<'a> {
    pub(super) atoms: Vec<Atom<'a>>,
    /// The `*` or `&` between each two.
    pub(super) connectives: Vec<Word<'a>>,
}

/// `[below] < [above]` or `[below] <= [above]`.
#[derive(Clone, Debug)]
pub(crate) struct Order<'a> {
    pub(super) below: Word<'a>,
    pub(super) strict: bool,
    pub(super) above: Word<'a>,
}

#[derive(Clone, Debug)]
pub(crate) struct Formula<'a> {
    pub(super) orders: Vec<Order<'a>>,
    pub(super) cases: Vec<Case<'a>>,
}

#[derive(Clone, Debug)]
pub(crate) struct Rule<'a> {
    pub(super) body: Case<'a>,
    pub(super) head: Call<'a>,
}

/// A definition, which has at least one rule.
#[derive(Clone, Debug)]
pub(crate) struct Block<'a> {
    pub(super) name: Word<'a>,
    pub(super) rules: Vec<Rule<'a>>,
}
