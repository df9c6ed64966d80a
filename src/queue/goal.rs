//! What a worker can be asked, and how it answers. A new engine adds a case to each.

use std::fmt;
use std::sync::Arc;
use std::time::Instant;

use hornpipe_chc::{Statistics, Strategy};
use hornpipe_logic::{Cause, HornOutcome, Outcome, System};
use serde::{Deserialize, Serialize};

/// A question for an engine.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Goal {
    /// Do these clauses have a model?
    Horn(Arc<System>, Strategy),
}

/// What an engine found.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Answer {
    /// To [`Goal::Horn`]. Its evidence has been checked.
    Horn(HornOutcome, Statistics),
}

/// An answer, or why the worker gave none.
pub type Reply = Result<Answer, Cause>;

impl Goal {
    pub(super) fn answer(&self, deadline: Instant) -> Answer {
        match self {
            Self::Horn(system, strategy) => {
                let (outcome, statistics) = hornpipe_chc::solve(system, *strategy, deadline);
                Answer::Horn(outcome, statistics)
            }
        }
    }
}

impl Answer {
    /// Whether more time would not change it, so that it also serves for an equal goal.
    pub(super) fn is_final(&self) -> bool {
        !matches!(self, Self::Horn(Outcome::Unknown(_), _))
    }
}

/// What a reply to [`Goal::Horn`] comes to.
pub(crate) fn horn_outcome(reply: Reply) -> HornOutcome {
    match reply {
        Ok(Answer::Horn(outcome, _)) => outcome,
        Err(cause) => Outcome::Unknown(cause),
    }
}

impl fmt::Display for Goal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Horn(system, strategy) => {
                write!(f, "{strategy} on {} clauses", system.clauses.len())
            }
        }
    }
}

impl fmt::Display for Answer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Horn(Outcome::Proved(_), statistics) => write!(f, "sat ({statistics})"),
            Self::Horn(Outcome::Refuted(_), statistics) => write!(f, "unsat ({statistics})"),
            Self::Horn(Outcome::Unknown(cause), statistics) => write!(f, "{cause} ({statistics})"),
        }
    }
}
