//! Expressions and patterns.

use std::sync::Arc;

use hornpipe_logic::{CheckId, Name, Span};
use serde::{Deserialize, Serialize};

use crate::{CallSite, ConstructorId, SpecificationId, TypeId};

index_vec::define_index_type! {
    /// An [`Expr`]. Each has at most one parent.
    pub struct ExprId = u32;
}
index_vec::define_index_type! {
    /// A variable. Each is bound in one place, or once on each side of an or-pattern.
    pub struct VarId = u32;
}

/// A typed expression.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Expr {
    /// What it does.
    pub kind: ExprKind,
    /// Its type. For a use of a polymorphic variable, this is the instance that is used.
    pub ty: TypeId,
    /// Where it was written. Library code has the place of the user's reference to it.
    pub span: Span,
}

/// The forms of expression. Every list of operands is evaluated from last to first.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum ExprKind {
    /// A constant.
    Literal(Literal),
    /// A variable.
    Var(VarId),
    /// `fun x y -> body`, with at least one parameter. Nothing runs until all are supplied.
    Function(Vec<VarId>, ExprId),
    /// A function, evaluated after its arguments, of which it may get too few or too many.
    Apply(ExprId, Vec<ExprId>),
    /// A primitive with exactly its number of operands.
    Primitive(Primitive, Vec<ExprId>),
    /// Bindings in order, then a body. `a; b` binds a variable that nothing uses.
    Let(Vec<Binding>, ExprId),
    /// A conditional; `&&` and `||` are written with it.
    If(ExprId, ExprId, ExprId),
    /// A tuple, or `()`.
    Tuple(Vec<ExprId>),
    /// A constructor or a record, with its fields in order of declaration.
    Construct(ConstructorId, Vec<ExprId>),
    /// `[| a; b |]`
    Array(Vec<ExprId>),
    /// Reads a field of a value that is known to have this constructor.
    GetField(ExprId, ConstructorId, usize),
    /// `block.field <- value`; the value is evaluated first.
    SetField {
        /// A value that is known to have `constructor`.
        block: ExprId,
        /// Its constructor.
        constructor: ConstructorId,
        /// The position of a mutable field.
        field: usize,
        /// What is stored.
        value: ExprId,
    },
    /// Takes the first arm that matches. The arms leave out no value.
    Match(ExprId, Vec<Arm>),
    /// Runs the body. An exception that no arm matches goes on, still blamed on its own check.
    Try(ExprId, Vec<Arm>),
    /// Raises an exception. The check fails if it escapes an entry.
    Raise(ExprId, Blame),
    /// Breaks a contract. The check fails at once, and no handler runs.
    Violate(Blame),
    /// Ends the run without failure: its inputs or choices are outside what is claimed.
    Discard,
    /// Ends the run without failure, and with it the trace of each call that has not returned.
    Exit,
    /// Any value of the expression's type, chosen anew each time.
    Choose(Chooser),
    /// The whole body of the function that has this specification.
    Specified(SpecificationId, ExprId),
    /// A call that must meet a specification: an [`ExprKind::Apply`] of its function to one variable
    /// for each parameter. Every reference to the function is one, but for that of its entry.
    Guarded(CallSite, ExprId),
}

/// The check that a failure is charged to.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Blame {
    /// The check.
    pub check: CheckId,
    /// Values that explain the failure, such as `index` and `length`.
    pub details: Vec<(Name, VarId)>,
}

/// What asks for a nondeterministic value.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Chooser {
    /// `read_int ()`
    ReadInt,
    /// `Random.bool ()`
    RandomBool,
    /// `Random.int n`. The code around it discards the values that are out of range.
    RandomInt,
    /// An `external` of this name.
    External(Name),
    /// A quantifier or a ghost argument of a contract.
    Contract,
    /// Whether a run turns aside to check a clause that may not end, and stops there.
    Aside,
    /// A field of a cyclic `let rec`, which is assigned before anything reads it. No run asks.
    Placeholder,
}

/// A constant.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Literal {
    /// An integer, or a character's code.
    Int(i64),
    /// A Boolean.
    Bool(bool),
    /// A string's bytes.
    String(Arc<[u8]>),
    /// A float.
    Float(f64),
}

