//! Decides the checks of pointer programs.
//!
//! A [`Prover`] proves what it can of a program from any source. [`verify`] is for Cyclist's
//! programs, which can be run as they are: it searches for failing runs beside the proof.

mod goal;
mod invariants;
mod links;
mod prover;
mod specialise;
mod stage;
mod verify;

pub(crate) use self::goal::{Answer, Goal};
pub(crate) use self::invariants::{Discovery, discoveries};
pub use self::prover::{Gap, Prover};
pub(crate) use self::prover::{Method, Step};
pub(crate) use self::specialise::{has_cells, specialise};
pub(crate) use self::stage::Stage;
pub(crate) use self::verify::{Decision, Verified, verify};
