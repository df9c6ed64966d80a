//! Transformations of Horn clauses, with no solver.

pub mod higher;
mod draft;
mod formula;
mod passes;
mod way_back;

pub use formula::simplify_formula;
pub use passes::simplify;
pub use way_back::{Oracle, WayBack};
