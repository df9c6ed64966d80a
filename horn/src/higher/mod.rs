//! From higher-order Horn clauses to first-order ones.
//!
//! [`refine`] looks for refinement types, and may miss a proof. [`defunctionalise`] loses
//! nothing, but its clauses are much harder to solve.

mod analysis;
mod clauses;
mod closures;
mod context;
mod refine;
mod spread;
mod value;

use hornpipe_logic::System;
use hornpipe_logic::hochc::{Polarity, Problem, Typing};
use serde::{Deserialize, Serialize};

/// How many types a relation may have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Policy {
    /// Relations that do not recurse are unfolded. Each use of another has its own template,
    /// specialised to the arguments that never change, with ghost parameters for what the
    /// relations among its arguments capture.
    Specialised,
    /// The same, but never specialised to a continuation, so that loops get summaries too.
    Summarised,
    /// One template for each relation.
    Modular,
}

/// First-order clauses whose models are refinement typings of a higher-order problem.
#[derive(Clone, Debug)]
pub struct Refinement {
    /// If these are satisfiable, the problem is solvable. The converse may fail.
    pub system: System,
    /// The way back: with a model of `system`, these are valid types.
    pub typings: Vec<Typing>,
    /// How to read them.
    pub polarity: Polarity,
}

/// Reduces `problem` to first order through refinement-type templates.
pub fn refine(problem: &Problem, policy: Policy) -> Refinement {
    refine::Refiner::new(problem, policy).run()
}

/// First-order clauses that are satisfiable exactly when `problem` is solvable.
///
/// Relations that are passed as arguments become values of datatypes.
pub fn defunctionalise(problem: &Problem) -> System {
    refine(&closures::to_first_order(problem), Policy::Modular).system
}
