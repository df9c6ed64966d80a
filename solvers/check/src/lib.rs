//! Checks the evidence behind every verdict.

mod derivation;
mod model;
mod replay;
mod unfold;
mod well_formed;

pub use derivation::check_derivation;
pub use model::check_model;
pub use replay::{ReplayError, replay};
