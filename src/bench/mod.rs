//! Compares back ends over suites of tasks.
//!
//! A [`Plan`] is run here or on a cluster, and each run is appended to a [`Journal`]. A
//! [`Table`] grades the runs of such files, and every [`report`] is made from one.

mod benchexec;
mod collect;
mod compare;
mod journal;
mod local;
mod record;
pub mod report;
mod runner;
pub mod slurm;
pub mod suite;
mod table;
mod task;
mod workspace;

use serde::{Deserialize, Serialize};

pub use self::collect::Collector;
pub use self::compare::{Comparison, Tolerance};
pub use self::journal::{Claim, Journal, is_results_file};
pub use self::local::run_locally;
pub use self::record::RunLimits;
use self::record::{Answer, Machine, Run, Session, Solver};
pub use self::table::Table;
pub use self::task::Task;
pub use self::workspace::Workspace;
use crate::backend::Backend;

/// What is to be run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Plan {
    /// The limits on each run.
    pub limits: RunLimits,
    /// The solvers.
    pub backends: Vec<Backend>,
    /// Each task, with the positions of the back ends that have yet to run on it.
    pending: Vec<(Task, Vec<usize>)>,
}

impl Plan {
    /// Every back end on every task.
    pub fn new(limits: RunLimits, backends: Vec<Backend>, tasks: Vec<Task>) -> Self {
        let pending = tasks.into_iter().map(|task| (task, (0..backends.len()).collect())).collect();
        Self { limits, backends, pending }
    }

    /// The number of runs.
    pub fn runs(&self) -> usize {
        self.pending.iter().map(|(_, backends)| backends.len()).sum()
    }

    /// Leaves out the runs that `journal` has.
    pub fn skip_done(&mut self, journal: &Journal) {
        self.pending.retain_mut(|(task, backends)| {
            backends.retain(|at| !journal.has(task, &self.backends[*at].name));
            !backends.is_empty()
        });
    }
}
