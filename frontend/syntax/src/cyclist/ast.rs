//! Programs as written, and formulas and definitions before it is known which logic they belong to.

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

/// A `.wl` or `.wl2` file.
#[derive(Clone, Debug)]
pub(crate) struct Program<'a> {
    pub(super) fields: Vec<Word<'a>>,
    pub(super) procedures: Vec<Procedure<'a>>,
    /// The precondition and commands of a while program.
    pub(super) script: Option<(Clause<'a>, Vec<Command<'a>>)>,
}

#[derive(Clone, Debug)]
pub(crate) struct Procedure<'a> {
    pub(super) name: Word<'a>,
    pub(super) parameters: Vec<Word<'a>>,
    /// Pairs of a precondition and a postcondition.
    pub(super) contracts: Vec<(Clause<'a>, Clause<'a>)>,
    pub(super) body: Vec<Command<'a>>,
    /// The closing brace.
    pub(super) end: Span,
}

/// A precondition or a postcondition.
#[derive(Clone, Debug)]
pub(crate) struct Clause<'a> {
    pub(super) formula: Formula<'a>,
    pub(super) span: Span,
}

#[derive(Clone, Debug)]
pub(crate) struct Command<'a> {
    pub(super) kind: CommandKind<'a>,
    /// Of an `if` or a `while`, only as far as the end of its condition.
    pub(super) span: Span,
}

#[derive(Clone, Debug)]
pub(crate) enum CommandKind<'a> {
    Skip,
    /// `return` or `stop`
    Return,
    Assign(Word<'a>, Word<'a>),
    Load(Word<'a>, Field<'a>),
    Store(Field<'a>, Word<'a>),
    New(Word<'a>),
    Free(Word<'a>),
    Call(Word<'a>, Vec<Word<'a>>),
    Assert(Formula<'a>),
    If(Condition<'a>, Vec<Command<'a>>, Vec<Command<'a>>),
    While(Condition<'a>, Vec<Command<'a>>),
}

/// `cell.name`
#[derive(Clone, Copy, Debug)]
pub(crate) struct Field<'a> {
    pub(super) cell: Word<'a>,
    pub(super) name: Word<'a>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Condition<'a> {
    /// `*`
    Either,
    Equal(Word<'a>, Word<'a>),
    Distinct(Word<'a>, Word<'a>),
}
