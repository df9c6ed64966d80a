//! An automatic verifier for OCaml, and a solver for constrained Horn clauses.
//!
//! A [`Verifier`] keeps the worker processes in which the engines run. It gives a [`Task`] for each
//! input, whose methods take source or clauses and give outcomes with checked evidence.
//!
//! ```no_run
//! use hornpipe::report::Verdict;
//! use hornpipe::{Budget, Input, Program, Verifier, VerifyOptions, Worker};
//!
//! let verifier = Verifier::new(Worker::this_program().unwrap());
//! let program = Program::new(Input::text("a.ml", "let main x = assert (abs x >= 0)"));
//! let task = verifier.task(Budget::default());
//! let found = task.verify(&program, VerifyOptions::default()).unwrap();
//! assert_eq!(found.report.verdict, Verdict::Safe);
//! ```
//!
//! The program must be able to find Z3's shared library; `docs/library.md` says how.

mod api;
#[doc(hidden)]
pub mod backend;
#[doc(hidden)]
pub mod bench;
mod ladder;
mod limits;
mod memory;
mod observer;
mod pointer;
pub mod project;
mod prove;
mod queue;
pub mod report;
mod sequent;
mod solve;
pub mod source;
mod temporal;
mod termination;
mod verify;

pub use hornpipe_chc::Strategy;
pub use hornpipe_check::satisfaction::Algorithm;
pub use hornpipe_logic::hochc::Form;

pub use self::api::{
    Budget, Definition, ExportOptions, HeapQuery, Input, Logic, Program, ProveOptions, Response,
    Responses, Said, Satisfiability, Sequents, SolveOptions, Task, Verification, Verifier,
    VerifyOptions, Worker,
};
pub use self::ladder::Rung;
use self::limits::Limits;
pub use self::observer::{Observer, Progress, Tally};
pub use self::queue::Syntax;

/// Cyclic proofs and counter-models, and the ways to write them.
pub mod evidence {
    pub use hornpipe_logic::{Cause, Outcome};

    pub use crate::sequent::{
        CounterModel, Edge, HeapCell, Layout, ProofGraph, Step, Verdict, render,
    };
}

/// What the `hornpipe` command and the project's tests need beyond the API. It may change freely.
#[doc(hidden)]
pub mod internals {
    pub use crate::limits::{FOREVER, Limits, no_thread, roomy_thread};
    pub use crate::memory::heed_memory_caps;
    pub use crate::pointer::{Gap, Prover};
    pub use crate::queue::{Agenda, Answer, Goal, Obligation, Pool, Queue, Reply, Start, exit_now};
    pub use crate::sequent::Detail;
}
