//! What a run may use, and how it ends.

use hornpipe_logic::CheckId;
use serde::{Deserialize, Serialize};

/// How much one run may use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Limits {
    /// Instructions, with extra ones for work on long arrays, strings and integers.
    pub steps: u64,
    /// Calls that have not returned. Tail calls do not count.
    pub depth: u32,
    /// Cells of 16 bytes that are allocated over the whole run, and cells on the stack.
    pub cells: u32,
}

impl Default for Limits {
    /// Some seconds, and about a gigabyte.
    fn default() -> Self {
        Self { steps: 2_000_000_000, depth: 4_000_000, cells: 1 << 25 }
    }
}

/// How a run ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// It returned.
    Returned,
    /// It failed.
    Failed {
        /// The check that is blamed.
        check: CheckId,
        /// The number of steps before the one that raised the exception or broke the contract.
        step: u64,
    },
    /// It did neither.
    Stopped(Stop),
}

/// Why a run neither returns nor fails.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error, Serialize, Deserialize)]
pub enum Stop {
    /// See [`Limits::steps`].
    #[error("the run reached its limit on steps")]
    Steps,
    /// See [`Limits::depth`].
    #[error("the run reached its limit on nested calls")]
    Depth,
    /// See [`Limits::cells`].
    #[error("the run reached its limit on allocation")]
    Allocation,
    /// See [`ExprKind::Discard`](crate::ExprKind::Discard).
    #[error("an input or a choice is outside what the program allows")]
    Discarded,
    /// See [`ExprKind::Exit`](crate::ExprKind::Exit).
    #[error("the program calls exit")]
    Exited,
    /// The domain gave no answer that the question admits.
    #[error("the program asked for a value and got none of the right type")]
    Unanswered,
    /// OCaml could go on in more than one way.
    #[error("the result of {0} is not determined")]
    Undetermined(Undetermined),
}

impl Stop {
    /// Whether nothing of the run is left unseen.
    pub fn is_the_end(self) -> bool {
        matches!(self, Self::Discarded | Self::Exited)
    }
}

/// An operation whose result OCaml leaves open, or that is not modelled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the messages say it")]
pub enum Undetermined {
    #[error("`==` on equal immutable values")]
    PhysicalEquality,
    #[error("comparing functions")]
    FunctionComparison,
    #[error("ordering different exceptions")]
    ExceptionOrder,
    #[error("a bit operation or a conversion beyond 63 bits")]
    Bits,
    #[error("an operation that depends on the bits of a `nan`")]
    Nan,
    #[error("a contract with a variable that neither the heap nor an equation fixes")]
    Contract,
    #[error("an operation on a value that it is not defined for")]
    IllFormed,
}
