//! The syntax tree. It lives in an arena, so every part is `Copy` and no depth is costly to drop.

use std::fmt;

pub(crate) use hornpipe_logic::Quantifier;
use hornpipe_logic::Span;

use super::temporal::Unread;

/// A piece of syntax and its place, which includes any parentheses around it.
pub(crate) struct Node<'a, Kind> {
    pub kind: &'a Kind,
    pub span: Span,
}

impl<Kind> Clone for Node<'_, Kind> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<Kind> Copy for Node<'_, Kind> {}

pub(crate) type Expr<'a> = Node<'a, ExprKind<'a>>;
pub(crate) type Pattern<'a> = Node<'a, PatternKind<'a>>;
pub(crate) type Type<'a> = Node<'a, TypeKind<'a>>;
pub(crate) type Item<'a> = Node<'a, ItemKind<'a>>;
pub(crate) type Effect<'a> = Node<'a, EffectKind<'a>>;
pub(crate) type Module<'a> = Node<'a, ModuleKind<'a>>;
pub(crate) type Signature<'a> = Node<'a, SignatureKind<'a>>;
pub(crate) type Specification<'a> = Node<'a, SpecificationKind<'a>>;

#[derive(Clone, Copy)]
pub(crate) struct Name<'a> {
    pub text: &'a str,
    pub span: Span,
}

/// A name, after the modules that lead to it.
#[derive(Clone, Copy)]
pub(crate) struct Path<'a> {
    pub modules: &'a [&'a str],
    pub name: &'a str,
    pub span: Span,
}

impl<'a> From<Name<'a>> for Path<'a> {
    fn from(name: Name<'a>) -> Self {
        Self { modules: &[], name: name.text, span: name.span }
    }
}

impl fmt::Display for Path<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.modules.iter().try_for_each(|module| write!(f, "{module}."))?;
        f.write_str(self.name)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Constant<'a> {
    Int(i64),
    Bool(bool),
    Char(u8),
    Float(f64),
    String(&'a [u8]),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Label<'a> {
    None,
    Named(&'a str),
    Optional(&'a str),
}

impl<'a> Label<'a> {
    pub(crate) fn name(self) -> Option<&'a str> {
        match self {
            Self::None => None,
            Self::Named(name) | Self::Optional(name) => Some(name),
        }
    }

    pub(crate) fn is_optional(self) -> bool {
        matches!(self, Self::Optional(_))
    }
}

/// What a caller writes before the argument.
impl fmt::Display for Label<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::None => Ok(()),
            Self::Named(name) => write!(f, "~{name}:"),
            Self::Optional(name) => write!(f, "?{name}:"),
        }
    }
}

pub(crate) type Argument<'a> = (Label<'a>, Expr<'a>);

