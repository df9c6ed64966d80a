//! The equational theories of lists and of effects, on the e-graphs of `egg`.

pub mod effects;
pub mod lists;
