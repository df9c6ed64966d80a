//! Decides entailments between effects, and verifies what programs emit.

mod inclusion;
pub mod program;

pub use inclusion::{Options, Verdict, entail, entail_with, has_no_trace, residue, simplify};
