//! `hornpipe prove`

use std::path::PathBuf;

use clap::Args;
use hornpipe::evidence::{Layout, Verdict, render};
use hornpipe::report::{GoalReport, Halt, Report, SequentsReport, Status};
use hornpipe::source::STANDARD_INPUT;
use hornpipe::{Input, Logic, ProveOptions, Task, Verifier};

use super::common::{Common, Engine};
use super::output::OutputFile;
use super::sequents::Sequents;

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
    fn inputs(&self) -> Vec<Input> {
        match &self.sequents.goal {
            Some(goal) => vec![Input::text("--goal", &**goal)],
            None => self.files.iter().map(Input::file).collect(),
        }
    }

    /// Whether any input is a problem in Horus's syntax.
    pub(super) fn has_clauses(&self) -> bool {
        self.inputs().iter().any(|input| self.sequents.logic_of(input).is_none())
    }

    pub(super) fn execute(&self, verifier: &Verifier) -> anyhow::Result<Status> {
        let (Sequents { defs, proof, .. }, inputs) = (&self.sequents, self.inputs());
        inputs.iter().try_for_each(|input| self.sequents.check_options(input))?;
        let paths = || self.files.iter().chain(defs);
        let output = proof.as_ref().map(|path| OutputFile::new(path, paths())).transpose()?;
        // They are read once, as they may come from a pipe.
        let read = |path| self.common.task(verifier).read(&Input::file(path)).map(Input::Text);
        let definitions = defs.as_ref().map(read).transpose();
        let work = |input: &Input| {
            let task = self.common.task(verifier).last(inputs.len() == 1);
            match self.sequents.logic_of(input) {
                Some(logic) => self.decide_sequents(task, input, logic, definitions.clone()),
                None => {
                    let options = ProveOptions { types: self.types, engine: self.engine.strategy };
                    let result = task.prove(input, options);
                    Decided::Problem(self.engine.report(task, input, result))
                }
            }
        };
        let (mut status, mut evidence) = (Status::Success, String::new());
        verifier.each(&inputs, work, |decided| {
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
