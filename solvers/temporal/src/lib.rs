//! Decides entailments between effects, and verifies what programs emit.

pub mod program;
mod inclusion;

pub use inclusion::{Options, Verdict, entail, entail_with, has_no_trace, residue, simplify};
