//! First-order logic with inductive definitions.
//!
//! Values are finite trees. Constructors are distinct and injective, and there are always more
//! of them than a problem names. Each relation is the least that is closed under its productions.

mod evidence;
mod formula;
mod show;
mod unify;

pub use evidence::*;
pub use formula::*;
pub use show::Printer;
pub use unify::Unifier;
