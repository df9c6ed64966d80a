//! The calculus of symbolic heaps, and the checking of evidence about them.
//!
//! Only the rules of [`Calculus`] turn one [`State`] into another. Engines may use them to explore,
//! but nothing counts until [`check_certificate`] or [`check_witness`] has gone over it afresh.

mod arithmetic;
mod certificate;
mod elimination;
mod facts;
mod rules;
mod state;
mod witness;

pub use arithmetic::Arithmetic;
pub(crate) use arithmetic::Debt;
pub use certificate::check_certificate;
pub(crate) use certificate::fits;
pub use elimination::{eliminate, exists, solve_for};
pub use facts::{Facts, Literal};
pub use rules::Calculus;
pub(crate) use rules::{declare, require, require_values};
pub use state::{Part, State};
pub use witness::check_witness;
