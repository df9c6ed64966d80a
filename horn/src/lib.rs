//! Transformations of Horn clauses, with no solver.

pub mod higher;
