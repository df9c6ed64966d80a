//! `hornpipe prove`, on sequents in Cyclist's syntax.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use clap::{Args, ValueEnum};
use hornpipe::Limits;
use hornpipe::queue::Queue;
use hornpipe::report::{Halt, Report, SequentReport, SequentsReport};
use hornpipe::sequent::{Detail, Layout, Sequent, decide, render};
use hornpipe::source::Sources;
use hornpipe_logic::Diagnostic;
use hornpipe_logic::heap::Entailment;
use hornpipe_syntax::Source;
use hornpipe_syntax::cyclist::{Library, Text};

use super::common::{self, Common, Engine};

/// What reports call the text of `--goal`.
pub(super) const GOAL: &str = "--goal";

#[derive(Args)]
#[command(next_help_heading = "Sequents")]
pub(super) struct Sequents {
    /// Decide this sequent, `left |- right`, in place of files
    #[arg(long, value_name = "TEXT", conflicts_with_all = ["files", "strategy"])]
    pub(super) goal: Option<String>,
    /// The inductive definitions that sequents use
    #[arg(long, value_name = "FILE", conflicts_with = "strategy")]
    pub(super) defs: Option<PathBuf>,
    /// The logic of the sequents [default: sl]
    #[arg(long, value_enum, conflicts_with = "strategy")]
    logic: Option<Logic>,
    /// Let the left side of a heap sequent have cells over, and print what they are
    #[arg(long, conflicts_with_all = ["strategy", "logic"])]
    pub(super) frame: bool,
    /// Write proofs and counter-models: JSON to a .json file, Graphviz to a .dot file, else text
    #[arg(long, value_name = "FILE")]
    pub(super) proof: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Logic {
    /// Separation logic
    Sl,
    /// First-order logic
    Fol,
}

/// The sequents of an input, each with its line and its text.
type Goals = (Vec<Sequent>, Vec<(usize, String)>);

impl Sequents {
    /// Whether `file` holds sequents, as opposed to a problem in Horus's syntax.
    pub(super) fn are_in(&self, file: &Path) -> bool {
        match file.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("tst") => true,
            Some("inp" | "hochc") => false,
            _ => self.goal.is_some() || self.defs.is_some() || self.logic.is_some(),
        }
    }

    /// The report on one input, and its evidence if that is wanted.
    pub(super) fn prove(
        &self,
        file: &Path,
        definitions: &Result<Source, Halt>,
        (queue, engine, common): (&Queue, &Engine, &Common),
    ) -> (Report<SequentsReport>, String) {
        let (started, mut attempts, mut evidence) = (Instant::now(), Vec::new(), String::new());
        let limits = common.limits(started);
        let result = self.read(file, definitions, limits).map(|(sequents, places)| {
            let detail = if self.proof.is_some() { Detail::Full } else { Detail::CounterModels };
            let verdicts;
            (verdicts, attempts) = decide(queue, &sequents, detail, limits);
            let reports = places.into_iter().zip(verdicts).map(|((line, text), verdict)| {
                if let Some(path) = &self.proof {
                    evidence += &render(&text, &verdict, Layout::of(path));
                }
                SequentReport::new(line, text, verdict)
            });
            reports.collect()
        });
        (engine.report(file, started, result, attempts), evidence)
    }

    fn read(
        &self,
        file: &Path,
        definitions: &Result<Source, Halt>,
        limits: Limits,
    ) -> Result<Goals, Halt> {
        let input = match &self.goal {
            Some(goal) => Source { name: GOAL.into(), bytes: goal.clone().into() },
            None => common::read(file, limits)?,
        };
        let sources = Sources::new(vec![input, definitions.clone()?]);
        let (logic, is_whole) = (self.logic.unwrap_or(Logic::Sl), self.goal.is_some());
        let heaps = if self.frame { Sequent::Framed } else { Sequent::Heap };
        limits.run(move || {
            parse(&sources, logic, heaps, is_whole).map_err(|error| Halt::located(error, &sources))
        })?
    }
}

/// Reads the file of definitions. Without one, there are none.
pub(super) fn read_definitions(path: Option<&Path>, limits: Limits) -> Result<Source, Halt> {
    path.map_or(Ok(Source { name: String::new(), bytes: Vec::new() }), |path| {
        common::read(path, limits)
    })
}

/// Reads the first source, as one sequent or as one on each line, under the definitions of the second.
fn parse(
    sources: &Sources,
    logic: Logic,
    heaps: fn(Arc<Entailment>) -> Sequent,
    is_whole: bool,
) -> Result<Goals, Diagnostic> {
    let [input, definitions] =
        [0, 1].map(|file| Text::new(file, &sources.files()[file as usize].bytes));
    let library = Library::read(definitions)?;
    let texts = if is_whole { vec![input] } else { input.lines().collect() };
    if texts.is_empty() {
        return Err(Diagnostic::new(Text::new(0, b"").place(), "there is no sequent to prove"));
    }
    let goals = texts.into_iter().map(|text| {
        let sequent = match logic {
            Logic::Sl => heaps(Arc::new(library.entailment(text)?)),
            Logic::Fol => Sequent::FirstOrder(Arc::new(library.problem(text)?)),
        };
        Ok((sequent, (sources.locate(text.place()).line, text.without_comments())))
    });
    goals.collect()
}
