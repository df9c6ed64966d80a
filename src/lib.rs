//! An automatic verifier for OCaml, and a solver for constrained Horn clauses.
//!
//! Engines run in worker processes, behind one [`queue::Queue`].

mod limits;
pub mod queue;
pub mod report;
mod solve;
pub mod source;

pub use limits::{Limits, roomy_thread};
pub use solve::solve;
