//! `hornpipe prove`

use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::ensure;
use clap::Args;
use hornpipe::queue::Queue;
use hornpipe::report::{GoalReport, Report, SequentsReport, Status};
use hornpipe::source::{STANDARD_INPUT, Sources};
use hornpipe::{Tactics, prove};

use super::common::{self, Common, Engine};
use super::output::OutputFile;
use super::sequents::{self, Sequents};

#[derive(Args)]
pub(crate) struct Prove {
    /// Problems in Horus's syntax, sequents (.tst) or entailments between effects (.ee); `-` is standard input
    #[arg(value_name = "FILE", default_value = STANDARD_INPUT)]
    files: Vec<PathBuf>,
    /// Print the refinement types that the proof gives to relations
    #[arg(long)]
    types: bool,
    #[command(flatten)]
    engine: Engine,
    #[command(flatten)]
    sequents: Sequents,
    #[command(flatten)]
    pub(super) common: Common,
}

enum Decided {
    Problem(Report<GoalReport>),
    /// With the evidence to write.
    Sequents(Report<SequentsReport>, String),
}

impl Prove {
    /// Whether any input is a problem in Horus's syntax.
    pub(super) fn has_clauses(&self) -> bool {
        !self.files.iter().all(|file| self.sequents.are_in(file))
    }

    pub(super) fn execute(&self, queue: &Queue) -> anyhow::Result<Status> {
        let Sequents { goal, defs, proof, frame, .. } = &self.sequents;
        ensure!(proof.is_none() || !self.has_clauses(), "`--proof` applies only to sequents");
        ensure!(!frame || !self.has_clauses(), "`--frame` applies only to sequents");
        let files = if goal.is_some() { &[sequents::GOAL.into()][..] } else { &self.files };
        files.iter().try_for_each(|file| self.sequents.check_options(file))?;
        let inputs = || self.files.iter().chain(defs);
        let output = proof.as_ref().map(|path| OutputFile::new(path, inputs())).transpose()?;
        let definitions =
            sequents::read_definitions(defs.as_deref(), self.common.limits(Instant::now()));
        let work = |file: &PathBuf| {
            if !self.sequents.are_in(file) {
                return Decided::Problem(self.problem(file, queue));
            }
            let (report, evidence) =
                self.sequents.prove(file, &definitions, (queue, &self.engine, &self.common));
            Decided::Sequents(report, evidence)
        };
        let (mut status, mut evidence) = (Status::Success, String::new());
        queue.each(files, work, |decided| {
            let shown = match decided {
                Decided::Problem(report) => self.common.show(&report),
                Decided::Sequents(report, more) => {
                    evidence += &more;
                    self.common.show(&report)
                }
            };
            shown.map(|shown| status = status.max(shown))
        })?;
        if let Some(output) = output.filter(|_| !evidence.is_empty()) {
            output.write(evidence)?;
        }
        Ok(status)
    }

    fn problem(&self, file: &Path, queue: &Queue) -> Report<GoalReport> {
        let (started, mut attempts) = (Instant::now(), Vec::new());
        let limits = self.common.limits(started);
        let result = common::read(file, limits).and_then(|source| {
            let sources = Sources::new(vec![source]);
            let tactics =
                Tactics { engine: self.engine.strategy, types: self.types, ..Tactics::default() };
            let conclusion = prove(queue, &sources, tactics, limits, &mut attempts)?;
            Ok(GoalReport::new(conclusion, &sources))
        });
        self.engine.report(file, started, result, attempts)
    }
}
