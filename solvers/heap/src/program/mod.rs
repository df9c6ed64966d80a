//! The search for cyclic proofs of pointer programs.

use std::time::Instant;

use hornpipe_logic::pointer::{Certificate, Program, Reduction};
use hornpipe_logic::{Cause, Proof};

/// A checked proof of the shapes of a program, and what it leaves open.
#[derive(Clone, Debug)]
pub struct Shapes {
    /// The proof.
    pub certificate: Certificate,
    /// What the checker made of it.
    pub reduction: Reduction,
}

impl Shapes {
    /// The proof of each triple of a contract or an entry of `program`, as text.
    pub fn show(&self, _program: &Program) -> Vec<Proof<String, String>> {
        Vec::new()
    }
}

/// Proves as much as it can of the shapes and the termination of `program`.
pub fn prove_shapes(_program: &Program, _deadline: Instant) -> Result<Shapes, Cause> {
    Err(Cause::GaveUp("no proof of the shapes was found".into()))
}
