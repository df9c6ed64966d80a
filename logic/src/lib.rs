//! The vocabulary that all parts of hornpipe share, as plain serialisable data.

mod bindings;
pub mod blocks;
mod build;
mod clause;
mod conditions;
mod deadline;
mod dice;
pub mod effect;
mod evidence;
pub mod fol;
mod graph;
pub mod heap;
pub mod hochc;
pub mod hull;
mod linear;
mod list;
pub mod ltl;
mod notation;
pub mod pointer;
mod proof;
mod range;
pub mod ranking;
mod reasons;
mod simplify;
pub mod smtlib;
mod sort;
mod source;
mod term;
mod value;

pub use bindings::Bindings;
pub use clause::*;
pub use conditions::*;
pub use deadline::part_way;
pub use dice::Dice;
pub use evidence::*;
pub use graph::{cycles, cyclic_parts, reached};
pub use linear::*;
pub use list::{Extreme, List};
pub use notation::{Notation, unused_name};
pub use proof::*;
pub use reasons::*;
pub use simplify::{simplify_formula, simplify_under};
pub use sort::*;
pub use source::*;
pub use term::*;
pub use value::*;

/// An integer of any size.
pub type Int = dashu_int::IBig;

/// A name as people write it. It identifies an event, but never a variable or a predicate.
pub type Name = std::sync::Arc<str>;
