//! Checks the evidence behind every verdict.

mod contents;
mod cyclic;
mod derivation;
mod descent;
pub mod effect;
pub mod entailment;
pub mod execution;
pub mod fol;
pub mod hoare;
mod lasso;
mod model;
mod ranking;
mod reasons;
mod replay;
pub mod satisfaction;
pub mod temporal;
mod unfold;
mod well_formed;

pub use contents::check_contents;
pub use cyclic::{ProofError, check_cyclic_proof};
pub use derivation::check_derivation;
pub use descent::{TraceEdge, descends, stuck_loop};
pub use lasso::check_lasso;
pub use model::check_model;
pub use ranking::{check_ranking, marked_parts};
pub use replay::{ReplayError, replay};
