//! Runs pointer programs on concrete heaps, and so checks the evidence that one fails.
//!
//! Values are only compared, and cells are told apart by their width, as in Cyclist's programs.
//! The model checker judges a contract at each call and return, and in between the callee has
//! only the cells of its precondition.

mod contracts;
mod formula;
mod machine;
mod recurrence;

use std::time::Instant;

use hornpipe_logic::heap::Constant;
use hornpipe_logic::pointer::{Cells, Point, ProcedureId, Program, Run};
use hornpipe_logic::{Cause, CheckId, Span};

pub use self::machine::{Interpreter, Machine};

/// A choice that a run must make.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Question {
    /// Which of so many open branches, counted from zero?
    Branch(u64),
    /// Which address, or nil for zero? This one and all above it are new to the run.
    Value(u64),
    /// Which address for a new cell? This one and all above it are new to the run.
    Address(u64),
}

impl Question {
    /// The first branch, or an address that is new.
    pub fn plainest(self) -> u64 {
        match self {
            Self::Branch(_) => 0,
            Self::Value(fresh) | Self::Address(fresh) => fresh,
        }
    }
}

/// How a run ends.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ending {
    /// It returns or stops, with the final values of the first procedure's variables and this heap.
    Finished(Vec<Option<Constant>>, Cells),
    /// A check fails.
    Failed(Box<Failure>),
    /// Neither.
    Stopped(Stop),
}

/// Why a run shows nothing.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Stop {
    /// It does not start as the procedure requires.
    #[error("the heap does not meet the precondition: {0}")]
    Unfit(String),
    /// A choice has no answer, or one that is not allowed.
    #[error("the run is outside what is claimed")]
    Discarded,
    /// It has taken all the steps that it was given.
    #[error("the run is too long")]
    OutOfSteps,
    /// The interpreter or the model checker cannot go on.
    #[error("{0}")]
    Undecided(#[from] Cause),
}

/// A failing run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    /// The check that fails.
    pub check: CheckId,
    /// How.
    pub fault: Fault,
    /// The calls that have not returned, from the outermost.
    pub calls: Vec<Step>,
    /// The last steps before the failure.
    pub steps: Vec<Step>,
    /// How many steps came before those.
    pub omitted: u64,
    /// Each variable that was read before it was assigned, and the step that read it.
    pub guesses: Vec<(u32, Step)>,
    /// The cells that the failing procedure has at the end.
    pub cells: Cells,
}

/// What goes wrong.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fault {
    /// Nil is used as a cell.
    Nil,
    /// A cell is used that was freed at this place.
    Freed(Constant, Span),
    /// A cell is used that belongs to a caller.
    Foreign(Constant),
    /// An address is used that never had a cell.
    Dangling(Constant),
    /// A cell is used that lacks the field.
    Narrow(Constant),
    /// A formula does not hold, for this reason.
    Unmet(String),
    /// A postcondition holds only with cells left over.
    Leak(String),
    /// So many of the last steps can be repeated for ever.
    Repeats(u64),
    /// The command is a `Fail`.
    Explicit,
}

/// A command that was carried out.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Step {
    /// Its procedure.
    pub procedure: ProcedureId,
    /// Its place there.
    pub point: Point,
    /// The values of its operands, then those that it assigned. A branch has none.
    pub values: Vec<Constant>,
    /// The position of the successor that was taken.
    pub case: usize,
}

/// Carries out `run`, and describes the failure if it is the one claimed.
pub fn replay(program: &Program, run: &Run, deadline: Instant) -> Result<Failure, Cause> {
    let mut answers = run.answers.iter().copied();
    let ending = Interpreter::new(program, deadline).run(&run.start, &mut |_| answers.next());
    Err(Cause::Unconfirmed(match ending {
        Ending::Failed(failure) if failure.check == run.check => return Ok(*failure),
        Ending::Stopped(Stop::Undecided(cause)) => return Err(cause),
        Ending::Failed(_) => "the counterexample fails at another check".into(),
        Ending::Finished(..) => "the counterexample does not fail".into(),
        Ending::Stopped(stop) => stop.to_string(),
    }))
}