/// A definition, at the top level or in a [`ExprKind::Let`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Binding {
    /// `let x = e`. The variable may be generalised although `e` has effects, which happen once
    /// however many instances of it are used.
    Value(VarId, ExprId),
    /// Functions that all call each other: a strongly connected part of a `let rec`. Each
    /// expression is a [`ExprKind::Function`].
    Recursive(Vec<(VarId, ExprId)>),
}

/// `pattern when guard -> body`
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Arm {
    /// What the value must look like.
    pub pattern: Pattern,
    /// What must also hold.
    pub guard: Option<ExprId>,
    /// The result.
    pub body: ExprId,
}

/// A pattern. Its variables are not polymorphic.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Pattern {
    /// `_`
    Any,
    /// `p as x`; a plain variable is `_ as x`.
    Bind(VarId, Box<Pattern>),
    /// A constant.
    Literal(Literal),
    /// The characters from one code to another, both included.
    Range(u8, u8),
    /// A tuple.
    Tuple(Vec<Pattern>),
    /// A constructor or a record, with a pattern for every field.
    Construct(ConstructorId, Vec<Pattern>),
    /// An array of exactly this length.
    Array(Vec<Pattern>),
    /// `p | q`, tried in that order.
    Or(Box<Pattern>, Box<Pattern>),
}

/// Operations that never raise. The front end guards the partial ones with a check.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Primitive {
    /// `a + b`
    Add,
    /// `a - b`
    Subtract,
    /// `a * b`
    Multiply,
    /// `a / b`, truncating, for `b <> 0`.
    Divide,
    /// `a mod b`, with the sign of `a`, for `b <> 0`.
    Remainder,
    /// `not a`
    Not,
    /// `a = b`, at any type.
    Equal,
    /// `a < b`, at any type.
    Less,
    /// `a <= b`, at any type.
    LessEqual,
    /// `a > b`, at any type.
    Greater,
    /// `a >= b`, at any type.
    GreaterEqual,
    /// `compare a b`: -1, 0 or 1.
    Compare,
    /// `a == b`
    Same,
    /// `a = b` in a contract, where the type may hold cells: as [`Self::Equal`], but cells are
    /// compared by their addresses, and so are not used.
    Identical,
    /// The operand itself: `Char.code`, and `Char.chr` within range.
    Identity,
    /// `Array.make n x`, for `n >= 0`.
    ArrayMake,
    /// `Array.length a`
    ArrayLength,
    /// `a.(i)`, within bounds.
    ArrayGet,
    /// `a.(i) <- x`, within bounds.
    ArraySet,
    /// `String.length s`
    StringLength,
    /// `s.[i]`, within bounds.
    StringGet,
    /// `s ^ t`
    StringConcat,
    /// `String.make n c`, for `n >= 0`.
    StringMake,
    /// `String.sub s start length`, within bounds.
    StringSub,
    /// `event name`, which adds the string to the trace.
    Event,
    /// `free x`, which fails at its check in [`Program::accesses`](crate::Program::accesses) unless
    /// `x` is a cell that may be used.
    Free,
    /// An operation that the interpreter computes and about whose result proofs assume nothing.
    Opaque(Opaque),
}

/// See [`Primitive::Opaque`]. Each is named after the OCaml function that it computes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the names are OCaml's")]
pub enum Opaque {
    Land,
    Lor,
    Lxor,
    Lsl,
    Lsr,
    Asr,
    FloatAdd,
    FloatSubtract,
    FloatMultiply,
    FloatDivide,
    FloatPower,
    FloatNegate,
    AbsFloat,
    Sqrt,
    Exp,
    Log,
    Sin,
    Cos,
    Tan,
    Asin,
    Acos,
    Atan,
    Log10,
    Atan2,
    ModFloat,
    Round,
    Floor,
    Ceil,
    FloatOfInt,
    IntOfFloat,
    StringOfInt,
    StringOfFloat,
    /// `Printf.sprintf "%.*f" digits x`
    FormatFloat,
}
