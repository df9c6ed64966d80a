//! The typed core language that every OCaml program is lowered to.
//!
//! Modules, labels, optional arguments, the library and pure contracts are gone by this stage. What
//! is left is a small call-by-value language with let-polymorphism, stored flat in a [`Program`],
//! with a [`Specification`] for each heap or temporal contract.

mod arithmetic;
mod caught;
mod expr;
pub mod interpret;
mod part;
mod program;
mod show;
mod specialise;
mod specification;
pub mod termination;
mod translate;
mod types;
mod walk;

pub use expr::*;
pub use program::*;
pub use show::{Layer, show_type};
pub use specialise::{Inlining, specialise};
pub use specification::*;
pub use translate::{Encoding, Translation, translate};
pub use types::*;
pub(crate) use walk::free_variables;