#[derive(Clone, Copy)]
pub(crate) enum ExprKind<'a> {
    Constant(Constant<'a>),
    Variable(Path<'a>),
    Apply(Expr<'a>, &'a [Argument<'a>]),
    Infix(Expr<'a>, Name<'a>, Expr<'a>),
    /// What `and*` makes of two bindings: a call, but from left to right.
    Paired(Expr<'a>, Name<'a>, Expr<'a>),
    /// `fun parameters -> body`, with one parameter or more.
    Fun(&'a [Parameter<'a>], Expr<'a>),
    Function(&'a [Case<'a>]),
    Let(Bindings<'a>, Expr<'a>),
    LetModule(Name<'a>, Module<'a>, Expr<'a>),
    LetException(ConstructorDeclaration<'a>, Expr<'a>),
    Open(Module<'a>, Expr<'a>),
    /// Statements, then the result.
    Sequence(&'a [Expr<'a>], Expr<'a>),
    If(Expr<'a>, Expr<'a>, Option<Expr<'a>>),
    Match(Expr<'a>, &'a [Case<'a>]),
    Try(Expr<'a>, &'a [Case<'a>]),
    While(Expr<'a>, Expr<'a>),
    For(ForLoop<'a>),
    Assert(Expr<'a>),
    Lazy(Expr<'a>),
    Tuple(&'a [Expr<'a>]),
    /// `[a; b]`, or with a tail `a :: b :: tail`.
    List(&'a [Expr<'a>], Option<Expr<'a>>),
    Array(&'a [Expr<'a>]),
    Construct(Path<'a>, Option<Expr<'a>>),
    /// `{ base with fields }`
    Record(Option<Expr<'a>>, &'a [(Path<'a>, Expr<'a>)]),
    Field(Expr<'a>, Path<'a>),
    SetField(Expr<'a>, Path<'a>, Expr<'a>),
    Annotated(Expr<'a>, Type<'a>),
    /// Only the words of a contract lead here.
    Logic(Logic<'a>),
}

#[derive(Clone, Copy)]
pub(crate) struct ForLoop<'a> {
    pub counter: Name<'a>,
    pub first: Expr<'a>,
    pub upwards: bool,
    pub last: Expr<'a>,
    pub body: Expr<'a>,
}

#[derive(Clone, Copy)]
pub(crate) enum Logic<'a> {
    Not(Expr<'a>),
    Implies(Expr<'a>, Expr<'a>),
    Equivalent(Expr<'a>, Expr<'a>),
    Quantified(Quantifier, &'a [Binder<'a>], Expr<'a>),
    Old(Expr<'a>),
    /// `a ** b`
    Separate(Expr<'a>, Expr<'a>),
    /// `address |-> contents`
    PointsTo(Expr<'a>, Expr<'a>),
    /// `_`
    Wildcard,
}

/// A variable of a quantifier, or a ghost.
pub(crate) type Binder<'a> = (Name<'a>, Option<Type<'a>>);

#[derive(Clone, Copy)]
pub(crate) enum EffectKind<'a> {
    Event(&'a [u8]),
    Any,
    /// With no parts, `emp`.
    Sequence(&'a [Effect<'a>]),
    /// With no parts, `bot`.
    Union(&'a [Effect<'a>]),
    Power(Effect<'a>, Exponent<'a>),
    /// `guard && effect`
    Guarded(Expr<'a>, Effect<'a>),
}

#[derive(Clone, Copy)]
pub(crate) enum Exponent<'a> {
    Star,
    Omega,
    Count(Expr<'a>),
}

/// `predicate name parameters = body`
#[derive(Clone, Copy)]
pub(crate) struct Predicate<'a> {
    pub name: Name<'a>,
    pub parameters: &'a [Pattern<'a>],
    pub body: Expr<'a>,
}

#[derive(Clone, Copy)]
pub(crate) struct Parameter<'a> {
    /// Where it starts, with its label.
    pub start: u32,
    pub label: Label<'a>,
    pub pattern: Pattern<'a>,
    pub default: Option<Expr<'a>>,
}

impl<'a> From<Pattern<'a>> for Parameter<'a> {
    fn from(pattern: Pattern<'a>) -> Self {
        Self { start: pattern.span.start, label: Label::None, pattern, default: None }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Case<'a> {
    pub pattern: Pattern<'a>,
    pub guard: Option<Expr<'a>>,
    pub body: Expr<'a>,
}

/// `let [rec] a = ... and b = ...`
#[derive(Clone, Copy)]
pub(crate) struct Bindings<'a> {
    pub recursive: bool,
    pub has_attribute: bool,
    pub each: &'a [Binding<'a>],
}

#[derive(Clone, Copy)]
pub(crate) struct Binding<'a> {
    pub pattern: Pattern<'a>,
    /// The variables before the dot in `let f : 'a 'b. t = ...`.
    pub universals: &'a [&'a str],
    pub value: Expr<'a>,
    pub contract: Option<&'a Contract<'a>>,
}

#[derive(Clone, Copy)]
pub(crate) struct Contract<'a> {
    pub header: Option<Header<'a>>,
    pub clauses: &'a [(Clause<'a>, Span)],
    pub span: Span,
}

/// `result = function parameters [ghosts]`
#[derive(Clone, Copy)]
pub(crate) struct Header<'a> {
    pub result: Option<Pattern<'a>>,
    pub function: Name<'a>,
    pub parameters: &'a [Parameter<'a>],
    pub ghosts: &'a [Binder<'a>],
}

