//! What a run asks of its surroundings, and what it tells them.

use std::convert::Infallible;
use std::ops::RangeInclusive;

use hornpipe_logic::Int;
use serde::{Deserialize, Serialize};

use crate::{Chooser, ExprId, Integers, Primitive, VarId};

/// Supplies a run's inputs, and may follow them through it.
///
/// A symbol is the domain's own account of how an integer, a character, a Boolean, a length or
/// a constructor depends on its answers. Symbols never influence the run.
pub trait Domain {
    /// How a value depends on the answers.
    type Symbol: Copy;

    /// Answers `question`. `None`, or an answer that it does not admit, ends the run.
    fn answer(&mut self, question: &Question) -> Option<Operand<Self::Symbol>>;

    /// The symbol of `primitive` applied to operands of which at least one has a symbol.
    fn derive(
        &mut self,
        _primitive: Primitive,
        _operands: &[Operand<Self::Symbol>],
    ) -> Option<Self::Symbol> {
        None
    }

    /// Notes that the rest of the run relies on `symbol` having this value, as a condition, an
    /// index or a length. `site` numbers the instruction that looks at it.
    fn decide(&mut self, _symbol: Self::Symbol, _value: i64, _site: u32) {}

    /// Notes that a function is about to start. Saying so stops the run there.
    fn stops_at(&mut self, _start: Start) -> bool {
        false
    }
}

/// The start of a function's body.
#[derive(Clone, Copy, Debug)]
pub struct Start {
    /// Numbers the function.
    pub function: u32,
    /// The variable that it is bound to.
    pub name: Option<VarId>,
    /// The call, unless it applies a result to arguments that were left over.
    pub call: Option<ExprId>,
    /// The number of frames below it.
    pub depth: usize,
    /// Whether it takes the place of its caller's frame.
    pub is_tail: bool,
}

impl Start {
    /// Whether the function that began at `earlier` has yet to return, given that it had not at the
    /// start before this one. A tail call counts as part of its caller.
    pub fn is_within(&self, earlier: &Start) -> bool {
        self.depth + usize::from(self.is_tail) > earlier.depth
    }
}

/// An integer and its symbol. Booleans are 0 and 1.
#[derive(Clone, Debug)]
pub struct Operand<S> {
    /// Its value in this run.
    pub value: Int,
    /// How it depends on the answers, if it does.
    pub symbol: Option<S>,
}

/// The domain without symbols, whose answers come from a function.
pub struct Concrete<F>(pub F);

impl<F: FnMut(&Question) -> Option<Int>> Domain for Concrete<F> {
    type Symbol = Infallible;

    fn answer(&mut self, question: &Question) -> Option<Operand<Infallible>> {
        Some(Operand { value: self.0(question)?, symbol: None })
    }
}

/// A request for one integer, from which a value or a part of one is built.
///
/// Zero is always admitted and gives the simplest value.
#[derive(Clone, Copy, Debug)]
pub struct Question<'a> {
    /// What the answer stands for.
    pub expected: Expected,
    /// Who wants the value.
    pub source: &'a Source,
    /// A hash of the position: which argument or choice, and the way down to this part of it.
    /// Unlike the order of questions, it does not change with the sizes of other values.
    pub place: u64,
}

/// Who wants a value.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Source {
    /// The entry, as an argument.
    Argument,
    /// A call of a function that was itself an input.
    Function,
    /// A call, for a ghost that its `requires` leaves open.
    Ghost,
    /// The program, as a nondeterministic choice.
    Chooser(Chooser),
}

/// What an answer stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Expected {
    /// An integer.
    Int,
    /// An integer that the program will discard unless it is in `0..n`, for a positive `n`.
    Below(i64),
    /// A Boolean.
    Bool,
    /// A character's code.
    Char,
    /// The bits of a float, as an `i64`.
    Float,
    /// The length of an array or a string.
    Length,
    /// One of this many constructors, counted from the one with the smallest values.
    Constructor(u32),
    /// 0 for a new mutable value, or else which of this many earlier ones is used again.
    Alias(u32),
}

impl Expected {
    /// OCaml's integers.
    pub const MACHINE_INTEGERS: RangeInclusive<i64> = Integers::MIN..=Integers::MAX;

    /// The answers that are admitted, or `None` if all are.
    pub fn range(self, integers: Integers) -> Option<RangeInclusive<i64>> {
        Some(match self {
            Self::Int | Self::Below(_) if integers == Integers::Mathematical => return None,
            Self::Int | Self::Below(_) => Self::MACHINE_INTEGERS,
            Self::Bool => 0..=1,
            Self::Char => 0..=255,
            Self::Float => i64::MIN..=i64::MAX,
            Self::Length => 0..=*Self::MACHINE_INTEGERS.end(),
            Self::Constructor(count) => 0..=i64::from(count) - 1,
            Self::Alias(count) => 0..=i64::from(count),
        })
    }

    /// Whether `answer` is admitted.
    pub fn admits(self, answer: &Int, integers: Integers) -> bool {
        self.range(integers)
            .is_none_or(|range| i64::try_from(answer).is_ok_and(|answer| range.contains(&answer)))
    }
}
