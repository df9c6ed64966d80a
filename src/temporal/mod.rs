//! Proves the `after`, `emits` and `satisfies` clauses of a program, and infers its effects.

mod effects;
mod goal;
mod prover;

pub(crate) use effects::{FunctionEffect, effects};
pub(crate) use goal::{Answer, Goal};
pub(crate) use prover::{Prover, Step};
