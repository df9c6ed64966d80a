//! Finds ranking functions: linear, lexicographic and multiphase ones, and size-change arguments.
//!
//! A [`Learner`] proposes measures that fit the steps seen so far, and each step on which they do
//! not fall is added to those. [`rank`] gets such steps from an SMT solver and, where the measures
//! need invariants, from the Horn engine. This is a library, on which engines may depend.

mod learner;
mod pointer;
mod pool;
mod search;
mod size_change;
mod template;

pub use learner::{Candidate, Learner, Sample, heights};
pub use pointer::{Ranked, rank_program};
pub use search::{rank, rank_without_invariants};