#[derive(Clone, Copy)]
pub(crate) enum Clause<'a> {
    Requires(Expr<'a>),
    Ensures(Expr<'a>),
    Raises(Pattern<'a>),
    After(Effect<'a>),
    Emits(Effect<'a>),
    /// It is read when it is elaborated, as a formula cannot live in the arena.
    Satisfies(&'a Unread<'a>),
}

#[derive(Clone, Copy)]
pub(crate) enum PatternKind<'a> {
    Any,
    Variable(Name<'a>),
    Alias(Pattern<'a>, Name<'a>),
    Constant(Constant<'a>),
    Range(u8, u8),
    Tuple(&'a [Pattern<'a>]),
    /// `[a; b]`, or with a tail `a :: b :: tail`.
    List(&'a [Pattern<'a>], Option<Pattern<'a>>),
    Array(&'a [Pattern<'a>]),
    Construct(Path<'a>, Option<Pattern<'a>>),
    Record(&'a [(Path<'a>, Pattern<'a>)]),
    Or(Pattern<'a>, Pattern<'a>),
    Annotated(Pattern<'a>, Type<'a>),
    Exception(Pattern<'a>),
}

#[derive(Clone, Copy)]
pub(crate) enum TypeKind<'a> {
    Any,
    Variable(&'a str),
    Arrow(Label<'a>, Type<'a>, Type<'a>),
    Tuple(&'a [Type<'a>]),
    Named(Path<'a>, &'a [Type<'a>]),
}

#[derive(Clone, Copy)]
pub(crate) struct TypeParameter<'a> {
    pub name: &'a str,
    /// Whether it is marked `+`.
    pub covariant: bool,
}

/// `type parameters name = manifest = definition`
#[derive(Clone, Copy)]
pub(crate) struct TypeDeclaration<'a> {
    pub name: Name<'a>,
    pub parameters: &'a [TypeParameter<'a>],
    pub manifest: Option<Type<'a>>,
    pub definition: Option<Definition<'a>>,
}

#[derive(Clone, Copy)]
pub(crate) struct TypeDeclarations<'a> {
    pub recursive: bool,
    pub each: &'a [TypeDeclaration<'a>],
}

#[derive(Clone, Copy)]
pub(crate) enum Definition<'a> {
    Variant(&'a [ConstructorDeclaration<'a>]),
    Record(&'a [FieldDeclaration<'a>]),
}

#[derive(Clone, Copy)]
pub(crate) struct ConstructorDeclaration<'a> {
    pub name: Name<'a>,
    pub payload: Payload<'a>,
}

#[derive(Clone, Copy)]
pub(crate) enum Payload<'a> {
    Positional(&'a [Type<'a>]),
    Record(&'a [FieldDeclaration<'a>]),
}

#[derive(Clone, Copy)]
pub(crate) struct FieldDeclaration<'a> {
    pub name: Name<'a>,
    pub mutable: bool,
    pub ty: Type<'a>,
}

#[derive(Clone, Copy)]
pub(crate) enum ItemKind<'a> {
    Let(Bindings<'a>),
    Expr(Expr<'a>),
    /// A name, its type and the primitive's name.
    External(Name<'a>, Type<'a>, &'a [u8]),
    Types(TypeDeclarations<'a>),
    Exception(ConstructorDeclaration<'a>),
    ExceptionAlias(Name<'a>, Path<'a>),
    Module(Name<'a>, Module<'a>),
    Signature(Name<'a>, Signature<'a>),
    Open(Module<'a>),
    Include(Module<'a>),
    /// Predicates that may refer to each other.
    Predicates(&'a [Predicate<'a>]),
}

#[derive(Clone, Copy)]
pub(crate) enum ModuleKind<'a> {
    Path(Path<'a>),
    Structure(&'a [Item<'a>]),
    Functor(FunctorParameter<'a>, Module<'a>),
    Apply(Module<'a>, Module<'a>),
    Sealed(Module<'a>, Signature<'a>),
}

pub(crate) type FunctorParameter<'a> = (Name<'a>, Signature<'a>);

#[derive(Clone, Copy)]
pub(crate) enum SignatureKind<'a> {
    Path(Path<'a>),
    Specifications(&'a [Specification<'a>]),
    With(Signature<'a>, &'a [TypeConstraint<'a>]),
}

/// `with type parameters path = manifest`
#[derive(Clone, Copy)]
pub(crate) struct TypeConstraint<'a> {
    pub path: Path<'a>,
    pub parameters: &'a [TypeParameter<'a>],
    pub manifest: Type<'a>,
    /// Whether it is written `:=`, which removes the type from the signature.
    pub destructive: bool,
}

#[derive(Clone, Copy)]
pub(crate) enum SpecificationKind<'a> {
    Value(Name<'a>, Type<'a>),
    External(Name<'a>, Type<'a>),
    Types(TypeDeclarations<'a>),
    Exception(ConstructorDeclaration<'a>),
    Module(Name<'a>, Signature<'a>),
    Open(Module<'a>),
    Include(Signature<'a>),
}
