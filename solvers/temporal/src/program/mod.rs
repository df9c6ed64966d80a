//! Proves the temporal clauses of a program without a heap, and infers the effects of its procedures.
//!
//! There are two methods. The product of the program with a monitor for the clause needs no closed
//! form: the Horn engine shows its safety, and a ranking its liveness. The forward method works out
//! a closed form for the effect of a procedure, which the product confirms and which the entailment
//! engine compares with the clause.

mod control;
mod describe;
mod forward;
mod liveness;
mod places;
mod prove;
mod recursion;
mod rule;
mod simplify;
mod tidy;

pub use describe::{Described, Description, describe};
pub use prove::{Proved, prove};
