//! `hornpipe prove`

use std::path::PathBuf;
use std::time::Instant;

use clap::Args;
use hornpipe::prove;
use hornpipe::queue::Queue;
use hornpipe::report::{GoalReport, Status};
use hornpipe::source::{STANDARD_INPUT, Sources};

use super::common::{self, Common, Engine};

#[derive(Args)]
pub(crate) struct Prove {
    /// The problems, in Horus's syntax; `-` is standard input
    #[arg(value_name = "FILE", default_value = STANDARD_INPUT)]
    files: Vec<PathBuf>,
    #[command(flatten)]
    engine: Engine,
    #[command(flatten)]
    pub(super) common: Common,
}

impl Prove {
    pub(super) fn execute(&self, queue: &Queue) -> anyhow::Result<Status> {
        let work = |file: &PathBuf| {
            let (started, mut attempts) = (Instant::now(), Vec::new());
            let limits = self.common.limits(started);
            let result = common::read(file, limits).and_then(|source| {
                let sources = Sources::new(vec![source]);
                let conclusion =
                    prove(queue, &sources, self.engine.strategy, limits, &mut attempts)?;
                Ok(GoalReport::new(conclusion, &sources))
            });
            self.engine.report(file, started, result, attempts)
        };
        let mut status = Status::Success;
        queue.each(&self.files, work, |report| {
            self.common.show(&report).map(|shown| status = status.max(shown))
        })?;
        Ok(status)
    }
}
