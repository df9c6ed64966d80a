//! `hornpipe prove`

use std::path::{Path, PathBuf};

use clap::Args;
use hornpipe::evidence::{Layout, Verdict, render};
use hornpipe::project::{Kind, Target, targets};
use hornpipe::report::{GoalReport, Halt, Report, SequentsReport, Status};
use hornpipe::source::STANDARD_INPUT;
use hornpipe::{Input, Logic, ProveOptions, Task, Verifier};

use super::batch::{self, Batch};
use super::common::{Common, Engine};
use super::output::OutputFile;
use super::sequents::Sequents;

#[derive(Args)]
#[command(mut_arg("format", batch::with_sarif))]
pub(crate) struct Prove {
    /// Problems in Horus's syntax, sequents (.tst) or entailments between effects (.ee), or folders of them; `-` is standard input
    #[arg(value_name = "FILE", default_value = STANDARD_INPUT)]
    pub(super) files: Vec<PathBuf>,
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
    fn input(&self, path: &Path) -> Input {
        self.sequents
            .goal
            .as_ref()
            .map_or_else(|| Input::file(path), |goal| Input::text("--goal", &**goal))
    }

    /// Whether any argument may be a problem in Horus's syntax.
    pub(super) fn has_clauses(&self) -> bool {
        self.files.iter().any(|file| self.sequents.logic_of(&self.input(file)).is_none())
    }

    pub(super) fn execute(&self, verifier: &Verifier) -> anyhow::Result<Status> {
        let (Sequents { defs, proof, .. }, targets) =
            (&self.sequents, targets(&self.files, Kind::PROBLEMS, &[]));
        for target in targets.iter().filter(|target| target.fault.is_none()) {
            self.sequents.check_options(&self.input(&target.path))?;
        }
        let paths = || targets.iter().map(|target| &target.path).chain(defs);
        let output = proof.as_ref().map(|path| OutputFile::new(path, paths())).transpose()?;
        // They are read once, as they may come from a pipe.
        let read = |input: Input| self.common.task(verifier, &input).read(&input).map(Input::Text);
        let definitions = defs.as_ref().map(Input::file).map(read).transpose();
        let work = |target: &Target| {
            let input = self.input(&target.path);
            let task = self.common.task(verifier, &input).last(targets.len() == 1);
            let result = match (&target.fault, self.sequents.logic_of(&input)) {
                (Some(fault), _) => Err(fault.clone()),
                (None, Some(logic)) => {
                    return self.decide_sequents(task, &input, logic, definitions.clone());
                }
                (None, None) => task.prove(
                    &input,
                    ProveOptions { types: self.types, engine: self.engine.strategy },
                ),
            };
            Decided::Problem(self.engine.report(task, &input, result))
        };
        let (mut batch, mut evidence) =
            (Batch::new(self.common.format, targets.len())?, String::new());
        verifier.each(&targets, work, |decided| match decided {
            Decided::Problem(report) => {
                batch.sarif.iter_mut().for_each(|log| log.add_problem(&report));
                batch.show(&report, |colour| report.text(colour))
            }
            Decided::Sequents(report, more) => {
                evidence += &more;
                batch.sarif.iter_mut().for_each(|log| log.add_sequents(&report));
                batch.show(&report, |colour| report.text(colour))
            }
        })?;
        if let Some(output) = output.filter(|_| !evidence.is_empty()) {
            output.write(evidence)?;
        }
        Ok(batch.finish("file", Status::answer)?)
    }

    fn decide_sequents(
        &self,
        task: Task,
        input: &Input,
        logic: Logic,
        definitions: Result<Option<Input>, Halt>,
    ) -> Decided {
        let mut evidence = String::new();
        let mut draw = self.sequents.proof.as_deref().map(Layout::of).map(|layout| {
            let evidence = &mut evidence;
            move |goal: &str, verdict: &Verdict| *evidence += &render(goal, verdict, layout)
        });
        let result = definitions.and_then(|definitions| {
            let is_single = self.sequents.goal.is_some();
            let sequents =
                hornpipe::Sequents { goals: input.clone(), is_single, definitions, logic };
            task.prove_sequents(&sequents, draw.as_mut().map(|draw| draw as _))
        });
        Decided::Sequents(self.engine.report(task, input, result), evidence)
    }
}
