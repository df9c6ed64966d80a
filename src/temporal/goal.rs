//! What workers are asked about the traces of a program.

use std::fmt;
use std::sync::Arc;
use std::time::Instant;

use hornpipe_logic::pointer::Program;
use hornpipe_logic::{Cause, CheckId, HornSolver, Name};
use hornpipe_temporal::program::{self, Described, Proved};
use serde::{Deserialize, Serialize};

/// A question about a program without a heap.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Goal {
    /// Do the temporal clauses with these checks all hold?
    Clauses(Arc<Program>, Vec<CheckId>),
    /// What do the procedures with these names emit?
    Effects(Arc<Program>, Vec<Name>),
}

/// The answer to a [`Goal`] of the same name. Its proofs have been checked.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Answer {
    /// What proves the clauses.
    Clauses(Result<Proved, Cause>),
    /// The effect of each procedure that has events.
    Effects(Result<Vec<Described>, Cause>),
}

impl Goal {
    /// Runs its engine in this process.
    pub(crate) fn answer(&self, deadline: Instant, horn: HornSolver) -> Answer {
        match self {
            Self::Clauses(program, checks) => {
                Answer::Clauses(program::prove(program, checks, deadline, horn))
            }
            Self::Effects(program, names) => {
                Answer::Effects(program::describe(program, names, deadline, horn))
            }
        }
    }
}

impl fmt::Display for Answer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Clauses(Err(cause)) | Self::Effects(Err(cause)) => cause.fmt(f),
            Self::Clauses(Ok(Proved { invariants, rankings, is_forward })) => {
                let way = if *is_forward { " through an inferred effect" } else { "" };
                write!(f, "proved{way} ({invariants} invariants, {rankings} rankings)")
            }
            Self::Effects(Ok(all)) => {
                write!(
                    f,
                    "{} of {} inferred",
                    all.iter().filter(|it| it.1.is_ok()).count(),
                    all.len()
                )
            }
        }
    }
}
