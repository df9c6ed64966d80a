//! `hornpipe prove`, on sequents in Cyclist's syntax and entailments between effects.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use anyhow::ensure;
use clap::{Args, ValueEnum};
use hornpipe::Limits;
use hornpipe::queue::Queue;
use hornpipe::report::{Halt, Report, SequentReport, SequentsReport};
use hornpipe::sequent::{Detail, Inclusion, Layout, Sequent, decide, render};
use hornpipe::source::Sources;
use hornpipe_logic::{Diagnostic, Span, effect};
use hornpipe_syntax::cyclist::{Library, Text};
use hornpipe_syntax::{Source, read_entailments};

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
    /// The logic of the sequents [default: effects in a .ee file, else sl]
    #[arg(long, value_enum, conflicts_with = "strategy")]
    logic: Option<Logic>,
    /// Let the left side of a heap sequent have cells over, and print what they are
    #[arg(long, conflicts_with_all = ["strategy", "logic"])]
    pub(super) frame: bool,
    /// Print what remains of the left effect after the right
    #[arg(long, conflicts_with_all = ["strategy", "frame"])]
    residue: bool,
    /// Decide effects without the laws of the e-graph, to measure what they bring
    #[arg(long, conflicts_with_all = ["strategy", "frame"])]
    no_egraph: bool,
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
    /// Effects: sets of finite and infinite traces
    Effects,
}

/// The sequents of an input, each with its line and its text.
type Goals = (Vec<Sequent>, Vec<(usize, String)>);

impl Sequents {
    /// Whether `file` holds sequents, as opposed to a problem in Horus's syntax.
    pub(super) fn are_in(&self, file: &Path) -> bool {
        match extension(file).to_str() {
            Some("tst" | "ee") => true,
            Some("inp" | "hochc") => false,
            _ => self.goal.is_some() || self.defs.is_some() || self.logic.is_some(),
        }
    }

    fn logic_of(&self, file: &Path) -> Logic {
        self.logic.unwrap_or(if extension(file) == "ee" { Logic::Effects } else { Logic::Sl })
    }

    /// Rejects an option that would do nothing for `file`.
    pub(super) fn check_options(&self, file: &Path) -> anyhow::Result<()> {
        if self.are_in(file) && self.logic_of(file) == Logic::Effects {
            ensure!(!self.frame, "`--frame` applies only to heaps; for effects, use `--residue`");
            return Ok(());
        }
        for (flag, is_set) in [("--residue", self.residue), ("--no-egraph", self.no_egraph)] {
            ensure!(!is_set, "`{flag}` applies only to effects: a .ee file, or `--logic effects`");
        }
        Ok(())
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
        let (logic, is_whole) = (self.logic_of(file), self.goal.is_some());
        let heaps = if self.frame { Sequent::Framed } else { Sequent::Heap };
        let (wants_residue, uses_laws) = (self.residue, !self.no_egraph);
        let effects =
            move |goal| Sequent::Effects(Arc::new(Inclusion { goal, wants_residue, uses_laws }));
        limits.run(move || {
            let goals = match logic {
                Logic::Sl => parse(&sources, is_whole, |library, text| {
                    Ok(heaps(Arc::new(library.entailment(text)?)))
                }),
                Logic::Fol => parse(&sources, is_whole, |library, text| {
                    Ok(Sequent::FirstOrder(Arc::new(library.problem(text)?)))
                }),
                Logic::Effects => parse_effects(&sources, effects),
            };
            let nothing = || Diagnostic::new(Span::default(), "there is no sequent to prove");
            let goals =
                goals.and_then(|goals| if goals.0.is_empty() { Err(nothing()) } else { Ok(goals) });
            goals.map_err(|error| Halt::located(error, &sources))
        })?
    }
}

fn extension(file: &Path) -> OsString {
    file.extension().unwrap_or_default().to_ascii_lowercase()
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
    is_whole: bool,
    read: impl Fn(&Library, Text) -> Result<Sequent, Diagnostic>,
) -> Result<Goals, Diagnostic> {
    let [input, definitions] =
        [0, 1].map(|file| Text::new(file, &sources.files()[file as usize].bytes));
    let library = Library::read(definitions)?;
    let texts = if is_whole { vec![input] } else { input.lines().collect() };
    let goals = texts.into_iter().map(|text| {
        Ok((read(&library, text)?, (sources.locate(text.place()).line, text.without_comments())))
    });
    goals.collect()
}

/// Reads the first source as entailments between effects.
fn parse_effects(
    sources: &Sources,
    wrap: impl Fn(effect::Entailment) -> Sequent,
) -> Result<Goals, Diagnostic> {
    let bytes = &sources.files()[0].bytes;
    let goals = read_entailments(0, bytes)?.into_iter().map(|(goal, span)| {
        let text = Text::new(0, &bytes[span.start as usize..span.end as usize]);
        (wrap(goal), (sources.locate(span).line, text.without_comments()))
    });
    Ok(goals.collect())
}
