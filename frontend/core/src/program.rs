//! Whole programs: their definitions, entries and checks.

use std::collections::BTreeMap;

use hornpipe_logic::{CheckId, Diagnostic, Name, Span};
use index_vec::IndexVec;
use serde::{Deserialize, Serialize};

use crate::{
    Binding, Expr, ExprId, Predicate, PredicateId, Specification, SpecificationId, TypeId, TypeVar,
    Types, VarId,
};

/// A closed, well-typed program.
///
/// A run evaluates `top_level` in order, then the body of one entry, if there is any.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Program {
    /// Every type that is mentioned.
    pub types: Types,
    /// Every variable.
    pub variables: IndexVec<VarId, Variable>,
    /// Every expression.
    pub exprs: IndexVec<ExprId, Expr>,
    /// Every place that can fail.
    pub checks: IndexVec<CheckId, Check>,
    /// The definitions of all files and modules, with the library functions that they use.
    pub top_level: Vec<Binding>,
    /// The calls that must be safe.
    pub entries: Vec<Entry>,
    /// What `int` means.
    pub integers: Integers,
    /// The predicates of heap formulas.
    pub predicates: IndexVec<PredicateId, Predicate>,
    /// The contracts that are not wholly lowered to code.
    pub specifications: IndexVec<SpecificationId, Specification>,
    /// The check of each expression that may use or free a cell: a `GetField` or `SetField`, a
    /// `Match` or `Try` (one for all its patterns), a comparison that looks inside cells, or a `Free`.
    /// The terms of specifications and predicates have none, but the functions that they call may.
    pub accesses: BTreeMap<ExprId, CheckId>,
    /// What is allowed but probably a mistake.
    pub warnings: Vec<Diagnostic>,
}

/// What `int` means.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Integers {
    /// Unbounded.
    #[default]
    Mathematical,
    /// OCaml's 63 bits, wrapping on overflow.
    Wrapping,
}

/// What is known of a variable.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Variable {
    /// Its name in the source, with the module's path if it has one.
    pub name: Name,
    /// Its type.
    pub ty: TypeId,
    /// The variables of `ty` that each use may instantiate. Only a [`Binding`] has any, and
    /// inside a recursive one they stand for themselves.
    pub generalised: Vec<TypeVar>,
    /// Who wrote it.
    pub origin: Origin,
    /// Where it is bound.
    pub span: Span,
    /// A check that holds if the calls of this recursive function cannot nest for ever.
    pub termination: Option<CheckId>,
}

impl Variable {
    /// The name of the function that a `while` loop becomes.
    pub const WHILE: &str = "while";
    /// The same for a `for` loop.
    pub const FOR: &str = "for";
}

/// Who wrote a variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Origin {
    /// The program's author.
    User,
    /// The library model.
    Library,
    /// The front end: a temporary, a loop, or a contract's wrapper.
    Generated,
}

/// A call with arbitrary arguments.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry {
    /// The function, as a caller at the end of the file names it.
    pub name: Name,
    /// Its arguments, which range over all values of their types. These have no type variables.
    pub inputs: Vec<Input>,
    /// The call, in the scope of the top level and the inputs.
    pub body: ExprId,
    /// The function's specification. The inputs, of which the first are its parameters, the heap
    /// and the history then range over those that meet it. Without a heap contract, every cell
    /// among the inputs may be used.
    pub specification: Option<SpecificationId>,
}

/// An argument of an [`Entry`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Input {
    /// The variable that holds it.
    pub var: VarId,
    /// What a caller writes before it, such as `~high:` or `?low:`.
    pub label: Option<Name>,
}

/// A place in the user's code that can fail.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Check {
    /// How it fails.
    pub kind: CheckKind,
    /// Where it is.
    pub span: Span,
}

/// How a [`Check`] fails.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum CheckKind {
    /// `assert`
    Assertion,
    /// A pattern match that leaves out some value.
    MissingCase,
    /// `/` or `mod`
    DivisionByZero,
    /// An array or string access.
    IndexOutOfBounds,
    /// `raise`, `failwith` or `invalid_arg`
    Raise,
    /// A reference to the library function of this name, which can raise.
    Library(Name),
    /// A call that must meet the `requires` clause at this place.
    Requires(Span),
    /// An `ensures` clause.
    Ensures,
    /// The use of a cell, which must be neither freed nor outside the footprint of a call.
    Access,
    /// `free`
    Free,
    /// A call that must meet the `requires` at this place, of a heap contract.
    HeapRequires(Span),
    /// The `ensures` of a heap contract.
    HeapEnsures,
    /// A heap contract, whose `ensures` must leave out no cell.
    Leak,
    /// A call that must meet the `after` clause at this place.
    After(Span),
    /// An `emits` clause.
    Emits,
    /// A `satisfies` clause.
    Satisfies,
    /// A loop or a recursive function, which must end.
    Termination,
}

/// The kinds of reasoning that checks need.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Aspect {
    /// It is code, so [`translate`](crate::translate) has a query for it wherever it can fail. The
    /// clauses say nothing of the other aspects.
    Assertions,
    /// Ownership of cells, and heap contracts.
    Heap,
    /// Traces.
    Temporal,
    /// Runs that never end.
    Termination,
}

impl CheckKind {
    /// The kind of reasoning that it needs.
    pub fn aspect(&self) -> Aspect {
        use CheckKind::*;
        match self {
            Assertion | MissingCase | DivisionByZero | IndexOutOfBounds | Raise | Library(_)
            | Requires(_) | Ensures => Aspect::Assertions,
            Access | Free | HeapRequires(_) | HeapEnsures | Leak => Aspect::Heap,
            After(_) | Emits | Satisfies => Aspect::Temporal,
            Termination => Aspect::Termination,
        }
    }
}

impl Program {
    /// The checks of one aspect.
    pub fn checks_of(&self, aspect: Aspect) -> impl Iterator<Item = CheckId> {
        self.checks.indices().filter(move |check| self.checks[*check].kind.aspect() == aspect)
    }
}

impl std::ops::Index<ExprId> for Program {
    type Output = Expr;

    fn index(&self, id: ExprId) -> &Expr {
        &self.exprs[id]
    }
}

impl std::ops::Index<VarId> for Program {
    type Output = Variable;

    fn index(&self, id: VarId) -> &Variable {
        &self.variables[id]
    }
}
