//! Symbolic heaps with inductive predicates, and the evidence for goals about them.
//!
//! Every value is an integer and every variable has [`Sort::Int`](crate::Sort::Int). Addresses are
//! only ever compared for equality, and [`nil`] is zero; a variable's [`Role`] tells what it is for.

mod formula;
mod print;
mod proof;
mod snapshot;
mod witness;

pub use formula::*;
pub use proof::*;
pub use snapshot::*;
pub use witness::*;
