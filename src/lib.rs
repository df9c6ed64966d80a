//! An automatic verifier for OCaml, and a solver for constrained Horn clauses.
//!
//! Engines run in worker processes, behind one [`queue::Queue`].

pub mod ladder;
mod limits;
mod prove;
pub mod queue;
pub mod report;
mod solve;
pub mod source;
mod verify;

pub use limits::{Limits, no_thread, roomy_thread};
pub use prove::{Conclusion, prove};
pub use solve::solve;
pub use verify::{Basis, Decision, Tactics, Verified, compile, compile_in_worker, verify};
