//! Checks the evidence for "unsafe", by running the program.

use hornpipe_core::Program;
use hornpipe_core::interpret::{Audience, Code, Failure, Outcome, Stop, Witness, explain};

/// Why a witness shows nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ReplayError {
    /// The program has no such entry.
    #[error("the counterexample calls an entry that does not exist")]
    NoSuchEntry,
    /// The run returns.
    #[error("the counterexample does not fail")]
    Returns,
    /// Another check fails first.
    #[error("the counterexample fails at another check")]
    FailsElsewhere,
    /// The run neither returns nor fails.
    #[error("the counterexample does not reach a failure: {0}")]
    Stops(Stop),
}

/// Runs `witness` in the interpreter, and describes the failure if it is the one claimed.
pub fn replay(program: &Program, witness: &Witness) -> Result<Failure, ReplayError> {
    if witness.entry.is_some_and(|entry| entry >= program.entries.len()) {
        return Err(ReplayError::NoSuchEntry);
    }
    explain(&Code::new(program), witness, Audience::People).map_err(|outcome| match outcome {
        Outcome::Returned => ReplayError::Returns,
        Outcome::Failed { .. } => ReplayError::FailsElsewhere,
        Outcome::Stopped(stop) => ReplayError::Stops(stop),
    })
}
