//! What workers are asked about pointer programs.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::Arc;
use std::time::Instant;

use hornpipe_content::Contents;
use hornpipe_logic::pointer::{Program, Reduction, Run};
use hornpipe_logic::{Cause, CheckId, HornSolver};
use hornpipe_ranking::Ranked;
use serde::{Deserialize, Serialize};

use crate::sequent::{Detail, ProofGraph};

/// A question about a pointer program.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Goal {
    /// What do its shapes prove, and what do they leave?
    Shapes(Arc<Program>, Detail),
    /// Which checks of this heap-free program hold?
    Contents(Arc<Reduction>),
    /// Which of its loops and procedures end?
    Ranks(Arc<Reduction>),
    /// Which checks fail on small heaps, apart from these, which are proved?
    Failures(Arc<Program>, BTreeSet<CheckId>),
}

/// The answer to a [`Goal`] of the same name. Its proofs have been checked.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Answer {
    /// What the shapes come to.
    Shapes(Result<Shaped, Cause>),
    /// The invariants on contents, and the checks that they do not prove.
    Contents(Result<Contents, Cause>),
    /// The result of each check of termination.
    Ranks(Result<Ranks, Cause>),
    /// Runs that are claimed to fail, and whether more time would find no others.
    Failures(Vec<Run>, bool),
}

/// A proof of shapes.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Shaped {
    /// What it settles, and what it leaves.
    pub reduction: Arc<Reduction>,
    /// Its steps, if they were asked for.
    pub graph: ProofGraph,
}

pub(super) type Ranks = BTreeMap<CheckId, Result<Vec<Ranked>, Cause>>;

impl Goal {
    /// Runs its engine in this process.
    pub(crate) fn answer(&self, deadline: Instant, horn: HornSolver) -> Answer {
        match self {
            Self::Shapes(program, detail) => {
                Answer::Shapes(hornpipe_heap::prove_shapes(program, deadline).map(|shapes| {
                    let mut graph = ProofGraph::default();
                    if *detail == Detail::Full {
                        let (proof, roots) = shapes.show(program);
                        graph.extend(&proof, &roots);
                    }
                    Shaped { reduction: Arc::new(shapes.reduction), graph }
                }))
            }
            Self::Contents(reduction) => {
                Answer::Contents(hornpipe_content::prove(&reduction.program, deadline, horn))
            }
            Self::Ranks(reduction) => {
                let ranks = hornpipe_ranking::rank_program(&reduction.program, deadline, horn);
                Answer::Ranks(ranks.map_err(|error| Cause::GaveUp(error.to_string())))
            }
            Self::Failures(program, proved) => {
                let (runs, is_complete) = hornpipe_heap::find_failures(program, proved, deadline);
                Answer::Failures(runs, is_complete)
            }
        }
    }
}

impl fmt::Display for Answer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Shapes(Err(cause)) | Self::Contents(Err(cause)) | Self::Ranks(Err(cause)) => {
                cause.fmt(f)
            }
            Self::Shapes(Ok(Shaped { reduction, .. })) => {
                let holding =
                    |rest| reduction.checks.values().filter(|it| it.holds(|_| rest)).count();
                let (proved, possible) = (holding(false), holding(true));
                let unknown = reduction.checks.len() - possible;
                write!(f, "{proved} checks proved, {} left, {unknown} unknown", possible - proved)
            }
            Self::Contents(Ok(contents)) => {
                write!(f, "{} checks unproved", contents.unproved.len())
            }
            Self::Ranks(Ok(ranks)) => {
                write!(f, "{} of {} ranked", ranks.values().flatten().count(), ranks.len())
            }
            Self::Failures(runs, false) if runs.is_empty() => Cause::Timeout.fmt(f),
            Self::Failures(runs, _) => write!(f, "{} found", runs.len()),
        }
    }
}
