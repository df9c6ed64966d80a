//! Lists and other immutable data, with the functions that are defined on them.
//!
//! [`Rule`]s come from definitions and lemmas, never from names. A [`Graph`] applies them and notes
//! each instance, so that a checker can confirm its conclusions without it. Where rewriting is
//! stuck at a [`Blockage`], [`conjectures`] proposes lemmas that hold on examples.

mod conjecture;
mod graph;
mod language;
mod rule;
mod signature;

pub use conjecture::{Blockage, Conjecture, Conjectures, conjectures};
pub use graph::{Arithmetic, Graph, is_plain};
pub use rule::{Rule, wave_rules};
pub use signature::{Lists, Signature, atoms};
