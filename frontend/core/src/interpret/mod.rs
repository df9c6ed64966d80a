//! The interpreter, which says what a program means.
//!
//! A program is compiled to [`Code`] once and run on a [`Machine`] any number of times. All that
//! a run does not determine itself (arguments, `read_int ()`, the results of function arguments)
//! is built from the integers with which a [`Domain`] answers [`Question`]s. So a list of
//! integers describes a run, and no list describes an ill-typed one. That includes the heap and
//! the history from which the entry of a specification starts.

mod code;
mod compare;
mod compile;
mod contract;
mod domain;
mod failure;
mod input;
mod machine;
mod primitive;
mod print;
mod reach;
mod trace;
mod value;

pub use code::Code;
pub use contract::{Breach, InitialHeap, Misuse, OpenCall, ShownCell};
pub use domain::{Concrete, Domain, Expected, Operand, Question, Source, Start};
pub use failure::{
    Call, Choice, Ending, Failure, Invocation, Witness, explain, run, run_with_trace,
};
pub use machine::turn::{Circuit, Divergence, Lasso, NoTurn, Turn};
pub use machine::{Limits, Machine, Outcome, Stop, Undetermined};
pub use print::Audience;
