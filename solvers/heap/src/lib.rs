//! Satisfiability and entailment of symbolic heaps with inductive predicates and arithmetic.
//!
//! `docs/engines/heap.md` gives an overview of the methods and their evidence.

mod conjecture;
mod decide;
mod draft;
mod engine;
mod frame;
mod generalise;
mod ground;
mod horn;
mod matching;
mod models;
mod parts;
mod program;
mod prover;
mod restate;
mod runs;
mod search;
mod side_condition;
mod summaries;

pub use engine::{HeapOutcome, prove};
pub use frame::{Framed, infer_frames};
pub use program::{Shapes, prove_shapes};
pub use runs::find_failures;
