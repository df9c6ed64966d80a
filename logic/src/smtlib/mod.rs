//! SMT-LIB text: scripts of Horn clauses in, and clauses and evidence out.

mod clausify;
mod command;
mod datatypes;
mod elaborate;
mod heap;
mod model;
mod names;
mod operators;
mod print;
mod script;
pub mod sexp;
mod signature;
mod write;

pub use command::Command;
pub use heap::{is_heap_script, read_heap};
pub use script::{Problem, Sense, read, read_model};
pub use write::{write_certificate, write_derivation, write_model, write_system, write_term};

type Result<T> = std::result::Result<T, crate::Diagnostic>;
