//! First-order procedures over a heap of cells: the one pointer language.
//!
//! OCaml programs reach it specialised, and Cyclist's programs as they are. A run starts at an
//! entry with an empty heap, or at a procedure with a [`Contract`] in any state that meets it.
//! Every run of the source has a counterpart here. The converse need not hold, so a failure here
//! shows nothing until the source's own interpreter has replayed it.

mod flow;
mod print;
mod program;
mod proof;
mod reduction;
mod run;
mod survey;

pub use flow::Variables;
pub use print::{Printer, Syntax};
pub use program::*;
pub use proof::*;
pub use reduction::*;
pub use run::{Cells, Run, Start};
