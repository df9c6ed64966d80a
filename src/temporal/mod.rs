//! Proves the `after`, `emits` and `satisfies` clauses of a program, and infers its effects.

mod effects;
mod goal;
mod prover;

pub use effects::{FunctionEffect, effects};
pub use goal::{Answer, Goal};
pub use prover::{Prover, Step};
