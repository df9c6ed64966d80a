//! Symbolic heaps with inductive predicates, and the evidence for goals about them.
//!
//! A variable's [`Role`] tells what it is for, and gives its sort. Addresses are integers that are
//! only ever compared for equality, and [`nil`] is zero.

mod formula;
mod print;
mod proof;
mod snapshot;
mod witness;

pub use formula::*;
pub use proof::*;
pub use snapshot::*;
pub use witness::*;
