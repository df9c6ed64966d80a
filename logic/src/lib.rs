//! The vocabulary that all parts of hornpipe share, as plain serialisable data.

mod build;
mod clause;
mod evidence;
pub mod hochc;
mod sort;
mod source;
mod term;

pub use clause::*;
pub use evidence::*;
pub use sort::*;
pub use source::*;
pub use term::*;

/// An integer of any size.
pub type Int = dashu_int::IBig;

/// A name that is shown to people. Nothing is ever identified by it.
pub type Name = std::sync::Arc<str>;
