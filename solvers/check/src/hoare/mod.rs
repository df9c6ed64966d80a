//! Checks cyclic proofs of pointer programs, and makes the program that is left without the heap.
//!
//! Only [`Rules`] turn one [`Configuration`] into another. Engines may use them to explore, but
//! nothing counts until [`check_program`] has gone over it afresh.
//!
//! A proof has a triple for each case of each contract, for each entry, and for each shape of the
//! heap with which a procedure without contracts is called. A node is the start of a triple or one
//! case of an invariant.

mod certificate;
mod follow;
mod heap_free;
mod rules;
mod standing;

pub use certificate::{Checked, check_program, vocabulary};
pub use rules::{Configuration, Rules, roles, variables};
pub use standing::leading_to;
