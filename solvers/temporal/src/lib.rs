//! Decides entailments between effects, and verifies what programs emit.

pub mod program;
