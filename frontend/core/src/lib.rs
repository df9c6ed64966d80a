//! The typed core language that every OCaml program is lowered to.
//!
//! Modules, labels, optional arguments, the library and contracts are gone by this stage. What
//! is left is a small call-by-value language with let-polymorphism, stored flat in a [`Program`].

mod expr;
pub mod interpret;
mod program;
mod translate;
mod types;

pub use expr::*;
pub use program::*;
pub use translate::{Encoding, Translation, translate};
pub use types::*;
