//! What workers are asked about the traces of a program.

use std::fmt;
use std::sync::Arc;
use std::time::Instant;

use hornpipe_logic::pointer::Program;
use hornpipe_logic::{Cause, CheckId, Name};
use hornpipe_ranking::HornSolver;
use hornpipe_temporal::program::{self, Described, Proved};
use serde::{Deserialize, Serialize};

/// A question about a program without a heap.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Goal {
    /// Does the temporal clause with this check hold?
    Clause(Arc<Program>, CheckId),
    /// What do the procedures with these names emit?
    Effects(Arc<Program>, Vec<Name>),
}

/// The answer to a [`Goal`] of the same name. Its proofs have been checked.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Answer {
    /// What proves the clause.
    Clause(Result<Proved, Cause>),
    /// The effect of each procedure that has events.
    Effects(Result<Vec<Described>, Cause>),
}

impl Goal {
    /// Runs its engine in this process.
    pub(crate) fn answer(&self, deadline: Instant, horn: HornSolver) -> Answer {
        match self {
            Self::Clause(program, check) => {
                Answer::Clause(program::prove(program, *check, deadline, horn))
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
            Self::Clause(Err(cause)) | Self::Effects(Err(cause)) => cause.fmt(f),
            Self::Clause(Ok(Proved { invariants, rankings, is_forward })) => {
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
