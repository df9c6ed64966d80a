//! Checks the evidence behind every verdict.

mod replay;

pub use replay::{ReplayError, replay};
